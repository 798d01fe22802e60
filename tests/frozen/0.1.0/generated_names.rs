// Uses each kind of item in the module that this release generated for the crane sample.
{
    use assets::crane;
    let _: &'static [u8] = crane::BYTES;
    let _: [u64; crane::JOINT_COUNT] = [crane::FINGERPRINT; crane::JOINT_COUNT];
    let rig: Result<rigbake::Rig<'static>, rigbake::LoadError> = crane::rig();
    let tip: rigbake::JointIndex = crane::joints::TIP_R;
    let clip: &'static str = crane::clips::SPIN;
    assert!(rig.unwrap().find_clip(clip).unwrap().skeleton().joint(tip).is_some());
}

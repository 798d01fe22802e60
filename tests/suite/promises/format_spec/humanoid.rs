//! The section that describes a humanoid.

use rigbake::OwnedRig;
use rigbake::glam::{Affine3A, Quat, Vec3};
use rigbake::humanoid::BodyPart::{self, *};
use rigbake::humanoid::BodySide::{Left, Right};

use super::Seen;
use super::bytes::{float, floats, section, u16_at};

const NONE: usize = 0xFFFF;

fn parts_in_order() -> Vec<BodyPart> {
    let mut parts = vec![Hips, Chest, Neck, Head];
    for side in [Left, Right] {
        let limbs = [Collar, UpperArm, Forearm, Hand, Thigh, Shin, Foot, Toes];
        parts.extend(limbs.map(|part| part(side)));
        parts.extend((0..15).map(|number| Finger(side, number / 3, number % 3)));
    }
    parts
}

pub(super) fn check(rig: &OwnedRig, seen: &mut Seen) {
    let found = section(rig.as_bytes(), (11, 1), 184, [40, 52]);
    let is_refused = found.as_ref().is_some_and(|(facts, _)| u16_at(facts, 0) & 1 != 0);
    seen.note("a humanoid", found.is_some() && !is_refused);
    seen.note("a body that is said to be no humanoid", is_refused);
    let Some((facts, [framed, joints])) = found else { return };
    if is_refused {
        return assert_eq!(rig.rig().find_part(Hips), None);
    }
    for (slot, part) in parts_in_order().into_iter().enumerate() {
        let joint = rig.rig().find_part(part).map_or(NONE, |joint| joint.get());
        assert_eq!(u16_at(facts, 4 + 2 * slot), joint, "{part}");
    }
    assert_eq!(joints.len(), rig.skeleton().joint_count());
    assert!(joints.iter().map(|it| u16_at(it, 48)).all(|it| it == NONE || it < joints.len()));

    let at = |part| {
        let joint = joints[rig.rig().find_part(part).unwrap().get()];
        Affine3A::from_cols_array(&floats(joint, 0)).translation
    };
    assert!(at(Head).y > at(Foot(Left)).y && at(Hand(Left)).x > at(Hand(Right)).x);
    let [hip, knee, ankle] = [Thigh, Shin, Foot].map(|part| at(part(Left)));
    for role in [&facts[104..], &facts[144..]] {
        let [up, forward] = [0, 12].map(|at| Vec3::from(floats(role, at)));
        assert_eq!(up.cross(forward).length(), 1.0);
        assert!((float(role, 24) / (hip.distance(knee) + knee.distance(ankle)) - 1.0).abs() < 0.01);
        let trunk = framed.iter().take_while(|record| u16_at(record, 2) & 1 != 0);
        assert!(trunk.clone().any(|record| u16_at(record, 0) == u16_at(role, 34)));
    }
    for record in framed {
        assert!([8, 24].iter().all(|&at| Quat::from_array(floats(record, at)).is_normalized()));
    }
}

//! The public face of a clip, whichever layout holds it.

use core::fmt;

use glam::Vec4;

use super::codec::Codec;
use super::sink::{OneJoint, OwnPose};
use super::time::{self, Playback};
use crate::format::events_v1::ArchivedEventsSection;
use crate::format::morphs_v1::ArchivedMorphsSection;
use crate::format::motion_v1::{ArchivedMotionSection, MotionKey, MotionRecord};
use crate::format::records::table;
use crate::math::Component;
use crate::runtime::block::PoseBlock;
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::kernel::lanes::{KernelJob, Lanes};
use crate::runtime::pose::rest::write_rest;
use crate::runtime::pose::storage::Pose;
use crate::runtime::size::BoneSizes;
use crate::runtime::skeleton::Skeleton;

/// One animation of a rig's skeleton.
///
/// ```
/// use rigbake::{Playback, Pose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let walk = rig.find_clip("humanoid").ok_or("no clip")?;
/// let mut pose = Pose::rest(rig.skeleton());
/// walk.sample(1.5 * walk.duration(), Playback::Loop, &mut pose)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Clip<'a> {
    pub(crate) skeleton: Skeleton<'a>,
    pub(crate) sizes: BoneSizes,
    pub(crate) codec: Codec<'a>,
    pub(crate) events: Option<&'a ArchivedEventsSection<'static>>,
    pub(crate) morphs: Option<&'a ArchivedMorphsSection<'static>>,
    pub(crate) motion: Option<&'a ArchivedMotionSection<'static>>,
    /// Among the rig's clips.
    pub(crate) position: usize,
}

impl<'a> Clip<'a> {
    /// The name that the source or `rigbake.toml` gave, else the source file's stem.
    pub fn name(self) -> &'a str {
        self.codec.name()
    }

    /// Its position among its rig's clips. [`Rig::clip`](crate::Rig::clip) takes it, and so does a
    /// [`Play`](crate::Play) if that rig is the player's set of clips.
    pub fn number(self) -> usize {
        self.position
    }

    /// The skeleton that the clip was baked with.
    pub fn skeleton(self) -> Skeleton<'a> {
        self.skeleton
    }

    /// Where the clip began on the source's timeline, in seconds. Its own time starts at 0.
    pub fn start(self) -> f32 {
        self.codec.facts().start
    }

    /// The length in seconds.
    #[inline]
    pub fn duration(self) -> f32 {
        self.codec.facts().duration
    }

    /// The furthest that the baker saw compression move a joint in world space, in the rig's units.
    pub fn position_error(self) -> f32 {
        self.codec.facts().position_error
    }

    /// The furthest that the baker saw compression turn a joint's axes in world space, in degrees.
    pub fn angle_error_degrees(self) -> f32 {
        self.codec.facts().angle_error_degrees
    }

    /// How many bytes of the blob the clip takes.
    pub fn byte_size(self) -> usize {
        let of_motion = self.motion_record().map_or(0, |record| {
            size_of::<MotionRecord>()
                + record.keys.len() * size_of::<MotionKey>()
                + record.riders.len() * size_of::<u16>()
        });
        self.codec.byte_size().saturating_add(of_motion)
    }

    /// The joints that the clip moves away from their rest transform. A joint can come up more
    /// than once, and the order means nothing.
    pub fn keyed_joints(self) -> impl Iterator<Item = JointIndex> + Clone {
        let fingerprint = self.skeleton.fingerprint();
        self.codec
            .keyed_joints()
            .filter(move |&joint| usize::from(joint) < self.skeleton.joint_count())
            .map(move |joint| JointIndex::new(joint, fingerprint))
    }

    /// Writes every joint of `pose` as the clip has it `time` seconds in. Joints without keys get
    /// their rest transform. A time that is NaN, or infinite in a loop, counts as 0.
    ///
    /// There is no state to keep: a seek costs the same as playing forward.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the pose is not of the clip's skeleton, and
    /// [`PoseError::OtherSize`] if its skeleton has the same names but a clearly different size.
    #[inline]
    pub fn sample(
        self,
        time: f32,
        playback: Playback,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        pose.identity.expect(self.skeleton.identity())?;
        pose.sizes.expect(self.sizes)?;
        let (_, time) = self.wrap(time, playback);
        pose.sampled_at = time;
        self.skeleton.kernel.run(SampleJob { clip: &self, time, blocks: pose.blocks_mut() });
        Ok(())
    }

    /// The times at which the motion can bend or jump, from the clip's start to its end.
    #[cfg(feature = "bake")]
    pub(crate) fn key_times(self) -> Vec<f32> {
        let mut times = vec![0.0, self.duration()];
        self.codec.each_key_time(&mut |time| times.push(time));
        times.retain(|time| (0.0..=self.duration()).contains(time));
        times.sort_unstable_by(f32::total_cmp);
        times.dedup();
        times
    }

    /// How many whole loops lie before a time, and the time within the clip.
    #[inline]
    pub(crate) fn wrap(self, time: f32, playback: Playback) -> (i64, f32) {
        time::wrap(self.duration(), time, playback)
    }

    /// What the baker stored of its root motion.
    #[inline]
    pub(crate) fn motion_record(self) -> Option<&'a MotionRecord> {
        table(&self.motion?.clips).get(self.position)
    }

    /// The time at a share of the clip's length.
    #[inline]
    pub(crate) fn time_at(self, phase: f64) -> f32 {
        (phase * f64::from(self.duration())) as f32
    }

    /// The share of the clip's length at a time.
    #[inline]
    pub(crate) fn phase_at(self, time: f32) -> f64 {
        f64::from(time) / f64::from(self.duration().max(f32::MIN_POSITIVE))
    }

    /// One joint's transform at a time within the clip.
    pub(crate) fn joint_at(self, joint: usize, time: f32) -> [Vec4; Component::ALL.len()] {
        let mut transform = self.skeleton.rest_components(joint);
        let sink = OneJoint { joint, transform: &mut transform };
        self.skeleton.kernel.run(JointJob { clip: &self, time, sink });
        transform
    }
}

struct SampleJob<'j> {
    clip: &'j Clip<'j>,
    time: f32,
    blocks: &'j mut [PoseBlock],
}

impl KernelJob for SampleJob<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let cursor = self.clip.codec.seek(self.time);
        write_rest::<L>(self.clip.skeleton, self.blocks);
        cursor.play::<L>(&mut OwnPose(self.blocks));
    }
}

struct JointJob<'j> {
    clip: &'j Clip<'j>,
    time: f32,
    sink: OneJoint<'j>,
}

impl KernelJob for JointJob<'_> {
    #[inline(always)]
    fn run<L: Lanes>(mut self) {
        self.clip.codec.seek(self.time).play::<L>(&mut self.sink);
    }
}

impl fmt::Debug for Clip<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clip")
            .field("name", &self.name())
            .field("duration", &self.duration())
            .finish()
    }
}

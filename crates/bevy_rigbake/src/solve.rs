//! Applies the steering components with rigbake's solvers: first the feet, then the look, which turns
//! the chest, and then the limbs.
//!
//! The solvers work in Bevy's world space. Transforms have not been propagated yet in this frame, so
//! each character's own matrix is computed from those of its ancestors.

use bevy::prelude::*;
use rigbake::humanoid::{BodyPart, BodySide};
use rigbake::{AimJoint, Joint, JointIndex, Pose, PoseError, TwoBoneIk, WorldPose, glam};

use crate::body::SolverPoses;
use crate::library::Library;
use crate::{Body, FootPlacement, JointName, LookAt, Reach, Reaching, convert};

/// The share of what is left of a look that each part makes, from the lowest up.
const LOOK_SHARES: [(BodyPart, f32); 3] =
    [(BodyPart::Chest, 0.15), (BodyPart::Neck, 0.35), (BodyPart::Head, 1.0)];

type IsSteered = Or<(With<FootPlacement>, With<Reaching>, With<LookAt>)>;
type Steering<'a> = (Option<&'a FootPlacement>, Option<&'a Reaching>, Option<&'a LookAt>);

/// Why a component has no effect.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum SteeringFault {
    #[error("it has no joint {0}")]
    NoJoint(JointName),
    #[error(transparent)]
    Pose(#[from] PoseError),
}

fn root_matrix(entity: Entity, body: &Body, transforms: &TransformHelper) -> glam::Mat4 {
    let character = transforms.compute_global_transform(entity).unwrap_or_default();
    let root = character * convert::rig_to_character(body.skeleton());
    glam::Mat4::from_cols_array(&root.to_matrix().to_cols_array())
}

pub(crate) fn find_ankles(
    mut characters: Query<(Entity, &mut Body, &mut FootPlacement)>,
    transforms: TransformHelper,
) {
    characters.par_iter_mut().for_each(|(entity, mut body, mut feet)| {
        let root = root_matrix(entity, &body, &transforms);
        let Body { library, solver: Some(solver), .. } = &mut *body else { return };
        feet.ankles = ankles(library, solver, root);
    });
}

/// Where the sampled pose has the left and the right ankle.
fn ankles(library: &Library, solver: &mut SolverPoses, root: glam::Mat4) -> Option<[Vec3; 2]> {
    solver.world.update(library.skeleton(), &solver.pose, root).ok()?;
    let [left, right] = [BodySide::Left, BodySide::Right].map(|side| {
        solver.world.position(library.part(BodyPart::Foot(side))?).ok().map(convert::vector)
    });
    Some([left?, right?])
}

pub(crate) fn solve_poses(
    mut characters: Query<(Entity, &mut Body, Steering<'_>), IsSteered>,
    transforms: TransformHelper,
) {
    characters.par_iter_mut().for_each(|(entity, mut body, steering)| {
        let root = root_matrix(entity, &body, &transforms);
        let fault = solve(&mut body, root, steering).err();
        if let Some(fault) = fault.as_ref().filter(|&it| Some(it) != body.steering_fault.as_ref()) {
            error!("the character {entity} is not steered as asked: {fault}");
        }
        body.steering_fault = fault;
    });
}

/// A component that fails does not keep the others from acting.
fn solve(
    body: &mut Body,
    root: glam::Mat4,
    (feet, reaching, look): Steering<'_>,
) -> Result<(), SteeringFault> {
    let Body { library, locals, solver: Some(solver), error: None, .. } = body else {
        return Ok(());
    };
    let SolverPoses { pose, world } = &mut **solver;
    let rig = library.rig();
    // The game may have edited the pose since it was sampled.
    for (joint, local) in rig.skeleton().joints().zip(&*locals) {
        pose.set_transform(
            joint.index(),
            rigbake::Transform::new(local.translation, local.rotation, local.scale),
        )?;
    }
    world.update(rig.skeleton(), pose, root)?;
    let mut solver = Solver { library, pose, world };
    let mut result = feet.map_or(Ok(()), |feet| solver.stand(feet));
    result = result.and(look.map_or(Ok(()), |look| solver.look(look)));
    for reach in reaching.into_iter().flat_map(|limbs| &limbs.0) {
        result = result.and(solver.reach(reach));
    }
    for (local, transform) in locals.iter_mut().zip(pose.transforms()) {
        *local = convert::transform(transform);
    }
    result
}

struct Solver<'s> {
    library: &'s Library,
    pose: &'s mut Pose<'static>,
    world: &'s mut WorldPose<'static>,
}

impl Solver<'_> {
    fn find(&self, name: &JointName) -> Result<JointIndex, SteeringFault> {
        self.library.find(name).ok_or_else(|| SteeringFault::NoJoint(name.clone()))
    }

    fn stand(&mut self, feet: &FootPlacement) -> Result<(), SteeringFault> {
        let skeleton = self.library.skeleton();
        let rig_up = convert::rig_to_character(skeleton).rotation.inverse() * Vec3::Y;
        let up = convert::matrix(self.world.root()).transform_vector3(rig_up).normalize_or(Vec3::Y);
        let mut grounds = feet.grounds.into_iter();
        let ground =
            |_| grounds.next()?.map(|it| rigbake::Ground::new(it.point.dot(up), *it.normal));
        let legs = rigbake::FootPlacement::new(skeleton)?.with_weight(feet.weight);
        Ok(legs.solve(skeleton, self.pose, self.world, ground)?)
    }

    fn reach(&mut self, reach: &Reach) -> Result<(), SteeringFault> {
        let skeleton = self.library.skeleton();
        let end = self.find(&reach.end)?;
        // Twist bones may stand between a humanoid's parts.
        let [root, middle] = match reach.end.part() {
            Some(BodyPart::Hand(side)) => {
                [BodyPart::UpperArm(side), BodyPart::Forearm(side)].map(|it| self.find(&it.into()))
            }
            Some(BodyPart::Foot(side)) => {
                [BodyPart::Thigh(side), BodyPart::Shin(side)].map(|it| self.find(&it.into()))
            }
            _ => {
                let middle = skeleton.joint(end).and_then(Joint::parent);
                [middle.and_then(Joint::parent), middle]
                    .map(|it| Ok(it.ok_or(PoseError::NotAChain)?.index()))
            }
        };
        let root = root?;
        let goal = rigbake::Reach::to(reach.target).with_weight(reach.weight);
        let goal = reach.pole.map_or(goal, |pole| goal.with_pole(pole));
        TwoBoneIk::new(skeleton, root, middle?, end)?.solve(self.pose, self.world, goal)?;
        Ok(self.world.update_below(skeleton, self.pose, root)?)
    }

    fn look(&mut self, look: &LookAt) -> Result<(), SteeringFault> {
        let skeleton = self.library.skeleton();
        let last = self.find(&look.joint)?;
        let aiming = |joint, share: f32| {
            AimJoint::new(joint, share * look.weight.clamp(0.0, 1.0)).with_limit(look.limit)
        };
        if let Some(forward) = look.forward {
            return Ok(self.world.aim(
                skeleton,
                self.pose,
                &[aiming(last, 1.0)],
                *forward,
                look.target,
            )?);
        }
        let forward = self
            .library
            .forward_of(last)
            .ok_or_else(|| SteeringFault::NoJoint(look.joint.clone()))?;
        // In a flat rig, the chest and the neck need not carry the head.
        let carries_head = |joint| {
            std::iter::successors(skeleton.joint(last), |it| it.parent())
                .any(|it| it.index() == joint)
        };
        let mut chain: Vec<_> = LOOK_SHARES
            .iter()
            .filter_map(|&(part, share)| Some((self.find(&part.into()).ok()?, share)))
            .collect();
        chain.retain(|&(joint, _)| carries_head(joint));
        chain.reverse();
        chain.dedup_by_key(|(joint, _)| *joint);
        let chain: Vec<_> =
            chain.into_iter().rev().map(|(joint, share)| aiming(joint, share)).collect();
        Ok(self.world.aim(skeleton, self.pose, &chain, forward, look.target)?)
    }
}

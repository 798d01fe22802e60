//! A binding copies joints in blocks of eight, so it must hold for every count and order of them.

use rigbake::glam::Mat4;
use rigbake::{Binding, Kernel, Playback, Pose};

use crate::support::dae::{animated, joint, keys, scene};
use crate::support::*;

/// Stands for a joint that only the target has.
const EXTRA: usize = 100;

/// A root with these children, each with a rest transform of its own.
fn body(numbers: &[usize]) -> String {
    let child = |&n: &usize| {
        let stack = format!(
            "<translate sid='t'>1 {n} 2</translate><rotate sid='r'>1 2 3 {n}</rotate>\
             <scale>1.{n}1 1.{n}2 1.{n}3</scale>"
        );
        joint(&format!("child{n}x"), &stack)
    };
    joint("root", &numbers.iter().map(child).collect::<String>())
}

/// Orders for the target's joints: the same, shifted, with gaps, reversed and scattered.
fn orders(count: usize) -> [Vec<usize>; 6] {
    let all = || 0..count;
    let mut scattered: Vec<_> = all().chain([EXTRA]).collect();
    scattered.sort_by_key(|n| n * 11 % 29);
    [
        all().collect(),
        [EXTRA].into_iter().chain(all()).collect(),
        all().chain([EXTRA]).collect(),
        all().filter(|n| n % 5 != 3).collect(),
        all().rev().collect(),
        scattered,
    ]
}

#[test]
fn a_bound_pose_is_the_clips_own_in_any_order_of_joints() {
    // A sheared matrix, so that every row of the pose has something to overwrite.
    let stale = Mat4::from_scale([2.0, 3.0, 4.0].into()) * Mat4::from_rotation_z(1.0);
    for count in [2, 6, 7, 8, 15, 16, 20, 27] {
        let numbers: Vec<_> = (0..count).collect();
        let turns = numbers.iter().step_by(2).map(|n| format!("child{n}x/r.ANGLE"));
        let slides = numbers.iter().step_by(3).map(|n| format!("child{n}x/t.X"));
        let curves: String = turns.chain(slides).map(|at| keys(&at, "0 1", "0 4")).collect();
        let source = bake(animated(&curves, &body(&numbers)));
        for order in orders(count) {
            let target = bake(scene(&body(&order)));
            let mut binding = Binding::new(source.skeleton(), target.skeleton());
            binding.set_translation_scale(1.0).unwrap();
            for kernel in [Kernel::Auto, Kernel::Portable] {
                let clip = source.rig().with_kernel(kernel).clip(0).unwrap();
                let mut own = Pose::rest(source.skeleton());
                clip.sample(0.5, Playback::Clamp, &mut own).unwrap();

                let mut bound = Pose::rest(target.skeleton());
                for joint in target.skeleton().joints() {
                    bound.set_local_matrix(joint.index(), stale).unwrap();
                }
                let before = bound.clone();
                binding.sample(clip, 0.5, Playback::Clamp, &mut bound).unwrap();

                for joint in target.skeleton().joints() {
                    let expected = match source.skeleton().find(joint.label()) {
                        Some(from) => own.local_matrix(from),
                        None => before.local_matrix(joint.index()),
                    };
                    assert_eq!(
                        bound.local_matrix(joint.index()),
                        expected,
                        "{joint:?} of {order:?}"
                    );
                }
            }
        }
    }
}

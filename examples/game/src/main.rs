//! The hero idles, walks, runs and strafes over hills, holds a torch, and prints its footsteps.
//! The build script has assembled it from COLLADA and BVH files, by `assets/rigbake.toml`.

use rigbake::glam::Vec3;
use rigbake::{Character, FootPlacement, Ground, Play};

mod assets {
    rigbake::include_rigs!("assets");
}

use assets::hero::{self, clips, joints};

const FRAME: f32 = 1.0 / 60.0;

fn height(at: Vec3) -> f32 {
    0.2 * (0.9 * at.z).sin() + 0.1 * at.x
}

fn ground(at: Vec3) -> Option<Ground> {
    Some(Ground::new(height(at), [-0.1, 1.0, -0.18 * (0.9 * at.z).cos()]))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rig = hero::rig()?;
    let feet = FootPlacement::new(rig.skeleton())?;
    let mut hero = Character::new(rig);

    for name in [clips::IDLE, clips::WALK, clips::RUN, clips::STRAFE] {
        let clip = rig.find_clip(name).ok_or("no clip")?;
        hero.player.base.play(Play::clip(clip.number()), 0.25);
        println!("{name}");
        for _ in 0..110 {
            hero.matrix.w_axis.y = height(hero.matrix.w_axis.truncate());
            hero.update_with(rig, FRAME, |pose, world, _| {
                feet.solve(rig.skeleton(), pose, world, ground)
            })?;
            // A game would draw the hero's palettes here, and a torch at its socket's matrix.
            let torch = hero.world().position(joints::TORCH)?;
            for step in hero.events(&rig) {
                let is_left = step.name == hero::events::LEFT_FOOT;
                let foot = if is_left { joints::LEFT_FOOT } else { joints::RIGHT_FOOT };
                let ankle = hero.world().position(foot)?;
                let lift = ankle.y - height(ankle);
                println!("  {} at {ankle:.1}, {lift:.2} m up; torch at {torch:.1}", step.name);
            }
        }
    }
    Ok(())
}

//! Images reach `--watch`, Make and Ninja.
#![cfg(unix)]

use std::time::Duration;

use super::textured;
use crate::support::project::{Project, wait_until};

#[test]
fn watching_sees_supplied_and_edited_images() {
    let project = Project::with(&[
        ("in/a.dae", &textured(&["s.png", "../textures/t.png"])),
        ("in/maps/other.png", ""),
        ("textures/other.png", ""),
        ("rigbake.toml", "copy-images = true"),
    ]);
    let _watchers = ["bake in -o all --watch", "bake in/a.dae -o one/a.rig --watch"]
        .map(|command| project.start(command));
    for (original, copy) in [("in/maps/s.png", "s.png"), ("textures/t.png", "t.png")] {
        for text in ["supplied", "edited"] {
            wait_until(|| {
                // The write is repeated, since some watches start only after a bake.
                let age = project
                    .path(original)
                    .metadata()
                    .ok()
                    .and_then(|file| file.modified().ok()?.elapsed().ok());
                if age.is_none_or(|age| age.as_secs() >= 1) {
                    project.write(original, text);
                }
                let copy = |folder| std::fs::read_to_string(project.path(folder).join(copy));
                ["all", "one"].into_iter().all(|folder| copy(folder).is_ok_and(|copy| copy == text))
            });
        }
    }
}

#[test]
#[ignore = "needs make and ninja"]
fn a_depfile_follows_images_whatever_their_paths() {
    let command = "rigbake bake v=1/a.dae -o o=1/a.rig --copy-images --depfile a.d";
    let makefile = format!("BLOB = o=1/a.rig\n$(BLOB):\n\t{command}\n-include a.d\n");
    let ninja = format!(
        "rule bake\n  command = {command}\n  depfile = a.d\n  deps = gcc\nbuild o=1/a.rig: bake\n"
    );
    for tool in ["make", "ninja"] {
        let project = Project::with(&[
            ("Makefile", &makefile),
            ("build.ninja", &ninja),
            ("v=1/a.dae", &textured(&["C:/art/my%20s.png"])),
            ("v=1/maps/other.png", ""),
        ]);
        let builds_once = || {
            project.shell(tool).exits(0).says("1 converted");
            project.shell(tool).exits(0).lacks("converted");
            // Both compare times, which file systems round.
            std::thread::sleep(Duration::from_millis(50));
        };
        builds_once();
        for text in ["supplied", "edited"] {
            project.write("v=1/maps/my%20s.png", text);
            builds_once();
            assert_eq!(project.text("o=1/my s.png"), text);
        }
        project.remove("v=1/maps/my%20s.png");
        builds_once();
    }
}

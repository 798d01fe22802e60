//! A crate with `bake_dir` as its build script, built by Cargo.

use super::one_joint;
use crate::support::dae::{joint, scene};
use crate::support::project::{Project, Run};
use crate::support::*;

const MAIN: &str = r#"
#![deny(warnings)]
mod assets { rigbake::include_rigs!("assets"); }
fn main() {
    use assets::{hero, type_::_1_odd_name as odd};
    let name = |joint| odd::rig().unwrap().skeleton().joint(joint).unwrap().label();
    println!("{:?}", [odd::joints::FN, odd::joints::_2ND_TOE, odd::joints::U982D, odd::joints::A_B_C].map(name));
    include!("released_names.rs");
    assert_eq!(hero::BYTES, rigbake::include_rig!("hero.rig"));
    println!("hand {}", hero::joints::HAND.get());
}"#;

#[test]
#[cfg(unix)]
#[ignore = "compiles rigbake twice more"]
fn cargo_sees_every_change_and_any_name_gives_valid_code() {
    let dependency = |feature| {
        format!(
            "rigbake = {{ path = {:?}, default-features = false, features = ['{feature}'] }}",
            repository("")
        )
    };
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\n{}\n[build-dependencies]\n{}\n[workspace]",
        dependency("std"),
        dependency("bake")
    );
    let names = [
        "fn",
        "2nd toe",
        "頭",
        "a&quot;b&#10;c\\",
        "twin",
        "twin",
        "Twin",
        "",
        "*/ }&#x202e;",
        "Self",
        "_",
    ];
    let odd: String = names.map(|name| joint(name, "")).concat();
    let project = Project::with(&[
        ("Cargo.toml", &manifest),
        ("Cargo.lock", &read("Cargo.lock")),
        ("build.rs", &read("examples/game/build.rs")),
        ("src/main.rs", MAIN),
        ("src/released_names.rs", &read("tests/frozen/0.1.0/generated_names.rs")),
        ("assets/crane.dae", &sample_text("characters/maya/crane")),
        ("assets/hero.dae", &one_joint("hand")),
        ("assets/type/1 odd\"name.dae", &scene(&odd)),
        ("assets/type.dae.dae", &one_joint("a")),
        ("assets/x\ncargo::error=injected.dae", &scene(&joint("a", "<scale>1,5 1 1</scale>"))),
    ]);
    let cargo = || {
        let mut command = project.program(env!("CARGO"));
        Run::of(command.args(["run", "-v", "--target-dir", env!("CARGO_TARGET_TMPDIR")]))
    };
    let reran = |run: Run| run.stderr.contains("build-script-build`");

    cargo()
        .exits(0)
        .says(r#"["fn", "2nd toe", "頭", "a\"b\nc\\"]"#)
        .says("hand 0")
        .says("warning[decimal-comma]");
    assert!(!reran(cargo().exits(0)));
    project.write("assets/hero.dae", scene(&joint("arm", &joint("hand", ""))));
    assert!(reran(cargo().exits(0).says("hand 1")));

    project.write("assets/bad.dae", "");
    project.write("assets/type/worse.dae", "<COLLADA>");
    cargo().exits(101).says("bad.dae: error[empty-file]").says("worse.dae:1:10: error[truncated]");
    project.remove("assets/bad.dae");
    project.remove("assets/type/worse.dae");
    cargo().exits(0);

    project.write("assets/hero.dae", one_joint("paw"));
    cargo().exits(101).says("cannot find value `HAND`");
    project.write("assets/rigbake.toml", "[[files]]\nglob = 'hero.dae'\nexclude = true");
    cargo().exits(101).says("couldn't read").says("hero.rig");
    project.remove("assets/rigbake.toml");
    project.remove("assets/hero.dae");
    cargo().exits(101).says("no `hero` in `assets`");

    // Each folder's module is there for as long as the script bakes that folder.
    let bake = |folders: &[&str]| {
        let calls = format!("{folders:?}.into_iter().try_for_each(rigbake::build::bake_dir)");
        project.write("build.rs", format!("fn main() {{ {calls}.unwrap() }}"));
        cargo()
    };
    project.write("art/prop.dae", one_joint("lid"));
    project.write(
        "src/main.rs",
        "mod a { rigbake::include_rigs!(\"assets\"); } mod b { rigbake::include_rigs!(\"art\"); } fn main() {}",
    );
    bake(&["assets", "art"]).exits(0);
    bake(&["art", "assets"]).exits(0);
    assert!(!reran(cargo().exits(0)));
    bake(&["art"]).exits(101).says("couldn't read").says("assets.rs");

    // Cargo watches an image outside the folder, and two folders cannot both have `bumps.png`.
    let banner = read("tests/frozen/v2/banner.dae");
    project.write("rigbake.toml", "copy-images = true\nallow = ['missing-image']");
    project.write("art/banner.dae", banner.replace("bumps.png", "../maps/bumps.png"));
    project.write("maps/other.png", "");
    bake(&["assets", "art"]).exits(0);
    for text in ["supplied", "edited"] {
        assert!(!reran(cargo().exits(0)));
        project.write("maps/bumps.png", text);
        assert!(reran(cargo().exits(0)));
    }
    project.write("assets/flag.dae", banner);
    project.write("assets/bumps.png", "the flag's");
    cargo().exits(101).says("error[output-clash]").says("Build::module");
}

//! Long takes and dense meshes: time, blob size and peak memory.

use std::fmt::Write;
use std::process::Command;

use super::common::{Bone, collada, creature, scaled};
use super::{Result, rigbake};

const JOINTS: usize = 70;

pub(super) fn run() -> Result<()> {
    println!(
        "{:46} {:>8} {:>9} {:>8} {:>8}",
        "large files", "file MB", "blob MB", "seconds", "peak MB"
    );
    let geometry =
        format!("<geometry><float_array>{}</float_array></geometry>", "0.1234567 ".repeat(100_000));
    let libraries = format!(
        "<COLLADA><library_geometries>{}</library_geometries>",
        geometry.repeat(scaled(500))
    );
    measure(
        "unread geometry",
        collada(&creature(67), 31, 1.0).replacen("<COLLADA>", &libraries, 1),
        &["--no-clips"],
    )?;
    for side in [224, 707, 1582].map(scaled) {
        measure(
            &format!("a skinned grid of {} triangles", 2 * side * side),
            grid(side),
            &["--meshes"],
        )?;
    }
    for seconds in [60, 180, 600].map(scaled) {
        measure(
            &format!("{seconds} s at 120 Hz, Euler channels"),
            euler_takes(1, seconds, 120),
            &[],
        )?;
    }
    measure("600 s at 120 Hz, matrices", matrix_take(scaled(600), 120), &[])?;
    measure("500 clips of 2 s at 30 Hz", euler_takes(scaled(500), 2, 30), &[])?;
    let many_tags = with_ids_and_accessors(&euler_takes(scaled(500), 1, 4));
    measure("500 clips of 5 keys, with ids and accessors", many_tags, &[])?;
    measure("60 s at 30 Hz, lossless", euler_takes(1, scaled(60), 30), &["--lossless"])
}

fn measure(title: &str, source: String, flags: &[&str]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("large.dae"), folder.path().join("large.rig"));
    std::fs::write(&input, source)?;
    let mut command = Command::new("time");
    command
        .args(["-f", "%e %M"])
        .arg(rigbake())
        .arg("bake")
        .arg(&input)
        .arg("-o")
        .arg(&output)
        .arg("--strict")
        .args(flags);
    let stderr = String::from_utf8(command.output()?.stderr)?;
    let (seconds, kibibytes) =
        stderr.lines().last().and_then(|line| line.split_once(' ')).ok_or("no output")?;
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let (file, blob) = (
        megabytes(input.metadata()?.len()),
        megabytes(output.metadata().map_err(|_| stderr.clone())?.len()),
    );
    println!(
        "  {title:44} {file:8.1} {blob:9.2} {seconds:>8} {:8.0}",
        megabytes(kibibytes.parse::<u64>()? * 1024)
    );
    Ok(())
}

fn source(id: &str, array: &str, text: &str) -> String {
    format!("<source id='{id}'><{array}>{text}</{array}></source>")
}

fn list(count: usize, mut write: impl FnMut(&mut String, usize) -> std::fmt::Result) -> String {
    let mut text = String::new();
    (0..count).for_each(|index| write(&mut text, index).unwrap());
    text
}

/// In degrees. Each joint sways at a pace of its own.
fn sway(joint: usize, axis: usize, time: f64) -> f64 {
    let pace = 2.0 + ((joint * 3 + axis) % 17) as f64 * 0.3;
    20.0 * (time * pace).sin() + 4.0 * (time * pace * 2.7).cos()
}

fn take(animations: &str, elements: &str) -> String {
    fn tree(bones: &[Bone], index: usize, elements: &str) -> String {
        let children: String = (0..bones.len())
            .filter(|&child| bones[child].parent == Some(index))
            .map(|child| tree(bones, child, elements))
            .collect();
        format!("<node id='j{index}' type='JOINT'>{elements}{children}</node>")
    }
    let nodes = tree(&creature(JOINTS), 0, elements);
    format!(
        "<COLLADA><library_animations>{animations}</library_animations><library_visual_scenes><visual_scene>{nodes}</visual_scene></library_visual_scenes></COLLADA>"
    )
}

fn channel(target: &str, times: &str, values: &str, keys: usize) -> String {
    let sources = source("t", "float_array", times)
        + &source("v", "float_array", values)
        + &source("i", "Name_array", &"LINEAR ".repeat(keys));
    format!(
        "<animation>{sources}<sampler id='s'><input semantic='INPUT' source='#t'/><input semantic='OUTPUT' source='#v'/>\
        <input semantic='INTERPOLATION' source='#i'/></sampler><channel source='#s' target='{target}'/></animation>"
    )
}

fn euler_takes(takes: usize, seconds: usize, rate: usize) -> String {
    let (keys, time) = (seconds * rate + 1, |key: usize| key as f64 / rate as f64);
    let times = list(keys, |text, key| write!(text, "{:.6} ", time(key)));
    let animations = list(takes, |text, number| {
        let channels = list(JOINTS * 3, |text, index| {
            let values = list(keys, |text, key| {
                write!(text, "{:.4} ", sway(index / 3, index % 3, time(key) + number as f64))
            });
            text.write_str(&channel(
                &format!("j{}/r{}.ANGLE", index / 3, index % 3),
                &times,
                &values,
                keys,
            ))
        });
        write!(text, "<animation id='take{number}'>{channels}</animation>")
    });
    take(
        &animations,
        "<translate>0 0.1 0</translate><rotate sid='r0'>0 0 1 0</rotate><rotate sid='r1'>0 1 0 0</rotate><rotate sid='r2'>1 0 0 0</rotate>",
    )
}

/// Gives each channel's elements the ids and accessors that exporters write. With few keys the
/// file is then nearly all tags, which is the worst case for memory.
fn with_ids_and_accessors(takes: &str) -> String {
    let mut animations = takes.split("<animation>");
    let mut text = animations.next().unwrap_or_default().to_owned();
    for (number, animation) in animations.enumerate() {
        let mut animation = animation.to_owned();
        for id in ["t", "v", "i", "s"] {
            animation = animation
                .replace(&format!("id='{id}'"), &format!("id='{id}{number}'"))
                .replace(&format!("'#{id}'"), &format!("'#{id}{number}'"));
        }
        write!(text, "<animation id='a{number}'>").unwrap();
        for (index, piece) in animation.split_inclusive("</source>").enumerate() {
            let Some(source) = piece.strip_suffix("</source>") else {
                text += piece;
                continue;
            };
            let array = format!("a{number}-{index}");
            text += &source.replacen("_array>", &format!("_array id='{array}' count='5'>"), 1);
            write!(
                text,
                "<technique_common><accessor source='#{array}' count='5' stride='1'>\
                 <param name='X' type='float'/></accessor></technique_common></source>"
            )
            .unwrap();
        }
    }
    text
}

fn matrix_take(seconds: usize, rate: usize) -> String {
    let (keys, time) = (seconds * rate + 1, |key: usize| key as f64 / rate as f64);
    let times = list(keys, |text, key| write!(text, "{:.6} ", time(key)));
    let animations = list(JOINTS, |text, joint| {
        let values = list(keys, |text, key| {
            let [z, y, x] = [0, 1, 2].map(|axis| sway(joint, axis, time(key)).to_radians());
            let rows = rigbake::glam::DMat3::from_euler(rigbake::glam::EulerRot::ZYX, z, y, x)
                .transpose()
                .to_cols_array_2d();
            rows.iter()
                .zip([0.0, 0.1, 0.0])
                .try_for_each(|([a, b, c], d)| write!(text, "{a:.7} {b:.7} {c:.7} {d} "))?;
            text.write_str("0 0 0 1 ")
        });
        text.write_str(&channel(&format!("j{joint}/m"), &times, &values, keys))
    });
    take(&animations, "<matrix sid='m'>1 0 0 0 0 1 0 0.1 0 0 1 0 0 0 0 1</matrix>")
}

/// A wavy sheet with normals, texture coordinates and two weights per vertex.
fn grid(side: usize) -> String {
    let count = (side + 1) * (side + 1);
    let place = |index: usize| {
        ((index % (side + 1)) as f64 / side as f64, (index / (side + 1)) as f64 / side as f64)
    };
    let numbers = |id, of: &dyn Fn(f64, f64) -> Vec<f64>| {
        source(
            id,
            "float_array",
            &list(count, |text, index| {
                of(place(index).0, place(index).1)
                    .iter()
                    .try_for_each(|number| write!(text, "{number:.6} "))
            }),
        )
    };
    let sources = numbers("p", &|x, y| vec![x, y, (x * 9.0).sin()])
        + &numbers("n", &|x, _| vec![x.sin(), 0.0, x.cos()])
        + &numbers("t", &|x, y| vec![x, y]);
    let corners = list(side * side, |text, cell| {
        let first = cell + cell / side;
        [0, 1, side + 2, 0, side + 2, side + 1]
            .iter()
            .try_for_each(|offset| write!(text, "{} ", first + offset))
    });
    let geometry = format!(
        "<COLLADA><library_geometries><geometry id='mesh'><mesh>{sources}<vertices id='v'><input semantic='POSITION' source='#p'/></vertices>\
        <triangles><input semantic='VERTEX' source='#v'/><input semantic='NORMAL' source='#n'/><input semantic='TEXCOORD' source='#t'/>\
        <p>{corners}</p></triangles></mesh></geometry></library_geometries>"
    );
    let weights = format!(
        "{}<vertex_weights><input semantic='JOINT' offset='0'/><input semantic='WEIGHT' source='#w' offset='1'/><vcount>{}</vcount><v>{}</v></vertex_weights></skin>",
        source("w", "float_array", "0.25 0.75"),
        "2 ".repeat(count),
        list(count, |text, index| write!(text, "{} 0 {} 1 ", index % 20, index % 7))
    );
    collada(&creature(20), 0, 1.0)
        .replacen("<COLLADA>", &geometry, 1)
        .replacen("</skin>", &weights, 1)
}

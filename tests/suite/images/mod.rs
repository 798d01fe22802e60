//! Finding and copying image files.

mod builds;
mod copies;
mod privacy;
mod search;
mod sizes;

use rigbake::OwnedRig;

use crate::support::dae::{each, file, joint};
use crate::support::project::Project;

const BAKE: &str = "bake in -o out --copy-images";

/// A triangle for each path, with a material whose colour is that image.
fn textured(paths: &[&str]) -> String {
    let all = |text: &dyn Fn(usize) -> String| each(paths.len(), text);
    let images = all(&|n| format!("<image id='i{n}'><init_from>{}</init_from></image>", paths[n]));
    let effects = all(&|n| {
        format!(
            "<effect id='e{n}'><profile_COMMON><technique><phong><diffuse><texture texture='i{n}'/>\
             </diffuse></phong></technique></profile_COMMON></effect>"
        )
    });
    let materials =
        all(&|n| format!("<material id='m{n}'><instance_effect url='#e{n}'/></material>"));
    let triangles = all(&|n| {
        format!(
            "<triangles material='m{n}'><input semantic='VERTEX' source='#v' offset='0'/>\
             <input semantic='TEXCOORD' source='#p' offset='0'/><p>0 1 2</p></triangles>"
        )
    });
    let libraries = format!(
        "<library_images>{images}</library_images><library_effects>{effects}</library_effects>\
         <library_materials>{materials}</library_materials><library_geometries><geometry id='g'><mesh>\
         <source id='p'><float_array>0 0 0 1 0 0 0 1 0</float_array></source>\
         <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>{triangles}\
         </mesh></geometry></library_geometries>"
    );
    file(&libraries, &joint("a", "<instance_geometry url='#g'/>"))
}

/// What a game finds for each material of a blob, or "" if there is no file.
fn shipped(project: &Project, blob: &str) -> Vec<String> {
    let blob = project.path(blob);
    let rig = OwnedRig::open(&blob).unwrap();
    let paths = rig.materials().map(|material| material.color_texture().unwrap().relative_path());
    paths
        .map(|path| std::fs::read_to_string(blob.with_file_name(path)).unwrap_or_default())
        .collect()
}

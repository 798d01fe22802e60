//! The formula of the manual's shader, on the buffers that the manual says to upload.

use rigbake::batch::Options;
use rigbake::glam::{Mat4, Vec3};

use crate::support::dae::{IDENTITY, body, controller, each, file, joint};
use crate::support::*;

#[test]
fn the_formula_holds_for_many_slots_and_influences_far_from_the_origin() {
    const SLOTS: usize = 300;

    let geometry = "<library_geometries><geometry id='mesh'><mesh>\
        <source id='p'><float_array>0 0 0 1 0 0 0 1 0</float_array></source>\
        <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>\
        <triangles><input semantic='VERTEX' source='#v'/><p>0 1 2</p></triangles>\
        </mesh></geometry></library_geometries>";
    let pairs = each(18, |n| format!("{} 0 ", SLOTS - 1 - n));
    let weights = format!(
        "<source id='w'><float_array>1</float_array></source><vertex_weights>\
        <input semantic='JOINT' offset='0'/><input semantic='WEIGHT' source='#w' offset='1'/>\
        <vcount>6 6 6</vcount><v>{pairs}</v></vertex_weights></skin>"
    );
    let skin = controller("skin", &each(SLOTS, |n| format!("j{n} ")), &IDENTITY.repeat(SLOTS));
    let joints =
        each(SLOTS, |n| joint(&format!("j{n}"), &format!("<translate>0 0 {n}</translate>")));
    let libraries = geometry.to_owned() + &skin.replace("</skin>", &weights);
    let (rig, _) =
        bake_with(file(&libraries, &(joints + &body("skin", &[]))), &Options::new().meshes(true));

    let mesh = rig.meshes().next().unwrap();
    let root = Mat4::from_translation(Vec3::X * 500.0);
    let world: Vec<_> = rig.skeleton().world_matrices().iter().map(|&own| root * own).collect();
    let mut palette = vec![Mat4::NAN; mesh.slot_count()];
    mesh.palette(root, &world, &mut palette).unwrap();
    let slots: Vec<_> = mesh.influence_sets().flat_map(|set| set.slots).collect();
    let weights: Vec<_> = mesh.influence_sets().flat_map(|set| set.weights).collect();
    for (vertex, position) in mesh.positions().iter().copied().map(Vec3::from).enumerate() {
        let mut blended = Mat4::ZERO;
        for at in (vertex..slots.len()).step_by(mesh.vertex_count()) {
            for (&slot, &weight) in slots[at].iter().zip(weights[at]) {
                blended += palette[usize::from(slot)] * (f32::from(weight) / 65_535.0);
            }
        }
        let mean_height = 296.5 - 6.0 * vertex as f32;
        let expected = position + Vec3::new(500.0, 0.0, mean_height);
        assert_within(1e-3, (blended * position.extend(1.0)).truncate(), expected);
    }
}

//! A rig with all that Bevy lacks: too many joints, six influences per vertex, and animated shear.

use rigbake::{Options, convert};

pub(crate) const JOINTS: usize = 300;

/// An upright ribbon with Z up. Each row of two vertices follows a joint of its own, and a little the
/// five after it. The joints wave sideways, and their parent, `base`, shears more and more.
pub(crate) fn ribbon() -> Vec<u8> {
    let each = |text: &dyn Fn(usize) -> String| (0..JOINTS).map(text).collect::<String>();
    let height = |row: usize| row as f32 * 1.7 / JOINTS as f32;
    let positions = each(&|row| format!("-0.2 0 {0} 0.2 0 {0} ", height(row)));
    let triangles: String = (0..JOINTS - 1)
        .flat_map(|row| [0, 1, 3, 0, 3, 2].map(|corner| format!("{} ", 2 * row + corner)))
        .collect();
    let names = each(&|row| format!("j{row} "));
    let binds = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ".repeat(JOINTS);
    let counts = "6 ".repeat(2 * JOINTS);
    let influences = each(&|row| {
        let pair = |next: usize| format!("{} {} ", (row + next) % JOINTS, next.min(1));
        (0..6).map(pair).collect::<String>().repeat(2)
    });
    let nodes = each(&|row| {
        let x = 0.2 * (row as f32 / 20.0).sin();
        format!(
            r#"<node id="j{row}" sid="j{row}" type="JOINT"><translate>{x} 0 0</translate></node>"#
        )
    });
    let xyz = r#"<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>"#;
    let matrix = r#"<param name="TRANSFORM" type="float4x4"/>"#;
    let number = r#"<param name="TIME" type="float"/>"#;
    let shears = "1 0 0.1 0 0 1 0 0 0 0 1 0 0 0 0 1  1 0 0.5 0 0 1 0 0 0 0 1 0 0 0 0 1";
    let positions = source("positions", "float", &positions, 3, xyz);
    let names = source("names", "Name", &names, 1, r#"<param name="JOINT" type="name"/>"#);
    let binds = source("binds", "float", &binds, 16, matrix);
    let weights = source("weights", "float", "0.99 0.002", 1, number);
    let times = source("times", "float", "0 1", 1, number);
    let shears = source("shears", "float", shears, 16, matrix);
    let (triangle_count, vertex_count) = (2 * JOINTS - 2, 2 * JOINTS);
    let document = format!(
        r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="strip"><mesh>{positions}
  <vertices id="vertices"><input semantic="POSITION" source="#positions"/></vertices>
  <triangles count="{triangle_count}">
    <input semantic="VERTEX" source="#vertices" offset="0"/><p>{triangles}</p>
  </triangles>
</mesh></geometry></library_geometries>
<library_controllers><controller id="skin"><skin source="#strip">{names}{binds}{weights}
  <joints>
    <input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/>
  </joints>
  <vertex_weights count="{vertex_count}">
    <input semantic="JOINT" source="#names" offset="0"/>
    <input semantic="WEIGHT" source="#weights" offset="1"/>
    <vcount>{counts}</vcount><v>{influences}</v>
  </vertex_weights>
</skin></controller></library_controllers>
<library_animations><animation>{times}{shears}
  <sampler id="sampler">
    <input semantic="INPUT" source="#times"/><input semantic="OUTPUT" source="#shears"/>
  </sampler>
  <channel source="#sampler" target="base/matrix"/>
</animation></library_animations>
<library_visual_scenes><visual_scene id="scene">
  <node id="base" sid="base" type="JOINT">
    <matrix sid="matrix">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>{nodes}
  </node>
  <node id="ribbon">
    <instance_controller url="#skin"><skeleton>#base</skeleton></instance_controller>
  </node>
</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene>
</COLLADA>"##
    );
    convert(document.as_bytes(), "ribbon.dae", &Options::new().meshes(true)).unwrap().blob.unwrap()
}

fn source(id: &str, kind: &str, values: &str, stride: usize, params: &str) -> String {
    let length = values.split_whitespace().count();
    let count = length / stride;
    format!(
        r##"<source id="{id}"><{kind}_array id="{id}-array" count="{length}">{values}</{kind}_array>
<technique_common><accessor source="#{id}-array" count="{count}" stride="{stride}">{params}</accessor>
</technique_common></source>"##
    )
}

//! Writes small COLLADA files.

use std::io::{Cursor, Write};

pub(crate) const IDENTITY: &str = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 ";

pub(crate) fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

pub(crate) fn file(libraries: &str, nodes: &str) -> String {
    format!(
        "<COLLADA>{libraries}<library_visual_scenes><visual_scene id='scene'>\n{nodes}\n\
         </visual_scene></library_visual_scenes></COLLADA>"
    )
}

pub(crate) fn scene(nodes: &str) -> String {
    file("", nodes)
}

pub(crate) fn joint(name: &str, inside: &str) -> String {
    format!("<node id='{name}' sid='{name}' name='{name}' type='JOINT'>{inside}</node>")
}

pub(crate) fn node(id: &str, inside: &str) -> String {
    format!("<node id='{id}'>{inside}</node>")
}

/// A source with the id of its semantic, and the input that names it.
fn input(semantic: &str, array: &str, text: &str) -> (String, String) {
    (
        format!("<source id='{semantic}'><{array}>{text}</{array}></source>"),
        format!("<input semantic='{semantic}' source='#{semantic}'/>"),
    )
}

pub(crate) fn controller(id: &str, names: &str, inverse_binds: &str) -> String {
    let inputs = [
        input("JOINT", "Name_array", names),
        input("INV_BIND_MATRIX", "float_array", inverse_binds),
    ];
    let (sources, inputs): (String, String) = inputs.into_iter().unzip();
    format!(
        "<library_controllers><controller id='{id}'><skin source='#mesh'>{sources}\
         <joints>{inputs}</joints></skin></controller></library_controllers>"
    )
}

/// A node that instances a controller, with these `<skeleton>` starts.
pub(crate) fn body(controller: &str, starts: &[&str]) -> String {
    let starts: String = starts.iter().map(|id| format!("<skeleton>#{id}</skeleton>")).collect();
    format!(
        "<node name='body'><instance_controller url='#{controller}'>{starts}</instance_controller></node>"
    )
}

/// An animation of one channel. Every one uses the same inner ids, as some exporters' do.
pub(crate) fn curve(target: &str, times: &str, values: &str, more: &[(&str, &str)]) -> String {
    let inputs = [("INPUT", times), ("OUTPUT", values)].into_iter().chain(more.iter().copied());
    let array = |semantic| if semantic == "INTERPOLATION" { "Name_array" } else { "float_array" };
    let (sources, inputs): (String, String) =
        inputs.map(|(semantic, text)| input(semantic, array(semantic), text)).unzip();
    format!(
        "<animation>{sources}<sampler id='s'>{inputs}</sampler>\
         <channel source='#s' target='{target}'/></animation>"
    )
}

pub(crate) fn keys(target: &str, times: &str, values: &str) -> String {
    curve(target, times, values, &[])
}

pub(crate) fn animated(animations: &str, nodes: &str) -> String {
    file(&format!("<library_animations>{animations}</library_animations>"), nodes)
}

/// `arm`, with a translation `t`, a rotation `r` about Z and a scale `s`, and `tip` 1 along its X.
pub(crate) fn arm() -> String {
    let stack = "<translate sid='t'>0 0 0</translate><rotate sid='r'>0 0 1 0</rotate><scale sid='s'>1 1 1</scale>";
    joint("arm", &(stack.to_owned() + &joint("tip", "<translate>1 0 0</translate>")))
}

pub(crate) fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

//! Builds small glTF files.

use rigbake::OwnedRig;
use rigbake::batch::{Code, Diagnostic, Options, convert};
use serde_json::{Value, json};

#[derive(Clone)]
pub(super) struct GltfFile {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl GltfFile {
    /// Two joints, and a triangle that the second carries. A clip lifts that from 1 to 3 in 2 s.
    ///
    /// The accessors are the positions, joints, weights, times and translations.
    pub(super) fn arm() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0, 2] }],
            "nodes": [
                { "name": "root", "children": [1] },
                { "name": "tip", "translation": [0, 1, 0] },
                { "name": "body", "mesh": 0, "skin": 0 },
            ],
            "skins": [{ "joints": [0, 1] }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2 } }] }],
            "animations": [{
                "channels": [{ "sampler": 0, "target": { "node": 1, "path": "translation" } }],
                "samplers": [{ "input": 3, "output": 4 }],
            }],
            "accessors": [],
            "bufferViews": [],
        });
        let mut file = Self { json, buffer: Vec::new() };
        file.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        file.bytes("VEC4", &[1, 0, 0, 0].repeat(3));
        file.floats("VEC4", &[1.0, 0.0, 0.0, 0.0].repeat(3));
        file.floats("SCALAR", &[0.0, 2.0]);
        file.floats("VEC3", &[0.0, 1.0, 0.0, 0.0, 3.0, 0.0]);
        file
    }

    /// Sets the value at a JSON pointer, and makes the objects on the way.
    pub(super) fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let mut place = &mut self.json;
        for key in pointer.split('/').skip(1) {
            place = match key.parse::<usize>() {
                Ok(index) => &mut place[index],
                Err(_) => &mut place[key],
            };
        }
        *place = value.into();
        self
    }

    pub(super) fn push(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    pub(super) fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        self.buffer.extend(bytes);
        self.json["buffers"] = json!([{ "byteLength": self.buffer.len() }]);
        self.push("bufferViews", view)
    }

    pub(super) fn floats(&mut self, kind: &str, numbers: &[f32]) -> usize {
        let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        self.accessor(kind, 5126, numbers.len(), &bytes)
    }

    pub(super) fn bytes(&mut self, kind: &str, numbers: &[u8]) -> usize {
        self.accessor(kind, 5121, numbers.len(), numbers)
    }

    fn accessor(&mut self, kind: &str, component: u32, numbers: usize, bytes: &[u8]) -> usize {
        let count = numbers / kind.trim_start_matches("VEC").parse().unwrap_or(1);
        let view = self.view(bytes);
        let accessor =
            json!({ "bufferView": view, "type": kind, "componentType": component, "count": count });
        self.push("accessors", accessor)
    }

    pub(super) fn glb(&self) -> Vec<u8> {
        let json = self.json.to_string();
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.buffer.len())].concat();
        let binary = [&word(self.buffer.len())[..], b"BIN\0", &self.buffer].concat();
        [&header[..], &word(json.len()), b"JSON", json.as_bytes(), &binary].concat()
    }

    /// The JSON alone, which finds its buffer by a URI.
    pub(super) fn text(&self, uri: &str) -> String {
        self.clone().with("/buffers/0/uri", uri).json.to_string()
    }

    pub(super) fn convert(
        &self,
        options: &Options,
    ) -> Result<(OwnedRig, Vec<Diagnostic>), Diagnostic> {
        let converted = convert(&self.glb(), "take.glb", options)?;
        let rig = OwnedRig::from_bytes(converted.blob.expect("no skeleton")).unwrap();
        rig.rig().verify().unwrap();
        Ok((rig, converted.warnings))
    }

    /// With meshes, and with exactly these warnings.
    #[track_caller]
    pub(super) fn bake(&self, expected: &[Code]) -> OwnedRig {
        let (rig, warnings) = self.convert(&Options::new().meshes(true).lossless(true)).unwrap();
        assert!(warnings.iter().map(|it| &it.code).eq(expected), "{warnings:?}");
        rig
    }
}

//! Writes small text FBX files.

use rigbake::OwnedRig;
use rigbake::batch::{Code, Diagnostic, Options, convert};

/// FBX's units of time in a second.
const TICKS: f64 = 46_186_158_000.0;

/// The objects and connections of a file. An object's id is what its method returns, and 0 is the scene.
#[derive(Clone, Default)]
pub(super) struct FbxFile {
    pub settings: String,
    objects: String,
    connections: String,
    last_id: u32,
}

/// Properties, each with its numbers between commas.
pub(super) fn properties(all: &[(&str, &str)]) -> String {
    let line = |(name, value): &(&str, &str)| format!("P: \"{name}\", \"\", \"\", \"A\",{value}\n");
    format!("Properties70: {{\n{}}}\n", all.iter().map(line).collect::<String>())
}

pub(super) fn array(name: &str, numbers: &str) -> String {
    format!("{name}: *{} {{\na: {numbers}\n}}\n", numbers.split(',').count())
}

impl FbxFile {
    pub(super) fn add(&mut self, kind: &str, name: &str, class: &str, body: &str, to: u32) -> u32 {
        self.last_id += 1;
        let id = self.last_id;
        self.objects += &format!("{kind}: {id}, \"{kind}::{name}\", \"{class}\" {{\n{body}}}\n");
        if to != u32::MAX {
            self.link(id, to);
        }
        id
    }

    pub(super) fn link(&mut self, from: u32, to: u32) {
        self.connections += &format!("C: \"OO\",{from},{to}\n");
    }

    pub(super) fn link_property(&mut self, from: u32, to: u32, property: &str) {
        self.connections += &format!("C: \"OP\",{from},{to}, \"{property}\"\n");
    }

    pub(super) fn node(&mut self, name: &str, parent: u32, own: &[(&str, &str)]) -> u32 {
        let own = [own, &[("InheritType", "1")]].concat();
        self.add("Model", name, "Null", &properties(&own), parent)
    }

    pub(super) fn bone(&mut self, name: &str, parent: u32, own: &[(&str, &str)]) -> u32 {
        let node = self.node(name, parent, own);
        self.add("NodeAttribute", "", "LimbNode", "TypeFlags: \"Skeleton\"\n", node);
        node
    }

    /// A unit square in the plane Z = 0.
    pub(super) fn square(&mut self, node: u32, more: &str) -> u32 {
        let points = array("Vertices", "0,0,0,1,0,0,1,1,0,0,1,0");
        let body = points + &array("PolygonVertexIndex", "0,1,2,-4") + more;
        self.add("Geometry", "square", "Mesh", &body, node)
    }

    /// Each cluster is a bone, its points and their weights.
    pub(super) fn skin(&mut self, geometry: u32, clusters: &[(u32, &str, &str)]) {
        let skin = self.add("Deformer", "skin", "Skin", "", geometry);
        for &(bone, points, weights) in clusters {
            let identity = |name| array(name, "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1");
            let body = [
                array("Indexes", points),
                array("Weights", weights),
                identity("Transform"),
                identity("TransformLink"),
            ];
            let cluster = self.add("Deformer", "", "Cluster", &body.concat(), skin);
            self.link(bone, cluster);
        }
    }

    /// A channel whose shapes each move the first point, and are whole at these percentages.
    pub(super) fn channel(&mut self, geometry: u32, percentages: &str, offsets: &[&str]) -> u32 {
        let deformer = self.add("Deformer", "", "BlendShape", "", geometry);
        let body = properties(&[("DeformPercent", "0")]) + &array("FullWeights", percentages);
        let channel = self.add("Deformer", "smile", "BlendShapeChannel", &body, deformer);
        for offset in offsets {
            let body = array("Indexes", "0") + &array("Vertices", offset);
            self.add("Geometry", "", "Shape", &body, channel);
        }
        channel
    }

    /// Returns the take's one layer.
    pub(super) fn take(&mut self, name: &str, start: f64, end: f64) -> u32 {
        let [start, end] = [start, end].map(|time| ((time * TICKS) as i64).to_string());
        let range = properties(&[("LocalStart", &start), ("LocalStop", &end)]);
        let take = self.add("AnimationStack", name, "", &range, u32::MAX);
        self.add("AnimationLayer", "", "", "", take)
    }

    /// Linear keys for the first value of a property.
    pub(super) fn animate(
        &mut self,
        layer: u32,
        target: (u32, &str),
        keys: &[(f64, f64)],
        more: &str,
    ) {
        let joined = |text: &dyn Fn(&(f64, f64)) -> String| {
            keys.iter().map(text).collect::<Vec<_>>().join(",")
        };
        let body = [
            array("KeyTime", &joined(&|key| ((key.0 * TICKS) as i64).to_string())),
            array("KeyValueFloat", &joined(&|key| format!("{:e}", key.1))),
            array("KeyAttrFlags", "4"),
            array("KeyAttrDataFloat", "0,0,0,0"),
            array("KeyAttrRefCount", &keys.len().to_string()),
            more.into(),
        ];
        let value = self.add("AnimationCurveNode", "", "", "", layer);
        self.link_property(value, target.0, target.1);
        let curve = self.add("AnimationCurve", "", "", &body.concat(), u32::MAX);
        self.link_property(curve, value, "d|X");
    }

    pub(super) fn texture(&mut self, material: u32, property: &str, path: &str, more: &str) -> u32 {
        let body = format!("RelativeFilename: \"{path}\"\n{more}");
        let texture = self.add("Texture", "", "", &body, u32::MAX);
        self.link_property(texture, material, property);
        texture
    }

    pub(super) fn text(&self) -> String {
        let Self { settings, objects, connections, .. } = self;
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\nGlobalSettings: {{\n{settings}}}\n\
             Objects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
        )
    }

    /// Lossless and with meshes.
    #[track_caller]
    pub(super) fn bake(&self, expected: &[Code]) -> OwnedRig {
        bake_fbx(self.text(), &Options::new().meshes(true).lossless(true), expected)
    }
}

#[track_caller]
pub(super) fn bake_fbx(file: impl AsRef<[u8]>, options: &Options, expected: &[Code]) -> OwnedRig {
    let converted = convert(file.as_ref(), "hero.fbx", options).unwrap();
    let codes: Vec<_> = converted.warnings.iter().map(|warning| warning.code).collect();
    assert_eq!(codes, expected, "{:?}", converted.warnings);
    OwnedRig::from_bytes(converted.blob.expect("no skeleton")).unwrap()
}

#[track_caller]
pub(super) fn fbx_refusal(file: impl AsRef<[u8]>) -> Diagnostic {
    convert(file.as_ref(), "hero.fbx", &Options::new()).map(drop).unwrap_err()
}

//! Writes a hand-built scene as a blob.

use crate::diagnostic::{Code, Diagnostic, Finding, Warnings};
use crate::encode::sections::to_blob;
use crate::model::{Element, ElementKind, Model, NodeNames, RawJoint};
use crate::options::Options;
use crate::scene::Scene;
use crate::threads::OneThread;

impl Scene {
    /// A blob with one joint per node, breadth first. Needs the `bake` feature.
    ///
    /// A scene that is empty, past a limit or not finite is an error.
    pub fn to_blob(&self) -> Result<Vec<u8>, Diagnostic> {
        let blob = model(self).and_then(|model| {
            to_blob(&model, &Options::new(), None, &OneThread, &mut Warnings::default())
        });
        blob.map_err(|fault| fault.locate("scene".as_ref(), &[]))
    }
}

fn model(scene: &Scene) -> Result<Model, Finding> {
    let nodes = scene.nodes();
    if nodes.is_empty() {
        return Err(Finding::new(Code::NoSkeleton, None, "the scene has no nodes"));
    }
    let meters_per_unit = f64::from(scene.meters_per_unit);
    let (mut joints, mut stacks, mut positions) = (Vec::new(), Vec::new(), vec![0; nodes.len()]);
    for (position, index) in scene.parents_first().into_iter().enumerate() {
        let node = &nodes[index.get()];
        positions[index.get()] = position;
        let names = [node.sid(), node.id(), node.name()].map(Option::unwrap_or_default);
        let values = node.local_matrix().transpose().to_cols_array().map(f64::from);
        stacks.push(vec![Element { kind: ElementKind::Matrix, values }]);
        let [sid, id, name] = names.map(Into::into);
        joints.push(RawJoint {
            names: NodeNames { sid, id, name },
            parent: node.parent().map(|parent| positions[parent.get()]),
            is_typed_joint: node.is_typed_joint(),
            stack: position,
            place: None,
        });
    }
    let model =
        Model { up_axis: scene.up_axis, meters_per_unit, joints, stacks, ..Model::default() };
    model.validate()?;
    Ok(model)
}

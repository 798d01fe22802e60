//! Random scenes in random spellings.

use proptest::prelude::*;
use rigbake::batch::Options;
use rigbake::glam::{DMat4, DVec3};

use crate::support::dae::{IDENTITY, controller, file, joint};
use crate::support::*;

/// An element's name, its numbers, and the matrix that they stand for.
type Element = (&'static str, Vec<f64>, DMat4);

fn element() -> impl Strategy<Value = Element> {
    (0..4, prop::array::uniform12(-16..16)).prop_map(|(kind, numbers)| {
        let n = numbers.map(|number| f64::from(number) / 8.0);
        let vector = DVec3::from_slice(&n);
        match (kind, vector.try_normalize()) {
            (0, Some(axis)) => {
                let degrees = n[3] * 200.0;
                (
                    "rotate",
                    vec![n[0], n[1], n[2], degrees],
                    DMat4::from_axis_angle(axis, degrees.to_radians()),
                )
            }
            (1, _) => ("scale", n[..3].into(), DMat4::from_scale(vector)),
            (2, _) => ("translate", n[..3].into(), DMat4::from_translation(vector)),
            _ => {
                let rows = [&n[..], &[0.0, 0.0, 0.0, 1.0]].concat();
                ("matrix", rows.clone(), DMat4::from_cols_slice(&rows).transpose())
            }
        }
    })
}

fn spell((name, numbers, _): &Element, choices: &mut impl Iterator<Item = usize>) -> String {
    let mut text = String::new();
    for number in numbers {
        let choice = choices.next().unwrap();
        text += &match choice % 6 {
            0 => format!("{number:+}"),
            1 => format!("{number:e}"),
            2 => format!("{number:.6}").replace('.', ","),
            3 => format!("<![CDATA[{number}]]>"),
            4 => number.to_string().chars().map(|c| format!("&#{};", u32::from(c))).collect(),
            _ => number.to_string(),
        };
        text += [" ", "\t", "\r\n", "<!-- 7 --> ", " <?seven 7?>"][choice / 6 % 5];
    }
    format!("<{name}>{text}</{name}>")
}

/// Well-formed content that a careless skipper would trip over.
fn noise() -> impl Strategy<Value = String> {
    let pieces = vec![
        "1 2 3",
        "<!-- </extra></library_geometries> <node type='JOINT'/> -->",
        "<![CDATA[</extra></library_geometries><!--]]>",
        "<?pi </extra></library_geometries> ?>",
        "<extra a='/>' b=\"'>\"><node type='JOINT'/></extra >",
        "<extra/><extras></extras>",
        "<library_geometries><library_geometries /></library_geometries\n>",
        "<library_visual_scenes><visual_scene/></library_visual_scenes>",
        "<!-- <![CDATA[ -->&lt;/extra>",
        "<!----><!-->-->",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..5).prop_map(|pieces| pieces.concat())
}

/// The document as a full parse sees it, without the sections that hold no rig.
fn canonical(node: roxmltree::Node<'_, '_>) -> String {
    let name = node.tag_name().name();
    if node.is_text() {
        return node.text().unwrap().into();
    }
    if !node.is_element() || ["extra", "library_geometries"].contains(&name) {
        return String::new();
    }
    let attributes: String =
        node.attributes().map(|a| format!(" {}='{}'", a.name(), a.value())).collect();
    format!("<{name}{attributes}>{}</{name}>", node.children().map(canonical).collect::<String>())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_scene_bakes_to_the_matrices_it_was_made_from(
        joints in prop::collection::vec((any::<prop::sample::Index>(), prop::collection::vec(element(), 0..4)), 1..10),
        choices in prop::collection::vec(0..30_usize, 1..20),
        is_utf16: bool,
    ) {
        let parent = |joint: usize| joints[joint].0.index(joint + 1).checked_sub(1);
        let mut choices = choices.into_iter().cycle();
        let (mut insides, mut roots) = (vec![String::new(); joints.len()], String::new());
        for (index, (_, stack)) in joints.iter().enumerate().rev() {
            let stack: String = stack.iter().map(|element| spell(element, &mut choices)).collect();
            let node = joint(&format!("j{index}"), &(stack + &insides[index]));
            *parent(index).map_or(&mut roots, |parent| &mut insides[parent]) += &node;
        }
        let text = file("", &roots);
        let source = if is_utf16 { format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect() } else { text.into_bytes() };
        let (rig, _) = bake_with(source, &Options::new());
        let posed = world(rig.rig().skeleton(), &rigbake::Pose::rest(rig.rig().skeleton()));

        let (mut worlds, mut largest) = (Vec::<DMat4>::new(), 1.0_f32);
        for (joint, (_, stack)) in joints.iter().enumerate() {
            let local: DMat4 = stack.iter().map(|element| element.2).product();
            worlds.push(parent(joint).map_or(local, |parent| worlds[parent] * local));
            let (expected, name) = (worlds[joint].as_mat4(), format!("j{joint}"));
            largest = expected.to_cols_array().iter().fold(largest, |most, n| most.max(n.abs()));
            assert_within(largest * 1e-6, rest(&rig, &name), expected);
            assert_within(largest * 1e-4, posed[index(&rig, &name).get()], expected);
        }
    }

    #[test]
    fn a_slot_is_bound_as_a_plain_walk_from_the_starts_would_bind_it(
        nodes in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, 0..3_usize, any::<bool>(), prop::collection::vec(0..5_usize, 0..3)), 1..16),
    ) {
        let parent = |node: usize| nodes[node].0.index(node + 1).checked_sub(1);
        let lineage = |node| std::iter::successors(Some(node), |&node| parent(node)).collect::<Vec<_>>();
        let depth_first = |node| lineage(node).into_iter().rev().collect::<Vec<_>>();
        let (mut insides, mut roots) = (vec![String::new(); nodes.len()], String::new());
        for (index, (_, id, sid, is_joint, starts)) in nodes.iter().enumerate().rev() {
            let starts: String = starts.iter().map(|id| format!("<skeleton>#i{id}</skeleton>")).collect();
            let (kind, inside) = (if *is_joint { "JOINT" } else { "NODE" }, &insides[index]);
            let text = format!(
                "<node id='i{id}' sid='s{sid}' name='{index}' type='{kind}'>\
                 <instance_controller url='#skin'>{starts}</instance_controller>{inside}</node>"
            );
            parent(index).map_or(&mut roots, |parent| &mut insides[parent]).insert_str(0, &text);
        }
        let sids: Vec<usize> = nodes.iter().map(|node| node.2).collect();
        let names: String = sids.iter().map(|sid| format!("s{sid} ")).collect();
        let rig = bake(file(&controller("skin", &names, &IDENTITY.repeat(sids.len())), &roots));

        assert_eq!(rig.rig().skins().count(), nodes.len());
        for skin in rig.rig().skins() {
            let holder: usize = skin.node_name().unwrap().parse().unwrap();
            let rank = |&node: &usize| {
                let distance = lineage(node).iter().position(|&above| nodes[holder].4.contains(&nodes[above].1));
                let apart = lineage(holder).iter().filter(|above| !lineage(node).contains(above)).count();
                (distance.unwrap_or(usize::MAX), !nodes[node].3, apart, depth_first(node))
            };
            for (slot, &sid) in skin.slots().zip(&sids) {
                let expected = (0..nodes.len()).filter(|&node| sids[node] == sid).min_by_key(rank);
                assert_eq!(slot.joint, Some(index(&rig, &expected.unwrap().to_string())));
            }
        }
    }

    #[test]
    fn skipping_gives_what_parsing_everything_gives(noise in prop::array::uniform3(noise())) {
        let [geometry, extra, last] = noise;
        let text = sample_text("characters/maya/crane")
            .replace("</asset>", &format!("</asset><library_geometries>{geometry}</library_geometries>"))
            .replace("</node>", &format!("<extra>{extra}</extra></node>"))
            .replace("</COLLADA>", &format!("<extra>{last}</extra></COLLADA>"));
        let parsed = canonical(roxmltree::Document::parse(&text).unwrap().root_element());
        prop_assert!(bake(&text).rig().as_bytes() == bake(parsed).rig().as_bytes());
    }
}

//! The skeleton from the front and from the side.
//!
//! Labels beside their joints would pile up in the hands, so they stand in two columns around the
//! front view, with a hairline to each joint.

use std::fmt::Write;

use glam::{DVec2, DVec3, Mat4};

use super::figure::{Extent, Figure, Stroke};
use super::markup::escaped;
use crate::diagnostic::text::{counted, printable};
use crate::runtime::Skeleton;

const MOST_LABELS: usize = 160;
const MOST_LABEL_CHARS: usize = 36;
const ROW: f64 = 15.0;
/// Of the 12 px monospace font.
const CHAR_WIDTH: f64 = 7.3;
const MARGIN: f64 = 24.0;
const TOP: f64 = 84.0;
const MOST_VIEW_WIDTH: f64 = 620.0;

const STYLE: &str = "text{font:12px monospace;fill:#24292f}.title{font:bold 15px sans-serif}\
    .note{font:12px sans-serif;fill:#57606a}line{stroke-linecap:round}.leader{stroke:#c6ccd2;stroke-width:.6}\
    .bone{stroke:#0b62c4;stroke-width:2.2}.link{stroke:#8c959f;stroke-width:1.2;stroke-dasharray:4 3}\
    .x,.y,.z{stroke-width:2}.x{stroke:#d1242f}.y{stroke:#1a7f37}.z{stroke:#8250df}\
    circle{fill:#fff;stroke:#09386e;stroke-width:1.2}";

pub(crate) fn draw(skeleton: Skeleton<'_>, world: &[Mat4], title: &str) -> String {
    let figure = Figure::new(skeleton);
    let points = figure.points(world);
    let Extent { center, size } = Extent::of(&points);
    // Breadth-first order puts the joints that matter most first.
    let labels: Vec<String> = skeleton
        .joints()
        .take(MOST_LABELS)
        .map(|joint| shortened(joint.label(), joint.index().get()))
        .collect();
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by(|&a, &b| points[a].x.total_cmp(&points[b].x));
    let (left, right) = order.split_at_mut(labels.len() / 2);
    let width_of = |column: &[usize]| {
        column.iter().map(|&joint| text_width(&labels[joint])).fold(0.0, f64::max)
    };

    let height = (right.len() as f64 * ROW).max(440.0);
    let scale = (height / size.y).min(MOST_VIEW_WIDTH / size.x.max(size.z)).min(1e30);
    let (front_width, side_width) = ((size.x * scale).max(120.0), (size.z * scale).max(120.0));
    let left_edge = MARGIN + width_of(left);
    let right_edge = left_edge + front_width + 4.0 * MARGIN;
    let side_center = right_edge + width_of(right) + 2.0 * MARGIN + side_width / 2.0;
    let project = |middle: f64, across: DVec3| -> Vec<DVec2> {
        let place = |point: &DVec3| {
            DVec2::new(
                middle + (point - center).dot(across) * scale,
                TOP + height / 2.0 - (point.y - center.y) * scale,
            )
        };
        points.iter().map(place).collect()
    };
    let front_center = (left_edge + right_edge) / 2.0;
    let (front, side) = (project(front_center, DVec3::X), project(side_center, DVec3::NEG_Z));

    let mut note = format!(
        "{}, {} up, {:.4} units tall",
        counted(skeleton.joint_count(), "joint"),
        skeleton.up_axis(),
        Extent::of(&points[..world.len()]).size.y as f32
    );
    note.extend(
        (labels.len() < skeleton.joint_count())
            .then(|| format!("; the first {MOST_LABELS} are labelled")),
    );
    let width = (side_center + side_width / 2.0).max(text_width(title) * 1.3).ceil() + MARGIN;
    let (full_height, title) = (TOP + height + 1.5 * MARGIN, escaped(title));
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{full_height}\" \
         viewBox=\"0 0 {width} {full_height}\">\n\
         <title>{title}</title>\n<style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
         <text class=\"title\" x=\"{MARGIN}\" y=\"26\">{title}</text>\n<text class=\"note\" \
         x=\"{MARGIN}\" y=\"44\">{note}</text>\n"
    );
    for (column, edge, anchor, gap) in
        [(left, left_edge, "end", 4.0), (right, right_edge, "start", -4.0)]
    {
        column.sort_by(|&a, &b| front[a].y.total_cmp(&front[b].y));
        for (&joint, y) in
            column.iter().zip(spread(column.iter().map(|&joint| front[joint].y), TOP + height))
        {
            line(&mut svg, "leader", DVec2::new(edge + gap, y), front[joint]);
            let _ = writeln!(
                svg,
                "<text x=\"{edge:.1}\" y=\"{:.1}\" text-anchor=\"{anchor}\">{}</text>",
                y + 4.0,
                escaped(&labels[joint])
            );
        }
    }
    for (name, middle, view) in [("front", front_center, &front), ("side", side_center, &side)] {
        let _ = writeln!(
            svg,
            "<g id=\"{name}\">\n<text class=\"note\" x=\"{middle:.1}\" y=\"66\" text-anchor=\"middle\">{name}</text>"
        );
        draw_view(&mut svg, skeleton, &figure, view);
        svg += "</g>\n";
    }
    svg + "</svg>\n"
}

fn draw_view(svg: &mut String, skeleton: Skeleton<'_>, figure: &Figure, view: &[DVec2]) {
    for &(from, to, stroke) in &figure.lines {
        line(svg, stroke.class(), view[from], view[to]);
    }
    for (joint, DVec2 { x, y }) in skeleton.joints().zip(view) {
        let _ = writeln!(
            svg,
            "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.4\"><title>{}</title></circle>",
            escaped(joint.label())
        );
    }
}

impl Stroke {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Bone => "bone",
            Self::Link => "link",
            Self::Axis(axis) => ["x", "y", "z"][axis],
        }
    }
}

fn line(svg: &mut String, class: &str, from: DVec2, to: DVec2) {
    let _ = writeln!(
        svg,
        "<line class=\"{class}\" x1=\"{:.1}\" y1=\"{:.1}\" x2=\"{:.1}\" y2=\"{:.1}\"/>",
        from.x, from.y, to.x, to.y
    );
}

/// Moves sorted heights apart until they are a row apart and none is below `bottom`.
fn spread(wanted: impl Iterator<Item = f64>, bottom: f64) -> Vec<f64> {
    let mut rows: Vec<f64> = Vec::new();
    wanted.for_each(|y| rows.push(rows.last().map_or(y, |above| y.max(above + ROW))));
    let mut limit = bottom;
    for row in rows.iter_mut().rev() {
        *row = row.min(limit);
        limit = *row - ROW;
    }
    rows
}

/// Long names differ at their end, after the exporter's prefixes.
fn shortened(label: &str, index: usize) -> String {
    let label = printable(label);
    match label.char_indices().nth_back(MOST_LABEL_CHARS - 1) {
        _ if label.is_empty() => format!("#{index}"),
        Some((start @ 1.., _)) => format!("…{}", &label[start..]),
        _ => label,
    }
}

/// East Asian characters take two cells.
fn text_width(text: &str) -> f64 {
    text.chars().map(|c| if c >= '\u{2e80}' { 2.0 * CHAR_WIDTH } else { CHAR_WIDTH }).sum()
}

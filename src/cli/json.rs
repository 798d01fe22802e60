//! How values look in JSON.

use std::fmt::Write;
use std::path::Path;

use glam::Mat4;
use serde_json::{Value, json};

use crate::diagnostic::Diagnostic;
use crate::diagnostic::text::is_printable;
use crate::runtime::Clip;

/// JSON text that is safe on a terminal and inside an HTML `<script>`.
pub(crate) fn text(value: &Value) -> String {
    let plain = value.to_string();
    if plain.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'<') {
        return plain;
    }
    let mut safe = String::new();
    for c in plain.chars() {
        if is_printable(c) && c != '<' {
            safe.push(c);
        } else {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        }
    }
    safe
}

/// The shortest decimal that reads back as this f32: 0.01, not 0.009999999776.
pub(crate) fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

pub(crate) fn vector(numbers: &[f32]) -> Value {
    numbers.iter().copied().map(number).collect()
}

pub(crate) fn matrix(matrix: Mat4) -> Value {
    vector(&matrix.to_cols_array())
}

pub(crate) fn matrices(matrices: &[Mat4]) -> Value {
    matrices.iter().copied().map(matrix).collect()
}

pub(crate) fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

pub(crate) fn diagnostics(diagnostics: &[Diagnostic]) -> Value {
    let one = |diagnostic: &Diagnostic| {
        json!({
            "severity": diagnostic.severity.to_string(),
            "code": diagnostic.code.as_str(),
            "path": path(&diagnostic.path),
            "line": diagnostic.location.as_ref().map(|at| at.line),
            "column": diagnostic.location.as_ref().map(|at| at.column),
            "message": diagnostic.message,
            "count": diagnostic.count,
        })
    };
    diagnostics.iter().map(one).collect()
}

pub(crate) fn clip(clip: Clip<'_>) -> Value {
    let motion = clip.motion();
    json!({
        "name": clip.name(),
        "start": number(clip.start()),
        "duration": number(clip.duration()),
        "is_looping": clip.is_looping(),
        "events": clip.events().map(|event| json!({ "name": event.name, "time": number(event.time) })).collect::<Value>(),
        "root_joint": motion.joint.map(|joint| joint.get()),
        "velocity": motion.velocity.to_array().map(number),
        "turn_degrees": number(motion.turn_degrees),
        "gap_distance": number(motion.gap_distance),
        "gap_degrees": number(motion.gap_degrees),
        "bytes": clip.byte_size(),
        "position_error": number(clip.position_error()),
        "angle_error_degrees": number(clip.angle_error_degrees()),
    })
}

//! Decodes a buffer view that meshoptimizer has compressed.

use meshoptimizer_rs::{Workspace, codec};

use super::json::{JsonObject, Parsed};

/// The second only adds a codec version and a filter.
pub(super) const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// `packed` is the extension's object. The caller has made sure that the result is not too large.
pub(super) fn decode(packed: &JsonObject<'_>, source: &[u8]) -> Parsed<Vec<u8>> {
    let (count, stride) = (packed.required("count")?, packed.required("byteStride")?);
    let broken = |cause| packed.fault(format!("its compressed data is broken: {cause}"));
    let workspace = &mut Workspace::default();
    let decoded = match packed.text("mode").as_deref() {
        Some("ATTRIBUTES") => codec::decode_vertex_buffer(count, stride, source, workspace),
        Some("TRIANGLES") => codec::decode_index_buffer(count, stride, source, workspace),
        Some("INDICES") => codec::decode_index_sequence(count, stride, source, workspace),
        _ => return Err(packed.fault("its mode of compression is unknown")),
    };
    let mut bytes = decoded.map_err(broken)?;
    let filter = match packed.text("filter").as_deref() {
        None | Some("NONE") => return Ok(bytes),
        Some("OCTAHEDRAL") => codec::decode_filter_oct,
        Some("QUATERNION") => codec::decode_filter_quat,
        Some("EXPONENTIAL") => codec::decode_filter_exp,
        Some("COLOR") => codec::decode_filter_color,
        _ => return Err(packed.fault("its filter is unknown")),
    };
    filter(&mut bytes, count, stride, workspace).map_err(broken)?;
    Ok(bytes)
}

//! What a mesh's surface looks like.

use core::fmt;

use crate::format::materials_v1::{DOUBLE_SIDED, MaterialRecord, TextureRecord};

/// The colours and images of a [`MeshPart`](crate::MeshPart).
///
/// ```
/// # let rig = rigbake::OwnedRig::open("examples/humanoid.rig")?;
/// let texture = rig.material(0).and_then(|material| material.color_texture()).ok_or("no texture")?;
/// let image = texture.find_image("samples/characters").ok_or("no image")?;
/// assert!(image.ends_with("humanoid.png"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) record: &'a MaterialRecord,
}

/// An image file, and how a material lays it on a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture<'a> {
    /// The source's path if that stays below the source, else its end, with `/` between folders.
    /// Blobs from 0.1.1 have the whole path. With `std`, `find_image` finds the file.
    pub path: &'a str,
    /// Which of the mesh's [coordinate sets](crate::Mesh::uv_sets) it takes.
    pub uv_set: usize,
    /// What lies outside 0 to 1, along u and along v.
    pub wrap: [Wrap; 2],
}

/// What a texture shows outside the coordinates 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat = 0,
    /// The image and its mirror image in turn.
    Mirror = 1,
    /// The pixels of the nearest edge.
    Clamp = 2,
}

impl<'a> Material<'a> {
    /// The material's identifier in its source file. Two materials share it if meshes use it with
    /// different coordinate sets.
    pub fn id(self) -> Option<&'a str> {
        self.record.id.text(self.text)
    }

    /// The name that the artist saw, else the id.
    pub fn name(self) -> &'a str {
        self.record.name.text(self.text).or(self.id()).unwrap_or_default()
    }

    /// Red, green, blue and alpha as the source has them. It is white where a texture gives the colour.
    pub fn color(self) -> [f32; 4] {
        self.record.color
    }

    /// From above 0, nearly invisible, to 1, opaque.
    pub fn opacity(self) -> f32 {
        self.record.opacity
    }

    /// Whether the backs of triangles are drawn too.
    pub fn is_double_sided(self) -> bool {
        self.record.flags & DOUBLE_SIDED != 0
    }

    /// The image of the surface's colour.
    pub fn color_texture(self) -> Option<Texture<'a>> {
        self.texture(&self.record.textures[0])
    }

    /// The normal map, or the bump map: COLLADA does not tell them apart.
    pub fn normal_texture(self) -> Option<Texture<'a>> {
        self.texture(&self.record.textures[1])
    }

    /// The image of the highlights' colour.
    pub fn specular_texture(self) -> Option<Texture<'a>> {
        self.texture(&self.record.textures[2])
    }

    /// The image of the light that the surface gives off.
    pub fn emissive_texture(self) -> Option<Texture<'a>> {
        self.texture(&self.record.textures[3])
    }

    /// Each of the textures that the material has.
    pub fn textures(self) -> impl Iterator<Item = Texture<'a>> + Clone {
        self.record.textures.iter().filter_map(move |record| self.texture(record))
    }

    fn texture(self, record: &TextureRecord) -> Option<Texture<'a>> {
        let wrap = record.wrap.map(|number| match number {
            1 => Wrap::Mirror,
            2 => Wrap::Clamp,
            _ => Wrap::Repeat,
        });
        Some(Texture { path: record.path.text(self.text)?, uv_set: record.uv_set.into(), wrap })
    }
}

impl<'a> Texture<'a> {
    /// The last part of the path.
    pub fn file_name(self) -> &'a str {
        self.path.rsplit(['/', '\\', ':']).next().unwrap_or_default()
    }

    /// Where `--copy-images` puts the image, relative to the blob's folder. That is the path if it
    /// stays within a folder on every platform, else the file name. An engine with a file system of
    /// its own loads this.
    pub fn relative_path(self) -> &'a str {
        let is_plain =
            |part: &str| !part.trim_matches(['.', ' ']).is_empty() && !part.contains(['\\', ':']);
        if self.path.split('/').all(is_plain) { self.path } else { self.file_name() }
    }
}

impl fmt::Debug for Material<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Material").field("name", &self.name()).finish()
    }
}

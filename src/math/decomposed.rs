//! Takes any affine matrix apart, and puts it together again, in f64.
//!
//! The matrix is translation × rotation × scale × shear, where shear is upper triangular with a
//! diagonal of ones. Mirrored, sheared and singular matrices all have that form. Nothing here
//! calls a glam function that `glam-assert` makes panic on odd input.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec4};

use super::affine::rotation_axes;

/// An axis shorter than this share of the longest is rounding noise, with no direction of its own.
const DEGENERATE: f64 = 1e-9;
/// A matrix is far from singular if each of its scales has this share of its size.
#[cfg(feature = "bake")]
pub(crate) const REGULAR: f64 = 1e-6;

/// One of the four components of a transform. Blobs store its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Component {
    Translation = 0,
    Rotation = 1,
    Scale = 2,
    Shear = 3,
}

impl Component {
    pub(crate) const ALL: [Self; 4] = [Self::Translation, Self::Rotation, Self::Scale, Self::Shear];
}

/// An affine matrix as translation × rotation × scale × shear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Decomposed {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    /// How much of X is in Y, of X in Z, and of Y in Z.
    pub shear: DVec3,
}

impl Decomposed {
    pub(crate) const IDENTITY: Self = Self {
        translation: DVec3::ZERO,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
        shear: DVec3::ZERO,
    };

    /// Takes a matrix apart. Where there is a choice (which axis is mirrored, the sign of the
    /// quaternion, the direction of a collapsed axis) the result stays close to `near`.
    pub(crate) fn from_affine(matrix: &DAffine3, near: &Self) -> Self {
        let DMat3 { x_axis: a, y_axis: b, z_axis: c } = matrix.matrix3;
        let near_axes = || rotation_axes(near.rotation);
        let floor = (a.length_squared().max(b.length_squared()).max(c.length_squared())
            * (DEGENERATE * DEGENERATE))
            .max(f64::MIN_POSITIVE);
        let unit = |v: DVec3, floor: f64| (v.length_squared() > floor).then(|| v / v.length());
        let across = |v: DVec3, axis: DVec3| v - axis * axis.dot(v);

        // A collapsed axis points across the later columns, so that they need no shear along it.
        let free = |first: Option<DVec3>, second: DVec3, wish: DVec3| {
            let Some(known) = first.or_else(|| unit(second, floor)) else { return wish };
            let direction = unit(known.cross(second), floor)
                .or_else(|| unit(across(wish, known), DEGENERATE))
                .or_else(|| unit(across(DVec3::X, known), 0.5))
                .or_else(|| unit(across(DVec3::Y, known), 0.0));
            direction.map_or(wish, |d| if d.dot(wish) < 0.0 { -d } else { d })
        };
        let keep_sign = |axis: DVec3, scale: f64| if scale < 0.0 { -axis } else { axis };
        let x = unit(a, floor).map(|x| keep_sign(x, near.scale.x));
        let mut x_axis = x.unwrap_or_else(|| free(unit(b, floor), c, near_axes().x_axis));
        let y = unit(across(b, x_axis), floor).map(|y| keep_sign(y, near.scale.y));
        let mut y_axis = y.unwrap_or_else(|| free(Some(x_axis), c, near_axes().y_axis));
        let mut z_axis = x_axis.cross(y_axis);

        let z_scale = z_axis.dot(c);
        let has_z = z_scale * z_scale > floor;
        if has_z && (z_scale < 0.0) != (near.scale.z < 0.0) {
            // The handedness changed. Mirror the axis that has turned furthest.
            let near_axes = near_axes();
            let x_fit = x_axis.dot(near_axes.x_axis);
            let y_fit = y_axis.dot(near_axes.y_axis);
            let z_fit = -z_axis.dot(near_axes.z_axis);
            if x_fit <= y_fit && x_fit <= z_fit {
                (x_axis, z_axis) = (-x_axis, -z_axis);
            } else if y_fit <= z_fit {
                (y_axis, z_axis) = (-y_axis, -z_axis);
            }
        }

        let scale = DVec3::new(x_axis.dot(a), y_axis.dot(b), z_axis.dot(c));
        let per_x = x.map_or(0.0, |_| scale.x.recip());
        let per_y = y.map_or(0.0, |_| scale.y.recip());
        let shear = DVec3::new(x_axis.dot(b) * per_x, x_axis.dot(c) * per_x, y_axis.dot(c) * per_y);
        let rotation = if [x_axis, y_axis, z_axis].iter().all(|axis| axis.is_normalized()) {
            DQuat::from_rotation_axes(x_axis, y_axis, z_axis)
        } else {
            near.rotation
        };
        let rotation = if rotation.dot(near.rotation) < 0.0 { -rotation } else { rotation };
        Self { translation: matrix.translation, rotation, scale, shear }
    }

    /// Takes apart a matrix that is neither mirrored nor close to singular, much sooner than
    /// [`from_affine`](Self::from_affine) does. The quaternion has either sign.
    #[cfg(feature = "bake")]
    #[inline(always)]
    pub(crate) fn from_regular_affine(matrix: &DAffine3) -> Option<Self> {
        let DMat3 { x_axis: a, y_axis: b, z_axis: c } = matrix.matrix3;
        let normal = a.cross(b);
        let (length, area) = (a.length(), normal.length());
        let (per_length, per_area) = (length.recip(), area.recip());
        let (x_axis, z_axis) = (a * per_length, normal * per_area);
        let y_axis = z_axis.cross(x_axis);
        let scale = DVec3::new(length, area * per_length, z_axis.dot(c));
        let least = REGULAR * (a.abs() + b.abs() + c.abs()).element_sum();
        let is_regular =
            scale.cmpgt(DVec3::splat(least)).all() && area.is_normal() && z_axis.is_normalized();
        if !is_regular {
            return None;
        }
        Some(Self {
            translation: matrix.translation,
            rotation: DQuat::from_rotation_axes(x_axis, y_axis, z_axis),
            scale,
            shear: DVec3::new(
                x_axis.dot(b) * per_length,
                x_axis.dot(c) * per_length,
                y_axis.dot(c) * length * per_area,
            ),
        })
    }

    #[inline(always)]
    pub(crate) fn to_affine(self) -> DAffine3 {
        let axes = rotation_axes(self.rotation);
        let (x, y) = (axes.x_axis * self.scale.x, axes.y_axis * self.scale.y);
        let z = axes.z_axis * self.scale.z + x * self.shear.y + y * self.shear.z;
        DAffine3::from_cols(x, y + x * self.shear.x, z, self.translation)
    }

    /// The parts in the order of [`Component`].
    #[inline]
    pub(crate) fn to_vectors(self) -> [DVec4; Component::ALL.len()] {
        Component::ALL.map(|component| self.get(component))
    }

    /// The numbers in the order of a pose's rows.
    #[cfg(feature = "bake")]
    #[inline(always)]
    pub(crate) fn to_numbers(self) -> [f64; 13] {
        let Self { translation: t, rotation: r, scale: s, shear: h } = self;
        [t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z, h.x, h.y, h.z]
    }

    #[inline(always)]
    pub(crate) fn get(&self, component: Component) -> DVec4 {
        match component {
            Component::Translation => self.translation.extend(0.0),
            Component::Rotation => self.rotation.into(),
            Component::Scale => self.scale.extend(0.0),
            Component::Shear => self.shear.extend(0.0),
        }
    }

    #[inline]
    pub(crate) fn from_vectors([translation, rotation, scale, shear]: [DVec4; 4]) -> Self {
        Self {
            translation: translation.truncate(),
            rotation: DQuat::from_vec4(rotation),
            scale: scale.truncate(),
            shear: shear.truncate(),
        }
    }

    /// The straight line to `other`, which leaves the rotation unnormalised. A number that is the
    /// same at both ends keeps its bits.
    #[cfg(feature = "bake")]
    #[inline(always)]
    pub(crate) fn lerp(&self, other: &Self, progress: f64) -> Self {
        let change = other.minus(self);
        Self {
            translation: self.translation + change.translation * progress,
            rotation: self.rotation + change.rotation * progress,
            scale: self.scale + change.scale * progress,
            shear: self.shear + change.shear * progress,
        }
    }

    /// The difference in each number.
    #[cfg(feature = "bake")]
    #[inline]
    pub(crate) fn minus(&self, other: &Self) -> Self {
        Self {
            translation: self.translation - other.translation,
            rotation: self.rotation - other.rotation,
            scale: self.scale - other.scale,
            shear: self.shear - other.shear,
        }
    }

    #[inline]
    pub(crate) fn fits_f32(&self) -> bool {
        let sizes = self.translation.abs()
            + self.scale.abs()
            + self.shear.abs()
            + self.rotation.xyz().abs();
        sizes.as_vec3().is_finite() && self.rotation.w.is_finite()
    }

    pub(crate) fn to_f32(self) -> [Vec4; Component::ALL.len()] {
        self.to_vectors().map(|component| component.as_vec4())
    }

    pub(crate) fn from_f32(parts: [Vec4; Component::ALL.len()]) -> Self {
        Self::from_vectors(parts.map(|component| component.as_dvec4()))
    }
}

/// The matrix of a pose's joint.
#[inline(never)]
pub(crate) fn affine_of(parts: [Vec4; Component::ALL.len()]) -> DAffine3 {
    Decomposed::from_f32(parts).to_affine()
}

/// The rotation of a matrix's axes. If they are mirrored, it is that of the reversed axes.
pub(crate) fn proper_rotation(axes: DMat3) -> DQuat {
    let unmirrored = DAffine3::from_mat3(axes * axes.determinant().signum());
    Decomposed::from_affine(&unmirrored, &Decomposed::IDENTITY).rotation
}

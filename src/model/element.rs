//! The steps that a node's local matrix is the product of.
//!
//! Trigonometry comes from `libm`, so that every platform bakes the same bytes.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use crate::math::rotation_axes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ElementKind {
    /// Sixteen numbers, row by row.
    Matrix,
    Translate,
    /// An axis, then degrees.
    Rotate,
    /// A rotation as x, y, z, w.
    Quaternion,
    Scale,
    /// Eye, interest, up.
    LookAt,
    /// Degrees, the axis that leans, the axis that it leans along.
    Skew,
    /// A morph weight. It transforms nothing.
    Weight,
}

impl ElementKind {
    pub(crate) fn value_count(self) -> usize {
        match self {
            Self::Matrix => 16,
            Self::Translate | Self::Scale => 3,
            Self::Rotate | Self::Quaternion => 4,
            Self::LookAt => 9,
            Self::Skew => 7,
            Self::Weight => 1,
        }
    }

    /// The position of the value that is an angle.
    pub(crate) fn angle(self) -> Option<usize> {
        match self {
            Self::Rotate => Some(3),
            Self::Skew => Some(0),
            _ => None,
        }
    }

    /// The position of the angle within a run of the values, if the run holds it.
    pub(crate) fn angle_among(self, first_value: usize, width: usize) -> Option<usize> {
        self.angle()?.checked_sub(first_value).filter(|&angle| angle < width)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    pub kind: ElementKind,
    pub values: [f64; 16],
}

impl Element {
    /// Takes as many values as its kind has.
    pub(crate) fn new(kind: ElementKind, given: &[f64]) -> Self {
        let mut values = [0.0; 16];
        values[..given.len()].copy_from_slice(given);
        Self { kind, values }
    }

    /// Whether this is a `LookAt` whose up vector does not say how it is rolled.
    pub(crate) fn looks_along_up(&self) -> bool {
        let vector = |at: usize| DVec3::from_slice(&self.values[at..]);
        let (forward, up) = (vector(3) - vector(0), vector(6));
        self.kind == ElementKind::LookAt
            && forward.cross(up).length() <= 1e-12 * forward.length() * up.length()
    }

    /// Not finite for a `LookAt` at its own eye, or a `Skew` whose directions coincide.
    #[inline]
    pub(crate) fn matrix(&self) -> DAffine3 {
        let vector = |at: usize| DVec3::from_slice(&self.values[at..]);
        match self.kind {
            ElementKind::Matrix => from_rows(&self.values),
            ElementKind::Translate => DAffine3::from_translation(vector(0)),
            ElementKind::Scale => DAffine3::from_mat3(DMat3::from_diagonal(vector(0))),
            ElementKind::Rotate => {
                DAffine3::from_mat3(rotation_axes(turn_about(vector(0), self.values[3])))
            }
            ElementKind::Quaternion => {
                DAffine3::from_mat3(rotation_axes(DQuat::from_slice(&self.values)))
            }
            ElementKind::LookAt => {
                let forward = unit(vector(3) - vector(0));
                let up = if self.looks_along_up() { any_up(forward) } else { vector(6) };
                let right = unit(forward.cross(up));
                DAffine3::from_cols(right, right.cross(forward), -forward, vector(0))
            }
            ElementKind::Skew => DAffine3::from_mat3(skew(self.values[0], vector(1), vector(4))),
            ElementKind::Weight => DAffine3::IDENTITY,
        }
    }
}

pub(crate) fn product(stack: &[Element]) -> DAffine3 {
    stack.iter().map(Element::matrix).reduce(|a, b| a * b).unwrap_or(DAffine3::IDENTITY)
}

/// The matrix of numbers written row by row, whatever its last row says.
#[inline]
pub(crate) fn from_rows(rows: &[f64]) -> DAffine3 {
    let column = |at: usize| DVec3::new(rows[at], rows[at + 4], rows[at + 8]);
    DAffine3::from_cols(column(0), column(1), column(2), column(3))
}

pub(crate) fn to_rows(matrix: DAffine3) -> [f64; 16] {
    DMat4::from(matrix).transpose().to_cols_array()
}

/// Whether sixteen numbers were plainly written column by column: the translation is in the last row.
pub(crate) fn is_transposed(rows: &[f64]) -> bool {
    const ROUNDING: f64 = 1e-3;

    let is_zero = |places: [usize; 3]| places.iter().all(|&at| rows[at].abs() <= ROUNDING);
    let has_no_translation = [3, 7, 11].iter().all(|&at| rows[at] == 0.0);
    has_no_translation && !is_zero([12, 13, 14]) && (rows[15] - 1.0).abs() <= ROUNDING
}

/// An up vector that is not parallel to a direction.
fn any_up(forward: DVec3) -> DVec3 {
    if forward.y.abs() < 0.9 { DVec3::Y } else { DVec3::Z }
}

fn unit(vector: DVec3) -> DVec3 {
    vector / vector.length()
}

/// What a `Rotate` does. Without an axis it does nothing.
#[inline]
pub(crate) fn turn_about(axis: DVec3, degrees: f64) -> DQuat {
    if degrees == 0.0 {
        return DQuat::IDENTITY;
    }
    let axis = if axis.length_squared() == 1.0 { Some(axis) } else { axis.try_normalize() };
    let Some(axis) = axis else { return DQuat::IDENTITY };
    let (sin, cos) = libm::sincos(degrees.to_radians() / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

fn skew(degrees: f64, leaning: DVec3, along: DVec3) -> DMat3 {
    if degrees == 0.0 {
        return DMat3::IDENTITY;
    }
    let (a, b) = (unit(leaning), unit(along));
    let normal = unit(a - b * a.dot(b));
    let before = libm::atan2(a.dot(b), a.dot(normal));
    let shift = b * (libm::tan(before + degrees.to_radians()) - libm::tan(before));
    DMat3::IDENTITY + DMat3::from_cols(shift * normal.x, shift * normal.y, shift * normal.z)
}

//! Decides what follows the measurement of a segment.
//!
//! The search wants the largest share that is within the bound, since that takes the fewest bytes.
//! It takes the error to be the window's residual, plus a part that grows in step with the share.

use super::bound::WorldError;
use super::packing::segment::Stage;

/// Each further attempt aims for this part of the bound.
const AIM: f64 = 0.92;
/// An attempt that passes with more than this part of the bound is kept.
const GOOD_ENOUGH: f64 = 0.6;
/// So is one that adds no more than this part of the bound to the residual.
const NEXT_TO_NOTHING: f64 = 0.01;
/// The least and the most that the share is multiplied by between two attempts.
const LEAST_CHANGE: f64 = 0.1;
const MOST_CHANGE: f64 = 2.0;
/// A smaller share does not help, if it leaves more than this part of the last attempt's error.
const STALLED: f64 = 0.9;
/// The next stage then starts with at most this part of the share.
const STALLED_SHARE: f32 = 0.8;
/// Rounding is not blamed unless it can reach this part of the bound.
const NOTABLE_ROUNDING: f64 = 0.5;
/// Finer frames do not mend an error of this many bounds, if rounding can explain it.
const HOPELESS: f64 = 2.0;
/// After this many failed stages, rounding is blamed for any error that it can explain.
const PATIENT_STAGES: usize = 3;
/// After this many, the error stays.
const MOST_STAGES: usize = 6;

/// What to do after an attempt. Each number is the share to go on with.
#[derive(Debug, PartialEq)]
pub(crate) enum ShareVerdict {
    Accept,
    /// It is within the bound, but a larger share may be too.
    Loosen(f32),
    Tighten(f32),
    /// No share will pass at this stage.
    NextStage(f32),
}

/// The attempts at one segment in one stage.
pub(crate) struct ShareSearch {
    stage: Stage,
    bound: WorldError,
    /// The part of the error that no share can remove, in bounds.
    residual: f64,
    /// What 32-bit numbers can be off by.
    rounding: WorldError,
    passed_share: Option<f32>,
    /// The error of the attempt before, in bounds.
    last_excess: Option<f64>,
}

impl ShareSearch {
    pub(crate) fn new(
        stage: Stage,
        bound: WorldError,
        residual: WorldError,
        rounding: WorldError,
    ) -> Self {
        let residual = residual.ratio_to(bound);
        Self { stage, bound, residual, rounding, passed_share: None, last_excess: None }
    }

    pub(crate) fn judge(&mut self, share: f32, error: WorldError) -> ShareVerdict {
        let excess = error.ratio_to(self.bound);
        let last_excess = self.last_excess.replace(excess);
        let change = (AIM - self.residual) / (excess - self.residual);
        let aimed = share * change.clamp(LEAST_CHANGE, MOST_CHANGE) as f32;
        if excess <= 1.0 {
            self.passed_share = Some(share);
            let has_room = excess <= GOOD_ENOUGH && last_excess.is_none_or(|last| last <= 1.0);
            let can_shrink =
                matches!(self.stage, Stage::Packed(_)) && excess > self.residual + NEXT_TO_NOTHING;
            return if has_room && can_shrink {
                ShareVerdict::Loosen(aimed)
            } else {
                ShareVerdict::Accept
            };
        }
        if let Some(passed_share) = self.passed_share {
            return ShareVerdict::Tighten((passed_share + share) / 2.0);
        }
        let is_stalled = last_excess.is_some_and(|last| excess > STALLED * last);
        if self.stage.failed() >= MOST_STAGES || (is_stalled && self.is_rounding(error)) {
            ShareVerdict::Accept
        } else if is_stalled {
            ShareVerdict::NextStage(aimed.min(share * STALLED_SHARE))
        } else {
            ShareVerdict::Tighten(aimed)
        }
    }

    /// Whether to blame an error on 32-bit numbers, and stop tightening. One that is not far past
    /// the bound first gets finer frames, which often mend it.
    fn is_rounding(&self, error: WorldError) -> bool {
        let Self { stage, bound, rounding, .. } = *self;
        rounding.ratio_to(bound) > NOTABLE_ROUNDING
            && error.ratio_to(bound.plus(rounding)) <= 1.0
            && (stage.failed() >= PATIENT_STAGES || error.ratio_to(bound) > HOPELESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An error of this many bounds.
    fn error(position: f64) -> WorldError {
        WorldError { position, angle: 0.0 }
    }

    fn search(stage: Stage, residual: f64, rounding: f64) -> ShareSearch {
        let bound = WorldError { position: 1.0, angle: 1.0 };
        ShareSearch::new(stage, bound, error(residual), error(rounding))
    }

    #[test]
    fn the_next_share_aims_just_below_the_bound() {
        let first = |excess| search(Stage::Packed(0), 0.12, 0.0).judge(1.0, error(excess));
        assert_eq!(first(0.9), ShareVerdict::Accept);
        // 0.8 of the bound is to be had above the residual. These use 1.6, 0.1 and far more.
        assert_eq!(first(1.72), ShareVerdict::Tighten(0.5));
        assert_eq!(first(0.22), ShareVerdict::Loosen(2.0));
        assert_eq!(first(1000.0), ShareVerdict::Tighten(0.1));
    }

    #[test]
    fn a_small_error_is_accepted_where_a_larger_share_saves_nothing() {
        assert_eq!(
            search(Stage::Packed(0), 0.1, 0.0).judge(1.0, error(0.105)),
            ShareVerdict::Accept
        );
        assert_eq!(search(Stage::Exact(3), 0.1, 0.0).judge(1.0, error(0.3)), ShareVerdict::Accept);
        assert_eq!(
            search(Stage::Lossless(0), 0.1, 0.0).judge(1.0, error(0.3)),
            ShareVerdict::Accept
        );
    }

    #[test]
    fn an_overshoot_is_bisected_and_the_next_pass_is_kept() {
        let mut search = search(Stage::Packed(0), 0.0, 0.0);
        assert_eq!(search.judge(1.0, error(0.3)), ShareVerdict::Loosen(2.0));
        assert_eq!(search.judge(2.0, error(1.2)), ShareVerdict::Tighten(1.5));
        assert_eq!(search.judge(1.5, error(0.4)), ShareVerdict::Accept);
    }

    #[test]
    fn an_error_that_stays_ends_the_stage_unless_rounding_explains_it() {
        let second = |stage, rounding, excess| {
            let mut search = search(stage, 0.0, rounding);
            search.judge(2.0, error(excess));
            search.judge(1.0, error(excess))
        };
        assert_eq!(second(Stage::Packed(0), 0.0, 1.05), ShareVerdict::NextStage(0.8));
        assert_eq!(second(Stage::Packed(0), 0.0, 3.68), ShareVerdict::NextStage(0.25));
        assert_eq!(second(Stage::Packed(0), 5.0, 3.68), ShareVerdict::Accept);
        // Close to the bound, finer frames are tried first.
        assert_eq!(second(Stage::Packed(0), 5.0, 1.84), ShareVerdict::NextStage(0.5));
        assert_eq!(second(Stage::Exact(3), 5.0, 1.84), ShareVerdict::Accept);
    }

    #[test]
    fn keys_turn_exact_after_three_stages_and_the_seventh_accepts_any_error() {
        use Stage::{Exact, Packed};
        let stages: Vec<_> =
            std::iter::successors(Some(Packed(0)), |it| Some(it.next())).take(7).collect();
        assert_eq!(stages[..4], [Packed(0), Packed(1), Packed(2), Exact(3)]);
        let accepts =
            |&stage: &Stage| search(stage, 0.0, 0.0).judge(1.0, error(9.0)) == ShareVerdict::Accept;
        assert_eq!(stages.iter().position(accepts), Some(6));
    }
}

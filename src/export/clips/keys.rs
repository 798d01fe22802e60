//! Chooses which frames of a channel become keys.

/// glTF has no jumps, so the frame before one is this many seconds earlier. Blender misplays a
/// smaller gap.
const JUMP_SECONDS: f32 = 1e-3;

/// What one channel plays.
pub(super) struct KeyedChannel {
    pub node: usize,
    pub path: &'static str,
    /// How many numbers a key has.
    pub width: usize,
    pub is_stepped: bool,
    pub times: Vec<f32>,
    pub values: Vec<f32>,
}

/// The times at which a clip was sampled.
#[derive(Default)]
pub(super) struct FrameTimes {
    /// They rise strictly.
    pub times: Vec<f32>,
    /// For each frame, whether something jumps on the way to it.
    pub follows_jump: Vec<bool>,
}

/// The frames that are keys.
pub(super) struct ChosenKeys {
    pub frames: Vec<usize>,
    pub is_stepped: bool,
}

impl FrameTimes {
    pub(super) fn push(&mut self, time: f32, follows_jump: bool) {
        self.times.push(time);
        self.follows_jump.push(follows_jump);
    }

    /// The time of the frame before a jump, if there is room for one after the last frame.
    pub(super) fn before_jump(&self, time: f32) -> Option<f32> {
        let last = *self.times.last()?;
        let before = (time - JUMP_SECONDS).min(time.next_down()).max(last.midpoint(time));
        (last < before && before < time).then_some(before)
    }

    /// How far a frame lies on the way between two others.
    pub(super) fn progress(&self, from: usize, to: usize, frame: usize) -> f64 {
        let [from, to, time] = [from, to, frame].map(|frame| f64::from(self.times[frame]));
        (time - from) / (to - from)
    }

    /// `is_close(from, to, frame)` says whether the blend of two frames is close to one between
    /// them. If `from` and `to` are one frame, that frame is held.
    ///
    /// A channel that holds its value but for jumps is stepped. Any other is cut greedily into the
    /// longest stretches that a blend can span. A stretch doubles until it fails, and is then
    /// bisected, so the time is nearly linear.
    pub(super) fn choose(&self, is_close: impl Fn(usize, usize, usize) -> bool) -> ChosenKeys {
        if let Some(frames) = self.steps(&is_close) {
            return ChosenKeys { is_stepped: frames.len() > 1, frames };
        }
        let last = self.times.len() - 1;
        let (mut frames, mut from) = (vec![0], 0);
        while from < last {
            let spans = |to: usize| (from + 1..to).all(|frame| is_close(from, to, frame));
            let (mut good, mut bad) = (from + 1, last + 1);
            while good + 1 < bad {
                let to = if bad > last { (2 * good - from).min(last) } else { good.midpoint(bad) };
                *(if spans(to) { &mut good } else { &mut bad }) = to;
            }
            frames.push(good);
            from = good;
        }
        ChosenKeys { frames, is_stepped: false }
    }

    fn steps(&self, is_close: &impl Fn(usize, usize, usize) -> bool) -> Option<Vec<usize>> {
        let (mut frames, mut held) = (vec![0], 0);
        for frame in 1..self.times.len() {
            if !is_close(held, held, frame) {
                held = self.follows_jump[frame].then_some(frame)?;
                frames.push(held);
            }
        }
        Some(frames)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys_of(values: &[f64], jump: usize) -> (Vec<usize>, bool) {
        let mut frames = FrameTimes::default();
        (0..values.len()).for_each(|frame| frames.push(frame as f32, frame == jump));
        let chosen = frames.choose(|from, to, frame| {
            let progress = if from == to { 0.0 } else { frames.progress(from, to, frame) };
            (values[from] + (values[to] - values[from]) * progress - values[frame]).abs() < 0.1
        });
        (chosen.frames, chosen.is_stepped)
    }

    #[test]
    fn only_bends_and_jumps_get_keys() {
        assert_eq!(keys_of(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 4.0, 3.0], 0), (vec![0, 5, 7], false));
        assert_eq!(keys_of(&[2.0, 2.05, 2.0], 0), (vec![0], false));
        assert_eq!(keys_of(&[2.0, 2.0, 5.0, 5.0], 2), (vec![0, 2], true));
        assert_eq!(keys_of(&[2.0, 2.0, 5.0, 5.0], 0), (vec![0, 1, 2, 3], false));
    }
}

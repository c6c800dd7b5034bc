//! Decodes the lines of one JPEG-LS scan. Comments give the clauses of ITU-T T.87.

use super::bits::Bits;

/// The order of the run-length code at each run index (A.7.1.1).
const J: [u32; 32] = [
    0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13,
    14, 15,
];
/// No sound stream has a larger Golomb parameter or mapped error, and none then overflows.
const MOST_K: u32 = 17;

/// The standard's variables A, B, C and N. For a run interruption, `bias` holds Nn.
#[derive(Clone, Copy)]
struct Context {
    magnitude: i32,
    bias: i32,
    correction: i32,
    count: i32,
}

impl Context {
    fn golomb_parameter(&self, magnitude: i32) -> Option<u32> {
        (0..=MOST_K).find(|&k| i64::from(self.count) << k >= magnitude.into())
    }

    fn tally(&mut self, magnitude: i32, reset: i32) {
        self.magnitude = self.magnitude.saturating_add(magnitude);
        if self.count == reset {
            (self.magnitude, self.bias, self.count) =
                (self.magnitude >> 1, self.bias >> 1, self.count >> 1);
        }
        self.count += 1;
    }
}

/// One component's line and the one above it, with a margin of one sample at each end.
#[derive(Clone)]
pub(super) struct Lines {
    above: Vec<i32>,
    current: Vec<i32>,
    run_index: usize,
}

impl Lines {
    pub fn new(width: usize) -> Self {
        Self {
            above: vec![0; width + 2],
            current: vec![0; width + 2],
            run_index: 0,
        }
    }

    pub fn sample(&self, x: usize) -> u16 {
        self.current[x + 1] as u16
    }
}

pub(super) struct Scan<'a> {
    pub bits: Bits<'a>,
    most: i32,
    near: i32,
    thresholds: [i32; 3],
    reset: i32,
    range: i32,
    /// The bits of an escaped error, and the length of the longest code.
    escape_bits: u32,
    limit: u32,
    regular: [Context; 365],
    interruptions: [Context; 2],
}

impl<'a> Scan<'a> {
    /// `presets` are MAXVAL, T1, T2, T3 and RESET, each 0 for its default (C.2.4.1.1).
    pub fn new(data: &'a [u8], bits: u8, near: i32, presets: [i32; 5]) -> Self {
        let preset = |index: usize, default| {
            Some(presets[index])
                .filter(|&given| given > 0)
                .unwrap_or(default)
        };
        let most = preset(0, (1 << bits) - 1);
        let (factor, mut floor) = ((most.min(4095) + 128) / 256, near + 1);
        let thresholds = [(1, 3, 3), (2, 7, 5), (3, 21, 7)].map(|(index, basic, slack)| {
            let least = index as i32 + 1;
            let default = factor * (basic - least) + least + slack * near;
            floor = preset(
                index,
                if (floor..=most).contains(&default) {
                    default
                } else {
                    floor
                },
            );
            floor
        });
        let range = (most + 2 * near) / (2 * near + 1) + 1;
        let sample_bits = (most.ilog2() + 1).max(2);
        let fresh = Context {
            magnitude: ((range + 32) / 64).max(2),
            bias: 0,
            correction: 0,
            count: 1,
        };
        Self {
            bits: Bits::new(data),
            most,
            near,
            thresholds,
            reset: preset(4, 64),
            range,
            escape_bits: range.cast_unsigned().next_power_of_two().ilog2(),
            limit: 2 * (sample_bits + sample_bits.max(8)),
            regular: [fresh; _],
            interruptions: [fresh; _],
        }
    }

    /// Decodes the next line of one component, or of up to four whose samples alternate.
    pub fn read_line(&mut self, components: &mut [Lines]) -> Option<()> {
        let width = components[0].current.len() - 2;
        for lines in &mut *components {
            std::mem::swap(&mut lines.above, &mut lines.current);
            (lines.current[0], lines.above[width + 1]) = (lines.above[1], lines.above[width]);
        }
        let mut x = 1;
        while x <= width {
            let mut contexts = [0; 4];
            for (context, Lines { above, current, .. }) in contexts.iter_mut().zip(&*components) {
                let gradients = [
                    above[x + 1] - above[x],
                    above[x] - above[x - 1],
                    above[x - 1] - current[x - 1],
                ];
                *context = gradients.iter().fold(0, |context, &gradient| {
                    9 * context + self.quantize(gradient)
                });
            }
            if contexts == [0; 4] {
                x = self.read_run(components, x, width)?;
                continue;
            }
            for (context, Lines { above, current, .. }) in
                contexts.into_iter().zip(&mut *components)
            {
                // The median edge detector (A.4.1).
                let (left, up) = (current[x - 1], above[x]);
                let predicted = (left + up - above[x - 1]).clamp(left.min(up), left.max(up));
                current[x] = self.read_regular(context, predicted)?;
            }
            x += 1;
        }
        Some(())
    }

    /// A.3.3.
    fn quantize(&self, gradient: i32) -> i32 {
        let size = gradient.abs();
        let passed: i32 = self
            .thresholds
            .iter()
            .map(|&threshold| i32::from(size >= threshold))
            .sum();
        gradient.signum() * (i32::from(size > self.near) + passed)
    }

    /// A.4 to A.6.
    fn read_regular(&mut self, context: i32, predicted: i32) -> Option<i32> {
        let (index, sign) = (
            context.unsigned_abs() as usize,
            if context < 0 { -1 } else { 1 },
        );
        let mut state = self.regular[index];
        let predicted = (predicted + sign * state.correction).clamp(0, self.most);
        let k = state.golomb_parameter(state.magnitude)?;
        let is_flipped = k == 0 && self.near == 0 && 2 * state.bias <= -state.count;
        let mapped = self.read_code(k, self.limit)? ^ i32::from(is_flipped);
        let error = (mapped >> 1) ^ -(mapped & 1);

        state.bias += error * (2 * self.near + 1);
        state.tally(error.abs(), self.reset);
        if state.bias <= -state.count {
            state.bias = (state.bias + state.count).max(1 - state.count);
            state.correction = (state.correction - 1).max(-128);
        } else if state.bias > 0 {
            state.bias = (state.bias - state.count).min(0);
            state.correction = (state.correction + 1).min(127);
        }
        self.regular[index] = state;
        Some(self.reconstruct(predicted, sign * error))
    }

    /// Repeats the sample before `start`, reads the one that interrupts it, and gives the next
    /// place (A.7).
    fn read_run(&mut self, components: &mut [Lines], start: usize, width: usize) -> Option<usize> {
        let (mut x, mut index) = (start, components[0].run_index);
        while x <= width && self.bits.take(1)? == 1 {
            x += 1 << J[index];
            if x <= width + 1 {
                index = (index + 1).min(J.len() - 1);
            }
        }
        let is_interrupted = x <= width;
        if is_interrupted {
            x = Some(x + self.bits.take(J[index])? as usize).filter(|&x| x <= width)?;
        }
        let is_alone = components.len() == 1;
        for Lines { above, current, .. } in &mut *components {
            let left = current[start - 1];
            current[start..x.min(width + 1)].fill(left);
            if is_interrupted {
                let is_level = is_alone && (left - above[x]).abs() <= self.near;
                let error = self.read_interruption(is_level, self.limit - J[index] - 1)?;
                current[x] = match is_level {
                    true => self.reconstruct(left, error),
                    false => {
                        self.reconstruct(above[x], if left > above[x] { -error } else { error })
                    }
                };
            }
        }
        components[0].run_index = index.saturating_sub(is_interrupted.into());
        Some(x + 1)
    }

    /// A.7.2.
    fn read_interruption(&mut self, is_level: bool, limit: u32) -> Option<i32> {
        let (mut state, kind) = (
            self.interruptions[usize::from(is_level)],
            i32::from(is_level),
        );
        let k =
            state.golomb_parameter(state.magnitude.saturating_add(kind * (state.count >> 1)))?;
        let mapped = self.read_code(k, limit)?;
        let (size, is_odd) = ((mapped + kind + 1) >> 1, (mapped + kind) & 1 == 1);
        let error = if is_odd == (k != 0 || 2 * state.bias >= state.count) {
            -size
        } else {
            size
        };
        state.bias += i32::from(error < 0);
        state.tally((mapped + 1 - kind) >> 1, self.reset);
        self.interruptions[usize::from(is_level)] = state;
        Some(error)
    }

    /// A Golomb code of limited length (A.5.3).
    fn read_code(&mut self, k: u32, limit: u32) -> Option<i32> {
        let escape = limit.checked_sub(self.escape_bits + 1)?;
        let mapped = match self.bits.zeros(escape)? {
            high if high == escape => self.bits.take(self.escape_bits)? + 1,
            high => (high << k).cast_signed() + self.bits.take(k)?,
        };
        (mapped <= 1 << MOST_K).then_some(mapped)
    }

    /// Errors are coded modulo the range (A.4.5).
    fn reconstruct(&self, predicted: i32, error: i32) -> i32 {
        let step = 2 * self.near + 1;
        let sample = predicted + error * step;
        let wraps = i32::from(sample < -self.near) - i32::from(sample > self.most + self.near);
        (sample + wraps * self.range * step).clamp(0, self.most)
    }
}

//! A square of numbers, and the few filters that tracing vessels needs.

/// The side of the picture in which vessels are traced. The larger ones are two pixels wide.
pub(super) const SIDE: usize = 224;

#[derive(Clone)]
pub(super) struct Plane(pub(super) Vec<f32>);

impl Plane {
    pub(super) fn from_fn(value: impl FnMut(usize) -> f32) -> Self {
        Self((0..SIDE * SIDE).map(value).collect())
    }

    /// Zero outside the square.
    pub(super) fn at(&self, x: i32, y: i32) -> f32 {
        let is_inside = (x as usize) < SIDE && (y as usize) < SIDE;
        if is_inside {
            self.0[y as usize * SIDE + x as usize]
        } else {
            0.0
        }
    }

    /// The mean of each square that reaches `radius` from its middle.
    pub(super) fn averaged(&self, radius: usize) -> Self {
        let weight = 1.0 / (2 * radius + 1) as f32;
        let turned = |plane: &Self| {
            let (mut sums, mut out) = ([0.0; SIDE], vec![0.0; SIDE * SIDE]);
            let rows = plane.0.as_chunks::<SIDE>().0;
            for y in 0..SIDE + radius {
                let entering = rows.get(y).unwrap_or(&[0.0; SIDE]);
                let leaving = rows.get(y.wrapping_sub(2 * radius + 1));
                let leaving = leaving.unwrap_or(&[0.0; SIDE]);
                for x in 0..SIDE {
                    sums[x] += entering[x] - leaving[x];
                }
                if let Some(y) = y.checked_sub(radius) {
                    for (column, sum) in out.as_chunks_mut::<SIDE>().0.iter_mut().zip(sums) {
                        column[y] = sum * weight;
                    }
                }
            }
            Self(out)
        };
        turned(&turned(self))
    }

    /// Close to a Gaussian blur, at a cost that does not grow with the radius.
    pub(super) fn blurred(&self, radius: usize) -> Self {
        self.averaged(radius).averaged(radius)
    }
}

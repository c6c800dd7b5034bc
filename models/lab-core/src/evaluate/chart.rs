//! Small SVG charts. They hold no text that a user wrote.

use anyhow::Result;
use maud::{Markup, PreEscaped};
use plotters::prelude::*;

const INK: RGBColor = RGBColor(0, 72, 176);
const MARK: RGBColor = RGBColor(176, 0, 0);
const RULE: RGBColor = RGBColor(225, 225, 225);

pub(super) struct Chart<'a> {
    /// Across, then up.
    pub axes: [&'static str; 2],
    pub line: &'a [[f64; 2]],
    /// Places to mark, each with a radius.
    pub dots: Vec<([f64; 2], i32)>,
    /// Whether both axes are shares, to be read against the diagonal.
    pub is_unit: bool,
}

impl Chart<'_> {
    pub fn svg(&self) -> Result<Markup> {
        let range = |axis: usize| {
            let values = self
                .line
                .iter()
                .map(|point| point[axis])
                .filter(|_| !self.is_unit);
            let highest = values
                .clone()
                .reduce(f64::max)
                .filter(|&highest| highest > 0.0);
            values.fold(0.0, f64::min)..highest.unwrap_or(1.0)
        };
        let mut svg = String::new();
        let size = if self.is_unit { (230, 220) } else { (460, 240) };
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .x_label_area_size(34)
            .y_label_area_size(46)
            .build_cartesian_2d(range(0), range(1))?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(RULE)
            .x_labels(6)
            .y_labels(6)
            .label_style(("sans-serif", 14))
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .draw()?;
        if self.is_unit {
            chart.draw_series(LineSeries::new([(0.0, 0.0), (1.0, 1.0)], BLACK.mix(0.3)))?;
        }
        chart.draw_series(LineSeries::new(
            self.line.iter().map(|&point| point.into()),
            INK.stroke_width(2),
        ))?;
        let dot =
            |&(place, radius): &([f64; 2], i32)| Circle::new(place.into(), radius, MARK.filled());
        chart.draw_series(self.dots.iter().map(dot))?;
        area.present()?;
        drop((chart, area));
        Ok(PreEscaped(svg))
    }
}

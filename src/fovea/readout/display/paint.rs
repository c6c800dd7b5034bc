//! Draws a screen into its layout.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, PrimitiveStyle, Rectangle, StyledDrawable};
use fovea_board::display::Frame;
use fovea_records::Counts;
use fovea_screening::Eye;
use fovea_screening::preprocess::resize;
use image::RgbImage;

use super::layout::{Layout, count_parts, cut_left, cut_top, eye_parts, padded};
use super::text::{Align, Wording, draw_phrase, draw_text, fits};
use super::{EyeMark, Language, Phrase, Screen, Sign};

/// Draws a screen, with its photograph if the panel has colour and room for one.
pub fn draw(
    frame: &mut Frame,
    screen: &Screen,
    language: &Language,
    photograph: Option<&RgbImage>,
) {
    let layout = Layout::of(frame.size()).fitted_to(screen, photograph.is_some());
    let mut painter = Painter { frame, language };
    let mut note = screen.note.map(|note| language.note(note));
    let banner =
        (screen.banner.map(|banner| language.wording(banner).clone())).or_else(|| note.take());
    let detail = (screen.detail.map(|detail| language.wording(detail))).or(note.as_ref());
    match screen.counts {
        Some(counts) => painter.counts(counts, &layout, screen.banner.is_some()),
        None => painter.message(screen, detail, &layout, photograph),
    }
    if let Some(banner) = banner {
        painter.fill(layout.banner, Rgb888::WHITE);
        let edge = Rectangle::new(
            layout.banner.top_left - Point::new(0, 1),
            Size::new(layout.banner.size.width, 1),
        );
        painter.fill(edge, Rgb888::BLACK);
        draw_phrase(
            painter.frame,
            &banner,
            padded(layout.banner),
            Align::Centre,
            Rgb888::BLACK,
        );
    }
}

struct Painter<'a> {
    frame: &'a mut Frame,
    language: &'a Language,
}

impl Painter<'_> {
    fn fill(&mut self, area: Rectangle, colour: Rgb888) {
        let Ok(()) = self.frame.fill_solid(&area, colour);
    }

    /// Fills an area with a sign's ground, and gives that and its ink.
    fn ground(&mut self, area: Rectangle, sign: Sign) -> (Rgb888, Rgb888) {
        let colours = sign.colours(self.frame.has_colour);
        self.fill(area, colours.0);
        colours
    }

    fn phrase(&mut self, phrase: Phrase, area: Rectangle, align: Align, ink: Rgb888) {
        draw_phrase(
            self.frame,
            self.language.wording(phrase),
            padded(area),
            align,
            ink,
        );
    }

    fn message(
        &mut self,
        screen: &Screen,
        detail: Option<&Wording>,
        layout: &Layout,
        photograph: Option<&RgbImage>,
    ) {
        let (ground, ink) = self.ground(self.frame.bounding_box(), screen.sign);
        self.heading(screen, layout.patient);
        let lens = (!screen.specks.is_empty()).then(|| layout.photograph.unwrap_or(layout.icon));
        if lens != Some(layout.icon) {
            (screen.sign).draw(self.frame, padded(layout.icon), ground, ink);
        }
        if let Some(area) = lens {
            self.lens(&screen.specks, area, ground, ink);
        }
        self.phrase(screen.headline, layout.headline, Align::Centre, ink);
        if let Some(detail) = detail {
            draw_phrase(
                self.frame,
                detail,
                padded(layout.detail),
                Align::Centre,
                ink,
            );
        }
        if let Some(figure) = &screen.figure {
            draw_text(
                self.frame,
                figure,
                padded(layout.figure),
                Align::Centre,
                ink,
            );
        }
        if let Some(marks) = screen.eyes {
            self.fill(
                Rectangle::with_corners(layout.eyes[0].top_left, Point::zero() + self.frame.size()),
                Rgb888::BLACK,
            );
            marks
                .into_iter()
                .zip(layout.eyes)
                .for_each(|(mark, area)| self.eye(mark, area));
        }
        if let Some((photograph, area)) = photograph
            .zip(layout.photograph)
            .filter(|_| self.frame.has_colour)
        {
            let side = area.size.width.min(area.size.height);
            let corner = Rectangle::with_center(area.center(), Size::new_equal(side)).top_left;
            image::imageops::replace(
                &mut self.frame.image,
                &resize(photograph, side, side),
                corner.x.into(),
                corner.y.into(),
            );
        }
    }

    fn lens(&mut self, specks: &[[i8; 2]], area: Rectangle, ground: Rgb888, ink: Rgb888) {
        let diameter = area.size.width.min(area.size.height).saturating_sub(2);
        let mut disc = |middle, diameter, colour| {
            let style = PrimitiveStyle::with_fill(colour);
            let Ok(()) = Circle::with_center(middle, diameter).draw_styled(&style, self.frame);
        };
        disc(area.center(), diameter, ink);
        for place in specks {
            let [x, y] = place.map(|along| i32::from(along) * diameter as i32 / 200);
            disc(
                area.center() + Point::new(x, y),
                (diameter / 20).max(1),
                ground,
            );
        }
    }

    fn heading(&mut self, screen: &Screen, mut area: Rectangle) {
        if screen.patient.is_some() || screen.position.is_some() {
            self.fill(area, Rgb888::BLACK);
        }
        let corner = match (screen.position, screen.code.zip(screen.patient.as_ref())) {
            (Some((item, items)), _) => Some((format!("{item}/{items}"), area.size.width * 7 / 10)),
            (None, Some((code, patient))) => {
                let (code, whole) = (code.to_string(), area);
                // Either is useless with a part left out.
                let both_fit = |width: &u32| {
                    let mut rest = whole;
                    fits(patient, padded(cut_left(&mut rest, *width)).size)
                        && fits(&code, padded(rest).size)
                };
                let width = (2..=10)
                    .rev()
                    .map(|twentieths| whole.size.width * twentieths / 20)
                    .find(both_fit);
                Some((code, width.unwrap_or(whole.size.width)))
            }
            (None, None) => None,
        };
        let width = corner.as_ref().map_or(area.size.width, |(_, width)| *width);
        let patient_area = cut_left(&mut area, width);
        if let Some(patient) = &screen.patient {
            draw_text(
                self.frame,
                patient,
                padded(patient_area),
                Align::Left,
                Rgb888::WHITE,
            );
        }
        if let Some((corner, _)) = corner {
            draw_text(
                self.frame,
                &corner,
                padded(area),
                Align::Right,
                Rgb888::WHITE,
            );
        }
    }

    fn eye(&mut self, mark: EyeMark, area: Rectangle) {
        let is_roomy = area.size.height > 32;
        let area = if is_roomy { area.offset(-4) } else { area };
        let (ground, ink) = self.ground(area, mark.sign);
        let [letter, icon] = eye_parts(area);
        let phrase = if mark.eye == Eye::Right {
            Phrase::Right
        } else {
            Phrase::Left
        };
        draw_phrase(
            self.frame,
            self.language.wording(phrase),
            letter,
            Align::Centre,
            ink,
        );
        mark.sign.draw(self.frame, icon, ground, ink);
        if mark.is_pictured {
            let style = PrimitiveStyle::with_stroke(
                if is_roomy { Rgb888::WHITE } else { ink },
                if is_roomy { 3 } else { 1 },
            );
            let Ok(()) = area.draw_styled(&style, self.frame);
        }
    }

    fn counts(&mut self, counts: Counts, layout: &Layout, has_banner: bool) {
        let mut rest = self.frame.bounding_box();
        let height = (rest.size.height
            - if has_banner {
                layout.banner.size.height
            } else {
                0
            })
            / 4;
        for (sign, phrase, count) in [
            (Sign::Ready, Phrase::Today, counts.patients()),
            (Sign::Refer, Phrase::CountRefer, counts.refer),
            (Sign::Clear, Phrase::CountNoReferral, counts.no_referral),
            (Sign::Incomplete, Phrase::CountIncomplete, counts.incomplete),
        ] {
            let row = cut_top(&mut rest, height);
            let (ground, ink) = self.ground(row, sign);
            // Low enough that short and long words come out in one size.
            let row = Rectangle::with_center(
                row.center(),
                Size::new(row.size.width, height.min((row.size.width / 11).max(16))),
            );
            let [icon, words, number] = count_parts(row);
            sign.draw(self.frame, padded(icon), ground, ink);
            self.phrase(phrase, words, Align::Left, ink);
            draw_text(
                self.frame,
                &count.to_string(),
                padded(number),
                Align::Right,
                ink,
            );
        }
    }
}

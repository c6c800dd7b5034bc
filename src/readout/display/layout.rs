//! Where each part of a screen goes.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{Circle, PrimitiveStyle, Rectangle, StyledDrawable};
use fovea_board::display::{Frame, Shape};
use image::RgbImage;

use super::phrase::Room;
use super::text::{Align, draw_phrase, draw_text, fits};
use super::{EyeMark, Language, Phrase, Screen, Sign};
use crate::Eye;
use crate::preprocess::resize;
use crate::record::Counts;

/// A panel lower than this has room for four rows and no photograph.
const TALL: u32 = 160;

/// The parts of a panel. Those that a screen leaves empty take its sign's colour.
struct Layout {
    patient: Rectangle,
    icon: Rectangle,
    headline: Rectangle,
    detail: Rectangle,
    eyes: [Rectangle; 2],
    photograph: Option<Rectangle>,
    figure: Rectangle,
    banner: Rectangle,
}

/// Cuts a strip off the top of `area`.
fn cut_top(area: &mut Rectangle, height: u32) -> Rectangle {
    let strip = Rectangle::new(area.top_left, Size::new(area.size.width, height));
    area.top_left.y += height as i32;
    area.size.height -= height;
    strip
}

/// Cuts a strip off the left of `area`.
fn cut_left(area: &mut Rectangle, width: u32) -> Rectangle {
    let strip = Rectangle::new(area.top_left, Size::new(width, area.size.height));
    area.top_left.x += width as i32;
    area.size.width -= width;
    strip
}

/// Leaves a margin at the sides, and above and below where there is room.
fn padded(area: Rectangle) -> Rectangle {
    let margin = area.size.height.min(area.size.width) / 10;
    Rectangle::with_center(
        area.center(),
        area.size - Size::new(2 * margin, if margin > 1 { 2 * margin } else { 0 }),
    )
}

impl Layout {
    fn of(size: Size) -> Self {
        let mut rest = Rectangle::new(Point::zero(), size);
        let is_tall = size.height >= TALL;
        let rows = if is_tall { [13, 35, 12] } else { [18, 46, 18] };
        let [patient, mut headline, detail] =
            rows.map(|percent| cut_top(&mut rest, size.height * percent / 100));
        let side = headline.size.height.min(size.width / 4);
        let icon = cut_left(&mut headline, side);
        if !is_tall {
            let banner = rest;
            let right = cut_left(&mut rest, size.width / 2);
            return Self {
                patient,
                icon,
                headline,
                detail,
                eyes: [right, rest],
                photograph: None,
                figure: Rectangle::new(detail.top_left, detail.size + banner.size.y_axis()),
                banner,
            };
        }
        let mut middle = cut_top(&mut rest, size.height * 30 / 100);
        let figure = middle;
        let side = middle.size.height.min(size.width * 3 / 10);
        // As the worker faces the patient: the right eye is on the left.
        let [right, photograph] =
            [(size.width - side) / 2, side].map(|width| cut_left(&mut middle, width));
        Self {
            patient,
            icon,
            headline,
            detail,
            eyes: [right, middle],
            photograph: Some(photograph),
            figure,
            banner: rest,
        }
    }

    /// Shares out the row of the eyes on a screen that has none.
    fn fitted_to(mut self, screen: &Screen, has_photograph: bool) -> Self {
        match (&mut self.photograph, has_photograph, &screen.figure) {
            (Some(photograph), true, Some(_)) => {
                *photograph = cut_left(&mut self.figure, photograph.size.width)
            }
            (Some(lens), ..) if !screen.specks.is_empty() => {
                let height = self.figure.size.height
                    + self.banner.size.height * u32::from(screen.banner.is_none());
                *lens = Rectangle::new(
                    self.figure.top_left,
                    Size::new(self.figure.size.width, height),
                );
            }
            (Some(photograph), false, None) if screen.eyes.is_none() => {
                for area in [&mut self.icon, &mut self.headline, &mut self.detail] {
                    area.top_left.y += photograph.size.height as i32 / 3;
                }
            }
            _ => {}
        }
        self
    }
}

/// The boxes that a phrase must fit on the smallest panel.
pub(super) fn least_room(room: Room) -> Vec<Size> {
    let layout = Layout::of(Shape::OLED.size);
    let [headline, line] = [layout.headline, layout.detail].map(|area| padded(area).size);
    match room {
        Room::Headline => vec![headline],
        Room::Line => vec![line],
        Room::Both => vec![headline, line],
        Room::Count => vec![padded(count_parts(layout.patient)[1]).size],
        Room::Letter => vec![eye_parts(layout.eyes[0])[0].size],
    }
}

/// The icon, the words and the number.
fn count_parts(mut row: Rectangle) -> [Rectangle; 3] {
    let Size { width, height } = row.size;
    let icon = cut_left(&mut row, height.min(width / 6));
    [
        icon,
        cut_left(&mut row, width - icon.size.width - width * 22 / 100),
        row,
    ]
}

/// The letter and the icon.
fn eye_parts(area: Rectangle) -> [Rectangle; 2] {
    let mut area = padded(area);
    let width = area.size.width.min(4 * area.size.height);
    // Clear of the outline that marks the pictured eye.
    area = Rectangle::with_center(
        area.center(),
        Size::new(width, area.size.height.saturating_sub(2).max(1)),
    );
    [cut_left(&mut area, width / 2), area]
}

/// Draws a screen, with its photograph if the panel has colour and room for one.
pub fn draw(
    frame: &mut Frame,
    screen: &Screen,
    language: &Language,
    photograph: Option<&RgbImage>,
) {
    let layout = Layout::of(frame.size()).fitted_to(screen, photograph.is_some());
    let mut painter = Painter { frame, language };
    match screen.counts {
        Some(counts) => painter.counts(counts, &layout, screen.banner.is_some()),
        None => painter.message(screen, &layout, photograph),
    }
    if let Some(banner) = screen.banner {
        painter.fill(layout.banner, Rgb888::WHITE);
        let edge = Rectangle::new(
            layout.banner.top_left - Point::new(0, 1),
            Size::new(layout.banner.size.width, 1),
        );
        painter.fill(edge, Rgb888::BLACK);
        painter.phrase(banner, layout.banner, Align::Centre, Rgb888::BLACK);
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

    fn message(&mut self, screen: &Screen, layout: &Layout, photograph: Option<&RgbImage>) {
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
        if let Some(detail) = screen.detail {
            self.phrase(detail, layout.detail, Align::Centre, ink);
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

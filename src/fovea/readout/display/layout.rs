//! Where each part of a screen goes.

use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use fovea_board::display::Shape;

use super::Screen;
use super::phrase::Room;

/// A panel lower than this has room for four rows and no photograph.
const TALL: u32 = 160;

/// The parts of a panel. Those that a screen leaves empty take its sign's colour.
pub(super) struct Layout {
    pub patient: Rectangle,
    pub icon: Rectangle,
    pub headline: Rectangle,
    pub detail: Rectangle,
    pub eyes: [Rectangle; 2],
    pub photograph: Option<Rectangle>,
    pub figure: Rectangle,
    pub banner: Rectangle,
}

/// Cuts a strip off the top of `area`.
pub(super) fn cut_top(area: &mut Rectangle, height: u32) -> Rectangle {
    let strip = Rectangle::new(area.top_left, Size::new(area.size.width, height));
    area.top_left.y += height as i32;
    area.size.height -= height;
    strip
}

/// Cuts a strip off the left of `area`.
pub(super) fn cut_left(area: &mut Rectangle, width: u32) -> Rectangle {
    let strip = Rectangle::new(area.top_left, Size::new(width, area.size.height));
    area.top_left.x += width as i32;
    area.size.width -= width;
    strip
}

/// Leaves a margin at the sides, and above and below where there is room.
pub(super) fn padded(area: Rectangle) -> Rectangle {
    let margin = area.size.height.min(area.size.width) / 10;
    Rectangle::with_center(
        area.center(),
        area.size - Size::new(2 * margin, if margin > 1 { 2 * margin } else { 0 }),
    )
}

impl Layout {
    pub fn of(size: Size) -> Self {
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
    pub fn fitted_to(mut self, screen: &Screen, has_photograph: bool) -> Self {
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
        Room::Any => Vec::new(),
    }
}

/// The icon, the words and the number.
pub(super) fn count_parts(mut row: Rectangle) -> [Rectangle; 3] {
    let Size { width, height } = row.size;
    let icon = cut_left(&mut row, height.min(width / 6));
    [
        icon,
        cut_left(&mut row, width - icon.size.width - width * 22 / 100),
        row,
    ]
}

/// The letter and the icon.
pub(super) fn eye_parts(area: Rectangle) -> [Rectangle; 2] {
    let mut area = padded(area);
    let width = area.size.width.min(4 * area.size.height);
    // Clear of the outline that marks the pictured eye.
    area = Rectangle::with_center(
        area.center(),
        Size::new(width, area.size.height.saturating_sub(2).max(1)),
    );
    [cut_left(&mut area, width / 2), area]
}

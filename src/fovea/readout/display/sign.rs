//! The icons. Each has a shape of its own, so that colour is never the only difference.

use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{
    Arc, Circle, Ellipse, Line, PrimitiveStyle, Rectangle, Sector, StyledDrawable, Triangle,
};
use fovea_board::display::Frame;

/// An icon and its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// An eye.
    Ready,
    /// An hourglass.
    Working,
    /// A hospital's cross.
    Refer,
    /// The cross with an exclamation mark.
    Urgent,
    /// A tick.
    Clear,
    /// A turning arrow.
    Retake,
    /// A half-filled circle.
    Incomplete,
    /// A question mark.
    Question,
    /// A warning triangle.
    Fault,
    /// Arrows up and down.
    Menu,
    /// The eject symbol.
    Stick,
    /// A dash.
    Absent,
    /// An empty circle.
    Unread,
}

impl Sign {
    /// The colours of the ground and of what is drawn on it. Without colour, only a referral is
    /// dark on light, which can be told from across a room.
    pub(super) fn colours(self, has_colour: bool) -> (Rgb888, Rgb888) {
        match self {
            Self::Refer | Self::Urgent if !has_colour => (Rgb888::WHITE, Rgb888::BLACK),
            _ if !has_colour => (Rgb888::BLACK, Rgb888::WHITE),
            Self::Refer | Self::Urgent => (Rgb888::new(192, 0, 0), Rgb888::WHITE),
            Self::Clear => (Rgb888::new(0, 108, 40), Rgb888::WHITE),
            Self::Retake => (Rgb888::new(255, 200, 0), Rgb888::BLACK),
            Self::Incomplete | Self::Question => (Rgb888::new(0, 72, 176), Rgb888::WHITE),
            Self::Fault => (Rgb888::new(96, 0, 128), Rgb888::WHITE),
            Self::Working | Self::Absent | Self::Unread => (Rgb888::new(64, 64, 64), Rgb888::WHITE),
            Self::Ready | Self::Menu | Self::Stick => (Rgb888::WHITE, Rgb888::BLACK),
        }
    }

    /// Draws the icon in the largest square at the middle of `area`.
    pub(super) fn draw(self, frame: &mut Frame, area: Rectangle, ground: Rgb888, ink: Rgb888) {
        let side = area.size.width.min(area.size.height);
        let mut pen = Pen {
            frame,
            square: Rectangle::with_center(area.center(), Size::new_equal(side)),
            ink,
        };
        match self {
            Self::Ready => {
                pen.stroke(
                    Ellipse::with_center(pen.at(50, 50), Size::new(pen.length(92), pen.length(56))),
                    8,
                );
                pen.fill(pen.circle(50, 50, 32));
            }
            Self::Working => {
                pen.triangle([(18, 4), (82, 4), (50, 54)]);
                pen.triangle([(18, 96), (82, 96), (50, 46)]);
            }
            Self::Refer => pen.bars(&[(35, 4, 65, 96), (4, 35, 96, 65)]),
            Self::Urgent => pen.bars(&[
                (24, 14, 48, 86),
                (0, 38, 72, 62),
                (84, 4, 100, 68),
                (84, 80, 100, 96),
            ]),
            Self::Clear => {
                pen.stroke(Line::new(pen.at(10, 52), pen.at(43, 85)), 18);
                pen.stroke(Line::new(pen.at(36, 84), pen.at(90, 18)), 18);
            }
            Self::Retake => {
                pen.stroke(
                    Arc::from_circle(pen.circle(48, 54, 70), 25.0.deg(), 290.0.deg()),
                    16,
                );
                pen.triangle([(92, 4), (92, 48), (50, 44)]);
            }
            Self::Incomplete => {
                pen.stroke(pen.circle(50, 50, 84), 9);
                pen.fill(Sector::from_circle(
                    pen.circle(50, 50, 84),
                    90.0.deg(),
                    180.0.deg(),
                ));
            }
            Self::Question => {
                pen.stroke(
                    Arc::from_circle(pen.circle(50, 32, 48), 180.0.deg(), 270.0.deg()),
                    15,
                );
                pen.bars(&[(42, 49, 58, 72), (42, 82, 58, 98)]);
            }
            Self::Fault => {
                pen.triangle([(50, 2), (100, 94), (0, 94)]);
                pen.ink = ground;
                pen.bars(&[(45, 34, 55, 66), (45, 76, 55, 85)]);
            }
            Self::Menu => {
                pen.triangle([(50, 4), (86, 40), (14, 40)]);
                pen.triangle([(50, 96), (86, 60), (14, 60)]);
            }
            Self::Stick => {
                pen.triangle([(50, 8), (94, 60), (6, 60)]);
                pen.bars(&[(6, 74, 94, 92)]);
            }
            Self::Absent => pen.bars(&[(10, 42, 90, 58)]),
            Self::Unread => pen.stroke(pen.circle(50, 50, 80), 10),
        }
    }
}

/// Draws in hundredths of a square's side.
struct Pen<'a> {
    frame: &'a mut Frame,
    square: Rectangle,
    ink: Rgb888,
}

impl Pen<'_> {
    fn length(&self, hundredths: u32) -> u32 {
        ((self.square.size.width - 1) * hundredths + 50) / 100
    }

    fn at(&self, x: u32, y: u32) -> Point {
        self.square.top_left + Size::new(self.length(x), self.length(y))
    }

    fn circle(&self, x: u32, y: u32, diameter: u32) -> Circle {
        Circle::with_center(self.at(x, y), self.length(diameter) | 1)
    }

    fn fill(&mut self, shape: impl StyledDrawable<PrimitiveStyle<Rgb888>, Color = Rgb888>) {
        let Ok(_) = shape.draw_styled(&PrimitiveStyle::with_fill(self.ink), self.frame);
    }

    fn stroke(
        &mut self,
        shape: impl StyledDrawable<PrimitiveStyle<Rgb888>, Color = Rgb888>,
        width: u32,
    ) {
        let Ok(_) = shape.draw_styled(
            &PrimitiveStyle::with_stroke(self.ink, self.length(width).max(1)),
            self.frame,
        );
    }

    fn triangle(&mut self, corners: [(u32, u32); 3]) {
        self.fill(Triangle::from_slice(&corners.map(|(x, y)| self.at(x, y))));
    }

    fn bars(&mut self, bars: &[(u32, u32, u32, u32)]) {
        for &(left, top, right, bottom) in bars {
            self.fill(Rectangle::with_corners(
                self.at(left, top),
                self.at(right, bottom),
            ));
        }
    }
}

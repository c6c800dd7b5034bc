//! Every kind of screen at each panel size, against the pictures in the docs.
//!
//! After a deliberate change, run with `FOVEA_UPDATE_PICTURES=1` and look at `docs/images`.

use std::path::Path;
use std::time::Duration;

use fovea::explain::{Emphasis, Heatmap, paint};
use fovea::readout::display::{Language, Phrase, Screen, draw};
use fovea::readout::serial::Request;
use fovea::record::{Capture, Clues, Day, Digest, OpenReferral};
use fovea::station::{
    Arrival, CameraStatus, Care, Effect, Event, Fault, Now, Rules, Station, StickResult, StickTask,
    StickWarning,
};
use fovea_board::display::{Frame, Shape};
use image::{Rgb, RgbImage, imageops};
use serde_json::json;

use crate::photos::LEFT;

const GAP: u32 = 8;

/// Plays a short camp on the state machine and keeps the screens that it is told to.
struct Play {
    station: Station,
    clock_set: bool,
    /// What the next photograph says of whose it is.
    clues: Clues,
    screen: Option<Screen>,
    kept: Vec<Screen>,
}

impl Play {
    fn feed(&mut self, event: Event) -> &mut Self {
        let time = "2026-06-02T09:30+00:00[UTC]".parse().unwrap();
        let effects = self.station.handle(
            event,
            &Now {
                uptime: Duration::ZERO,
                time,
                clock_set: self.clock_set,
            },
        );
        if let Some(Effect::Draw(screen)) = effects.last() {
            self.screen = Some(screen.as_ref().clone());
        }
        self
    }

    fn send(&mut self, line: &str) -> &mut Self {
        let Ok(Request::Command(name, command)) = Request::parse(line.as_bytes()) else {
            panic!("{line}")
        };
        self.feed(Event::Serial(name, command))
    }

    /// `detail` is a defect for a retake, and otherwise a finding.
    fn shoot(&mut self, eye: &str, decision: &str, detail: &str) -> &mut Self {
        let (defect, findings) = match detail {
            "" => (None, None),
            _ if decision == "retake" => (Some(detail), None),
            _ => (
                None,
                Some(json!({ detail: { "probability": 1.0, "positive": true } })),
            ),
        };
        let urgency = (decision == "refer").then_some(if detail == "referable_dr" {
            "urgent"
        } else {
            "routine"
        });
        let screening = json!({
            "file": "", "decision": decision, "urgency": urgency, "reason": "", "eye": eye, "model": "", "ms": 0.0,
            "defect": defect, "findings": findings, "second_opinion": false,
        });
        let screening = serde_json::from_value(screening).unwrap();
        let capture = Capture {
            content: Digest::of(eye.as_bytes()),
            extension: None,
            screening,
            study: None,
            is_dicom: false,
            fingerprint: None,
            clues: self.clues.clone(),
        };
        self.feed(Event::Captured {
            capture: Box::new(capture),
            arrival: Some(Arrival::default()),
            twin: None,
        })
    }

    fn keep(&mut self) -> &mut Self {
        self.kept.extend(self.screen.clone());
        self
    }
}

fn rules() -> Rules {
    Rules {
        idle: Duration::from_secs(180),
        can_capture: false,
        has_second_opinion: true,
        seed: Digest::of(b""),
        care: Care {
            acuity_limit: "6/12".parse().ok(),
            ..Care::default()
        },
    }
}

fn screens() -> Vec<Screen> {
    let station = Station::resume(rules(), Day::default());
    let mut play = Play {
        station,
        clock_set: true,
        clues: Clues::default(),
        screen: None,
        kept: Vec::new(),
    };
    play.feed(Event::Tick)
        .keep()
        .send("NEXT")
        .keep()
        .feed(Event::Working(true))
        .keep();
    play.shoot("right", "no_referral", "")
        .keep()
        .shoot("left", "retake", "blurred")
        .keep()
        .shoot("left", "no_referral", "")
        .keep();
    play.shoot("right", "refer", "glaucoma")
        .keep()
        .send("SELECT")
        .send("DOWN")
        .send("DOWN")
        .keep()
        .send("UP")
        .send("SELECT")
        .keep();
    play.send("ID CAMP-0042")
        .shoot("right", "no_referral", "dr")
        .shoot("left", "refer", "referable_dr")
        .keep();
    play.send("ID 2026/NORTH-DISTRICT/CLINIC-12/000137")
        .send("ABSENT 4 right");
    (0..3).for_each(|_| _ = play.shoot("left", "retake", "too_dark"));
    play.keep().send("DOWN").keep();
    play.send("EXPORT")
        .keep()
        .feed(Event::Stick(
            StickTask::Export,
            StickResult::SafeToPull,
            None,
            true,
        ))
        .keep();
    for fault in [Fault::CardFull, Fault::CameraLost] {
        play.send("SHOW 1")
            .feed(Event::Fault(fault, true))
            .keep()
            .feed(Event::Fault(fault, false));
    }
    play.clock_set = false;
    play.feed(Event::Tick)
        .keep()
        .send("SELECT")
        .send("DOWN")
        .send("SELECT")
        .keep();
    play.send("SHOW 1")
        .feed(Event::Fault(Fault::CardLow, true))
        .keep()
        .send("SELECT")
        .send("DOWN")
        .send("DOWN")
        .keep();
    play.feed(Event::Fault(Fault::CardLow, false));
    play.clock_set = true;
    doubts(&mut play);
    at_the_chair(&mut play);
    play.kept
}

/// A forgotten NEXT, an eye taken twice, IDs that differ, damaged records and a dirty lens.
fn doubts(play: &mut Play) {
    let distinct = Clues {
        is_distinct: true,
        ..Clues::default()
    };
    play.send("NEXT").clues = distinct.clone();
    play.shoot("right", "no_referral", "");
    play.clues.retina.same = vec![play.station.day().last_photo];
    play.shoot("left", "no_referral", "").keep().clues = distinct;
    play.shoot("left", "no_referral", "")
        .shoot("right", "no_referral", "")
        .keep();
    play.send("SELECT")
        .keep()
        .send("DOWN")
        .send("SELECT")
        .send("SHOW 5")
        .keep();
    play.send("SELECT").send("DOWN").keep();
    play.send("ID B2").clues.id = Some("A1".into());
    play.shoot("left", "refer", "glaucoma")
        .shoot("left", "refer", "glaucoma")
        .keep();
    play.send("SHOW 3").send("SELECT");
    while play.screen.as_ref().unwrap().headline != Phrase::Merge {
        play.send("DOWN");
    }
    play.send("SELECT").send("DOWN").keep();
    play.send("EXPORT")
        .feed(Event::Stick(
            StickTask::Export,
            StickResult::SafeToPull,
            Some(StickWarning::Roster),
            false,
        ))
        .keep();
    let rebuilt = Day {
        was_rebuilt: true,
        ..Day::default()
    };
    play.station = Station::resume(rules(), rebuilt);
    play.feed(Event::Tick).keep();
    play.station = Station::resume(rules(), Day::default());
    let specks = vec![
        [-60, -35],
        [-48, -50],
        [10, -70],
        [55, 5],
        [30, 62],
        [42, 48],
        [-20, 20],
    ];
    play.feed(Event::Camera(CameraStatus::Dirty(specks)))
        .send("NEXT")
        .keep();
}

/// A patient's details, poor sight, a failed printer, and a referral that is still open.
fn at_the_chair(play: &mut Play) {
    (play.station, play.clues) = (Station::resume(rules(), Day::default()), Clues::default());
    play.send("ID CAMP-0043")
        .send("DETAILS 1 acuity_left=6/60")
        .keep();
    for press in ["SELECT", "DOWN", "SELECT", "UP", "UP", "SELECT"] {
        play.send(press);
    }
    play.keep()
        .send("REFER 1")
        .feed(Event::Fault(Fault::PrinterFailed, true))
        .keep();
    play.feed(Event::Fault(Fault::PrinterFailed, false));
    let referral = OpenReferral {
        date: "2026-01-05".parse().ok(),
        urgency: fovea::triage::Urgency::Urgent,
    };
    play.send("ID CAMP-0042")
        .feed(Event::LookedUp("CAMP-0042".into(), Some(referral)))
        .keep();
    play.shoot("right", "no_referral", "")
        .shoot("left", "no_referral", "")
        .keep();
}

fn check_sheet(name: &str, screens: &[Screen], shape: Shape, columns: u32) {
    let (width, height) = (shape.size.width + GAP, shape.size.height + GAP);
    let rows = (screens.len() as u32).div_ceil(columns);
    let mut sheet = RgbImage::from_pixel(columns * width + GAP, rows * height + GAP, Rgb([160; 3]));
    let (language, right) = (Language::english(), imageops::flip_horizontal(&*LEFT));
    let evidence = Heatmap::new((0..36).map(|cell| f32::from(cell == 22)).collect()).unwrap();
    for (screen, index) in screens.iter().zip(0..) {
        let mut frame = Frame::new(shape);
        let photograph = screen.photograph.map(|picture| {
            let is_left = picture.content == Digest::of(b"left");
            let photograph = if is_left { &*LEFT } else { &right };
            if picture.is_marked {
                paint(photograph, &[&evidence], Emphasis::Outlined)
            } else {
                photograph.clone()
            }
        });
        draw(&mut frame, screen, &language, photograph.as_ref());
        assert!(shape.has_colour || frame.image.iter().all(|&level| level == 0 || level == 255));
        imageops::replace(
            &mut sheet,
            &frame.image,
            (index % columns * width + GAP).into(),
            (index / columns * height + GAP).into(),
        );
    }
    check_picture(name, &sheet);
}

/// Compares a picture with that of this name in the docs.
pub fn check_picture(name: &str, sheet: &RgbImage) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("docs/images/{name}.png"));
    if std::env::var_os("FOVEA_UPDATE_PICTURES").is_some() {
        let file = std::fs::File::create(&path).unwrap();
        let tight = image::codecs::png::PngEncoder::new_with_quality(
            file,
            image::codecs::png::CompressionType::Best,
            Default::default(),
        );
        sheet.write_with_encoder(tight).unwrap();
    }
    let stored = image::open(&path).unwrap().into_rgb8();
    // The photograph's pixels may round differently on another processor.
    let is_same = stored.dimensions() == sheet.dimensions()
        && stored
            .iter()
            .zip(sheet.iter())
            .all(|(one, other)| one.abs_diff(*other) <= 8);
    assert!(
        is_same,
        "{name} is no longer drawn as in {}",
        path.display()
    );
}

#[test]
fn every_screen_is_as_the_docs_show_it() {
    let screens = screens();
    for shape in [
        Shape::OLED,
        Shape::colour(240, 240),
        Shape::colour(320, 240),
        Shape::colour(240, 320),
        Shape::colour(480, 320),
    ] {
        check_sheet(
            &format!("screens-{}x{}", shape.size.width, shape.size.height),
            &screens,
            shape,
            5,
        );
    }
    let lens = (screens.iter())
        .position(|screen| screen.headline == Phrase::CleanLens)
        .unwrap();
    for (name, picked) in [
        ("guide-steps", &[1, 3, 4, 6, lens][..]),
        ("guide-results", &[5, 8, 9, 10]),
    ] {
        check_sheet(
            name,
            &Vec::from_iter(picked.iter().map(|&index| screens[index].clone())),
            Shape::colour(240, 240),
            picked.len() as u32,
        );
    }
}

#[test]
fn a_bitmap_phrase_is_drawn_in_the_place_of_its_text() {
    let folder = tempfile::tempdir().unwrap();
    image::GrayImage::new(40, 10)
        .save(folder.path().join("bar.png"))
        .unwrap();
    let english = include_str!("../../src/fovea/readout/display/english.toml");
    let file = folder.path().join("language.toml");
    std::fs::write(
        &file,
        english.replace("\"WORKING\"", "{ text = \"يعمل\", bitmap = \"bar.png\" }"),
    )
    .unwrap();
    let mut frame = Frame::new(Shape::OLED);
    draw(
        &mut frame,
        &screens()[2],
        &Language::open(&file).unwrap(),
        None,
    );
    assert_eq!(frame.captions, ["يعمل"]);
    assert!((40..120).all(|x| frame.image.get_pixel(x, 25)[0] == 255));
}

#[test]
fn every_screen_keeps_its_words_on_a_panel_of_an_odd_size() {
    let (language, thumbnail) = (
        Language::english(),
        fovea::preprocess::resize(&LEFT, 64, 64),
    );
    let words = |screen: &Screen, shape| {
        let mut frame = Frame::new(shape);
        draw(&mut frame, screen, &language, Some(&thumbnail));
        frame.captions
    };
    for screen in screens() {
        for (width, height) in [
            (96, 32),
            (128, 128),
            (128, 160),
            (135, 240),
            (240, 135),
            (160, 80),
            (640, 160),
        ] {
            assert_eq!(
                words(&screen, Shape::colour(width, height)),
                words(&screen, Shape::OLED)
            );
        }
    }
}

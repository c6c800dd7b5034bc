//! Measures the station with few records and with many: `cargo bench --bench station`.
//!
//! Any arguments are photographs to time in place of the sample.

#![allow(dead_code, reason = "the tests use the rest of the harness")]

mod harness;
mod pack;
mod photos;
mod wire;

use std::fs;
use std::time::{Duration, Instant};

use fovea::Screening;
use fovea::record::{Capture, Change, Digest, Setup, Stamp, Store};
use harness::Camp;

const PHOTOS_A_VISIT: u32 = 4;
const PHOTOS_A_DAY: u32 = 800;
const STARTS: usize = 9;
const SHOTS: usize = 30;
const IDLE: Duration = Duration::from_secs(20);

fn main() {
    let files = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with("--"));
    let mut jpegs: Vec<_> = files.map(|file| fs::read(file).unwrap()).collect();
    if jpegs.is_empty() {
        jpegs.push(photos::SAMPLE.into());
    }
    let screener = fovea::Screener::new(fovea::model::Pack::embedded().unwrap()).unwrap();
    let screening = screener
        .screen("a.jpg".as_ref(), photos::SAMPLE, fovea::Opinion::WhenUnsure)
        .screening;
    for stored in [100, 10_000, 100_000] {
        println!("{stored} stored captures");
        let mut camp = Camp::new("");
        camp.arguments.clear();
        fill(&camp, stored, &screening);
        if stored != 10_000 {
            measure_station(&mut camp, &jpegs);
        }
        for format in ["csv", "jsonl", "html", "fhir", "dhis2"] {
            let started = Instant::now();
            camp.succeeds(&["export", "--format", format, "--out", "/dev/null"]);
            println!(
                "  export {format}: {:.0} ms",
                milliseconds(started.elapsed())
            );
        }
    }
}

/// Days of a usual camp, all closed but for the last 100 captures.
fn fill(camp: &Camp, captures: u32, screening: &Screening) {
    let mut store = Store::create(&camp.path("data"))
        .unwrap()
        .for_notes()
        .unwrap();
    let stamp = Stamp::new(&jiff::ZonedDateTime::now(), true);
    let setup = Setup {
        thresholds: "{}".into(),
        ..Setup::default()
    };
    let mut changes = Vec::new();
    for photo in 1..=captures {
        let (visit, content) = (
            photo.div_ceil(PHOTOS_A_VISIT),
            Digest::of(&photo.to_le_bytes()),
        );
        if photo % PHOTOS_A_VISIT == 1 {
            changes.push(Change::OpenVisit {
                visit,
                patient: Some(format!("S{visit}")),
                study: None,
            });
        }
        let (screening, likeness) = (screening.clone(), Some(vec![0; 576]));
        let capture = Capture {
            content,
            extension: Some("jpg"),
            screening,
            study: None,
            is_dicom: false,
            likeness,
        };
        changes.push(Change::AddPhoto {
            photo,
            visit: Some(visit),
            capture: Box::new(capture),
        });
        store.note_file(content, content).unwrap();
        if (captures - photo) % PHOTOS_A_DAY == 100 {
            changes.push(Change::CloseDay);
            store
                .apply(&std::mem::take(&mut changes), &stamp, &setup)
                .unwrap();
        }
    }
    store.apply(&changes, &stamp, &setup).unwrap();
}

fn measure_station(camp: &mut Camp, jpegs: &[Vec<u8>]) {
    let starts = (0..STARTS).map(|_| {
        camp.kill();
        let started = Instant::now();
        camp.power_on();
        camp.wire.expect("HELLO");
        camp.wire.expect("STATUS");
        milliseconds(started.elapsed())
    });
    summarise("start-up", starts.collect());

    let waits: Vec<_> = (0..SHOTS)
        .map(|shot| {
            std::thread::sleep(Duration::from_millis(150));
            camp.shoot(
                &format!("B{shot}_Retina_OD_1.jpg"),
                &photos::unique(&jpegs[shot % jpegs.len()]),
            );
            let closed = Instant::now();
            let visit = &camp.wire.expect("RESULT").fields["visit"];
            camp.shows(&[&format!("#{visit} B{shot}")]);
            milliseconds(closed.elapsed())
        })
        .collect();
    let export = camp.succeeds(&["export", "--format", "jsonl", "--day", "last"]);
    let screened = export
        .lines()
        .rev()
        .map(|line| serde_json::from_str::<Screening>(line).unwrap().ms);
    summarise(
        "file closed to result shown, less screening",
        waits
            .iter()
            .rev()
            .zip(screened)
            .map(|(wait, ms)| wait - ms)
            .collect(),
    );

    let process = format!("/proc/{}", camp.station.as_ref().unwrap().id());
    let busy = || -> Duration {
        let threads = fs::read_dir(format!("{process}/task"))
            .unwrap()
            .map(|thread| thread.unwrap().path().join("schedstat"));
        threads
            .map(|stats| {
                Duration::from_nanos(
                    fs::read_to_string(stats)
                        .unwrap()
                        .split(' ')
                        .next()
                        .unwrap()
                        .parse()
                        .unwrap(),
                )
            })
            .sum()
    };
    std::thread::sleep(Duration::from_secs(1));
    let before = busy();
    std::thread::sleep(IDLE);
    println!(
        "  idle: {:.3}% of a core",
        100.0 * (busy() - before).div_duration_f64(IDLE)
    );
    let status = fs::read_to_string(format!("{process}/status")).unwrap();
    println!(
        "  peak memory: {}",
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap()
            .trim()
    );
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn summarise(what: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    println!(
        "  {what}: median {:.0} ms, worst {:.0} ms",
        times[times.len() / 2],
        times[times.len() - 1]
    );
}

//! The patient's slip, from a receipt printer and in an export.

use fovea::readout::display::{Language, draw_slip};
use fovea::record::{Deadlines, Slip, Store, Visit};
use fovea::station::Config;
use fovea::triage::Urgency;
use image::{GrayImage, Luma, imageops};

use crate::harness::{Camp, write};
use crate::photos::{left, right};
use crate::receipt::Receipts;

const ENGLISH: &str = include_str!("../../src/fovea/readout/display/english.toml");
const HOSPITAL: &str = "[referral]\nhospital = 'District Eye Hospital, Room 4'\n\
    clinic_days = 'Monday and Thursday, 8 to 12'\nurgent_days = 7";
const A_WEEK: Deadlines = Deadlines {
    urgent_days: 7,
    routine_days: 90,
};

fn printing(settings: &str) -> (Camp, Receipts) {
    let mut camp = Camp::new(&format!("clock = 'ask'\nprinter.device = 'lp'\n{settings}"));
    let printer = Receipts::plug(&camp.path("lp"));
    camp.start();
    (camp, printer)
}

fn language(camp: &Camp) -> Language {
    let config = Config::load(Some(&camp.path("fovea.toml"))).unwrap();
    config.language().unwrap()
}

/// Checks that the paper has the visit's slip on it, and gives the words that were drawn.
#[track_caller]
fn read(camp: &Camp, paper: &GrayImage, visit: u32, is_replacement: bool) -> String {
    let visit = Store::open(&camp.path("data"))
        .unwrap()
        .visit(visit)
        .unwrap()
        .visit;
    let slip = Slip {
        is_replacement,
        ..Slip::of(&visit, A_WEEK).unwrap()
    };
    let frame = draw_slip(&slip, &language(camp), paper.width());
    let drawn = imageops::grayscale(&frame.image);
    assert_eq!(paper.dimensions(), drawn.dimensions());
    // The printer's driver adds a dot wherever a picture would spell a command.
    let differing = paper
        .iter()
        .zip(drawn.iter())
        .filter(|(one, other)| one != other);
    assert!(differing.count() < 20);
    frame
        .captions
        .join("|")
        .replace(&visit.code().to_string(), "CODE")
}

#[test]
fn a_final_result_is_printed_and_again_when_it_changes_or_is_asked_for() {
    let (mut camp, printer) = printing(HOSPITAL);
    camp.wire.ask("TIME 2027-01-28T09:30:00");
    camp.wire.ask("ID CAMP-0042");
    camp.take("1.jpg", &right(), "RESULT");
    camp.wire.send("PRINT 1");
    camp.wire.expect("ERROR why=not_final");
    camp.take("2.jpg", &left(), "RESULT");
    camp.wire.expect("SLIP visit=1 state=printed attend_by=-");
    let cleared = read(&camp, &printer.pieces(1)[0], 1, false);
    assert!(
        cleared.contains("NO REFERRAL") && !cleared.contains("Hospital"),
        "{cleared}"
    );

    camp.wire.ask("REFER 1 URGENT");
    camp.wire
        .expect("SLIP visit=1 state=printed attend_by=2027-02-04");
    assert_eq!(
        read(&camp, &printer.pieces(2)[1], 1, true),
        "Eye screening|28 Jan 2027|#1 CAMP-0042|Your code|CODE|This replaces your earlier slip.|\
         REFER URGENTLY|See an eye doctor as soon as possible.|Go to|District Eye Hospital, Room 4|\
         Clinic days|Monday and Thursday, 8 to 12|Attend by|4 Feb 2027|Take this slip with you.|\
         This is a screening, not a diagnosis."
    );
    camp.choose(&["Print the slip"]);
    let pieces = printer.pieces(3);
    assert!(pieces[1] == pieces[2]);
}

#[test]
fn a_printer_that_is_missing_empty_or_jammed_is_reported_and_holds_nothing_up() {
    let mut camp = Camp::running(&format!(
        "printer = {{ device = 'lp', dots = 832 }}\n{HOSPITAL}"
    ));
    camp.wire.ask("ID A");
    camp.wire.ask("REFER 1");
    camp.wire.expect("SLIP visit=1 state=failed");
    camp.wire.expect("FAULT fault=printer_failed");
    assert!(
        camp.shows(&["REFER", "PRINTER FAILED"])
            .contains("Attend by")
    );

    let printer = Receipts::plug(&camp.path("lp"));
    printer.with(|state| state.is_out_of_paper = true);
    camp.wire.ask("PRINT 1");
    camp.wire.expect("SLIP visit=1 state=failed");
    printer.pieces(0);

    printer.with(|state| (state.is_out_of_paper, state.is_jammed) = (false, true));
    camp.wire.ask("PRINT 1");
    let heard = camp.wire.heard.len();
    camp.wire.ask("ID B");
    camp.wire.ask("REFER 2 URGENT");
    assert!(camp.wire.heard[heard..].iter().all(|line| !line.is("SLIP")));
    camp.wire.expect("SLIP visit=1 state=failed");
    camp.wire.expect("SLIP visit=2 state=failed");

    // What was broken off is cut away from the next patient's slip.
    printer.with(|state| state.is_jammed = false);
    camp.wire.ask("PRINT 2");
    camp.wire.expect("CLEARED fault=printer_failed");
    assert!(read(&camp, &printer.pieces(2)[1], 2, false).contains("#2 B"));
}

#[test]
fn a_slip_is_in_the_patients_language_and_script_and_counts_days_with_no_clock() {
    let mut camp = Camp::new(
        "clock = 'ask'\nlanguage = 'words.toml'\nprinter.device = 'lp'\n\
         referral = { urgent_days = 7, hospital = { text = 'अस्पताल', bitmap = 'bar.png' } }",
    );
    GrayImage::new(300, 60).save(camp.path("bar.png")).unwrap();
    let words = ENGLISH
        .replace("\"Attend within\"", "\"Allez-y d'ici à\"")
        .replace("\"days\"", "{ text = \"दिन\", bitmap = \"bar.png\" }");
    write(&camp.path("words.toml"), words.as_bytes());
    let printer = Receipts::plug(&camp.path("lp"));
    camp.start();
    camp.wire.ask("NEXT");
    camp.wire.ask("REFER 1 URGENT");
    let paper = printer.pieces(1).remove(0);
    let words = read(&camp, &paper, 1, false);
    assert!(
        words.contains("Go to|अस्पताल|Allez-y d'ici à|7 दिन|"),
        "{words}"
    );
    let is_bar =
        |y: &u32| (0..384).all(|x| (paper[(x, *y)] == Luma([0])) == (42..342).contains(&x));
    assert_eq!((0..paper.height()).filter(is_bar).count(), 60);

    let camp = Camp::new("printer.device = 'lp'\nreferral.hospital = 'अस्पताल'");
    camp.fails(&["run"], "`hospital` has 'अ'");
}

#[test]
fn a_language_file_of_the_first_release_still_gives_its_results() {
    let camp = Camp::new("language = 'words.toml'");
    let released = include_str!("data/language-0.1.toml").replace("\"REFER\"", "\"ADRESSER\"");
    write(&camp.path("words.toml"), released.as_bytes());
    let visit = Visit {
        refer_anyway: Some(Urgency::Routine),
        ..Visit::default()
    };
    let words = draw_slip(&Slip::of(&visit, A_WEEK).unwrap(), &language(&camp), 384).captions;
    assert!(words.join("|").contains("ADRESSER|See an eye doctor."));
}

/// After a deliberate change, run with `FOVEA_UPDATE_PICTURES=1` and look at the picture.
#[test]
fn slips_are_as_the_docs_show_them() {
    let (camp, date) = (Camp::new(HOSPITAL), "2027-01-05".parse().ok());
    let visit = |number: u32, id: &str, urgency, date| Visit {
        number,
        id: uuid::Uuid::from_u128(u128::MAX / 997 * u128::from(number + 300)),
        patient: Some(id.into()),
        date,
        refer_anyway: Some(urgency),
        ..Visit::default()
    };
    let slip = |visit| Slip::of(&visit, Deadlines::default()).unwrap();
    let slips = [
        slip(visit(7, "CAMP-0042", Urgency::Urgent, date)),
        slip(visit(
            8,
            "2026/NORTH-DISTRICT/CLINIC-12/000137",
            Urgency::Routine,
            None,
        )),
        Slip {
            referral: None,
            is_replacement: true,
            ..slip(visit(39, "CAMP-0044", Urgency::Routine, date))
        },
    ];
    let frames = slips.map(|slip| draw_slip(&slip, &language(&camp), 384).image);
    let height = frames.iter().map(|frame| frame.height()).max().unwrap();
    let mut sheet = image::RgbImage::from_pixel(3 * 400 + 16, height + 32, image::Rgb([160; 3]));
    for (frame, column) in frames.iter().zip(0..) {
        imageops::replace(&mut sheet, frame, 16 + 400 * column, 16);
    }
    crate::screens::check_picture("slips", &sheet);
}

#[test]
fn an_export_has_the_printed_slips_of_the_referred_with_patients_text_as_text() {
    let (mut camp, printer) = printing(&format!("roster = 'roster.csv'\n{HOSPITAL}"));
    write(
        &camp.path("roster.csv"),
        b"id,name,village\n<i>B,Test <b>Two,North\n",
    );
    for command in [
        "TIME 2027-01-28T09:30:00",
        "ID A",
        "REFER 1",
        "ID <i>B",
        "REFER 2 URGENT",
        "ID C",
    ] {
        camp.wire.ask(command);
    }
    camp.take("1.jpg", &right(), "RESULT");
    camp.take("2.jpg", &left(), "RESULT");
    camp.wire.ask("ID D");
    camp.wire.ask("DETAILS 4 acuity_left=CF");

    let page = camp.export("slips");
    assert!(page.contains("not final: 1") && !page.contains("<i>") && !page.contains("<b>"));
    let words_of = |section: &str| {
        let texts = section
            .split('<')
            .filter_map(|tag| Some(tag.split_once('>')?.1.trim()));
        let texts = Vec::from_iter(texts.filter(|text| !text.is_empty()));
        texts.join("|").replace("&lt;", "<").replace("&gt;", ">")
    };
    let slips = Vec::from_iter(page.split("<section").skip(1).map(words_of));
    let (paper, codes) = (printer.pieces(3), camp.rows(&["code"]));
    let printed =
        |at: usize| read(&camp, &paper[at], at as u32 + 1, false).replace("CODE", &codes[at]);
    assert_eq!(
        slips,
        [format!("Test <b>Two|North|{}", printed(1)), printed(0)]
    );
    assert!(camp.export("html").contains("District Eye Hospital"));

    camp.wire.ask("CLOSE");
    assert_eq!(camp.export("slips").matches("<section").count(), 3);
}

//! The call list, and reading it back.

use fovea_records::{Author, Change, Correction, Store};
use fovea_screening::triage::Urgency;

use crate::desk::Desk;

#[test]
fn copies_of_a_sheet_are_merged_and_an_old_one_undoes_nothing() {
    let desk = Desk::new();
    let calls = desk.calls("");
    let row = &calls[0];
    desk.save(
        "early.csv",
        row,
        &[
            ("Contacted", "Y"),
            ("Attended", "no"),
            ("Why not", "no bus"),
        ],
    );
    desk.save(
        "late.csv",
        row,
        &[("Attended", "15/02/2027"), ("Treatment", "laser")],
    );
    for sheet in ["late.csv", "early.csv", "late.csv"] {
        desk.succeeds(&format!("follow-up --data office {sheet}"));
    }
    assert_eq!(desk.calls("").len(), calls.len() - 1);
    let closed = desk.calls(" --all").pop().unwrap();
    let cells = ["Code", "Contacted", "Attended", "Status"].map(|column| &*closed[column]);
    assert_eq!(cells, [&row["Code"], "yes", "2027-02-15", "treated"]);

    desk.save("wrong.csv", &closed, &[("Attended", "-")]);
    for sheet in ["wrong.csv", "late.csv"] {
        desk.succeeds(&format!("import --data office {sheet}"));
    }
    assert_eq!(desk.calls("").len(), calls.len());
}

#[test]
fn a_sheet_with_a_bad_row_is_not_taken() {
    let desk = Desk::new();
    let calls = desk.calls("");
    for (edit, cause) in [
        (
            ("Attended", "soon"),
            "row 3: Attended: \"soon\" is not yes, no or a date",
        ),
        (("Attended", "2027-03-01"), "is not between the screening"),
        (("Code", &*calls[1]["Code"]), "sorted without the rest"),
        (("ID", &*calls[1]["ID"]), "sorted without the rest"),
        (("Key (do not change)", "x"), "its key is missing"),
    ] {
        desk.save("edited.csv", &calls[0], &[("Diagnosis", "glaucoma"), edit]);
        desk.fails("import --data office edited.csv", cause);
    }
    assert_eq!(desk.calls(""), calls);
    desk.fails(
        "follow-up --data office --out calls.csv",
        "may hold entries",
    );
}

#[test]
fn yearly_checks_come_due() {
    let desk = Desk::new();
    let yearly = |today| {
        let calls = desk.calls(&format!(" --today {today}"));
        (
            calls
                .iter()
                .filter(|row| row["Call about"] == "yearly check")
                .count(),
            calls.len(),
        )
    };
    assert_eq!(yearly("2027-11-30").0, 0);
    let (due, calls) = yearly("2028-01-05");
    // Two of the sixty visits were second ones.
    assert!(due > 20 && calls == 58, "{due} of {calls}");
}

#[test]
fn a_mistake_is_undone_in_the_file_that_made_it() {
    let desk = Desk::new();
    let calls = desk.calls("");
    for attended in ["15 Feb", "-"] {
        desk.save(
            "own.csv",
            &calls[0],
            &[("Attended", attended), ("Contacted", "no answer")],
        );
        desk.succeeds("import --data office own.csv");
        assert_eq!(
            desk.calls("")[0]["Code"] == calls[0]["Code"],
            attended == "-"
        );
    }
}

#[test]
fn a_treatment_that_is_still_to_come_is_not_counted() {
    let desk = Desk::new();
    let calls = desk.calls("");
    for (row, treatment) in
        calls
            .iter()
            .zip(["Laser, both eyes", "waiting for laser", "not yet", "none"])
    {
        desk.save(
            "own.csv",
            row,
            &[("Attended", "yes"), ("Treatment", treatment)],
        );
        desk.succeeds("import --data office own.csv");
    }
    assert_eq!(desk.figures()["follow_up"]["treated"], 1);
    assert_eq!(
        desk.calls("")
            .iter()
            .filter(|row| row["Status"] == "attended")
            .count(),
        2
    );
}

#[test]
fn a_referral_with_a_wrong_clock_is_not_closed_by_an_earlier_attendance() {
    let desk = Desk::new();
    let attended = &desk.calls("")[0];
    desk.save(
        "own.csv",
        attended,
        &[("Attended", "2027-02-10"), ("Treatment", "none")],
    );
    desk.succeeds("import --data office own.csv");
    let patient = Some(attended["ID"].clone());
    let changes = [
        Change::OpenVisit {
            visit: 31,
            id: uuid::Uuid::from_u128(31),
            patient,
            study: None,
        },
        Change::Correct(
            Correction::ReferAnyway(31, Some(Urgency::Urgent)),
            Author::Worker,
        ),
    ];
    desk.apply("2972-02-15", &changes);
    assert!(
        desk.succeeds("import --data office demo/demo-stations")
            .contains("whose date is a guess")
    );
    let call = desk
        .calls("")
        .into_iter()
        .find(|row| row["ID"] == attended["ID"])
        .unwrap();
    assert_eq!(
        [&*call["Screened"], &call["Due"]],
        ["about 2027-01-29", "2027-02-28"]
    );
}

#[test]
fn a_referred_photograph_with_no_patient_is_on_the_call_list() {
    let desk = Desk::new();
    let store = Store::open(&desk.path("demo/demo-stations/demo-1")).unwrap();
    let mut photos = (1..).map(|number| store.capture(number).unwrap().photo);
    let photo = photos
        .find(|photo| photo.answer.referral().is_some())
        .unwrap()
        .number;
    desk.correct(Change::Correct(
        Correction::Move(photo, None),
        Author::Worker,
    ));
    desk.succeeds("import --data office demo/demo-stations");
    let name = format!("PATIENT NOT KNOWN: photograph {photo} at 10:00:00");
    assert!(desk.calls("").iter().any(|row| row["Name"] == name));
    assert_eq!(desk.figures()["visits"], 60);
}

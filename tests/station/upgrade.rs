//! Records that earlier releases wrote open whole.

use std::fs;
use std::path::Path;

use fovea::Eye;
use fovea::record::{
    Author, Change, DayFilter, Description, Detail, Details, Setup, Stamp, Store, StoreError, Visit,
};

fn visits(store: &Store) -> Vec<Visit> {
    let mut visits = Vec::new();
    let take = |record: fovea::record::VisitRecord| {
        visits.push(record.visit);
        Ok::<_, StoreError>(())
    };
    store.each_visit(DayFilter::default(), take).unwrap();
    visits
}

/// Opens them as a station does, adds details, and then loses the database.
fn upgraded(folder: &Path, sql: &str) -> Vec<Visit> {
    let database = rusqlite::Connection::open(folder.join("records.db")).unwrap();
    database.execute_batch(sql).unwrap();
    drop(database);
    assert!(Store::open(folder).unwrap().verify().unwrap());
    let mut store = Store::create(folder).unwrap();
    assert!(!store.open_day().unwrap().was_rebuilt);
    let old = visits(&store);
    assert!(old.iter().all(|visit| visit.details.is_empty()));

    let mut description = Description {
        details: Details {
            acuity_left: "6/60".parse().ok(),
            ..Details::default()
        },
        poor_acuity: [Eye::Left].into(),
        from_roster: [Detail::AcuityLeft].into(),
    };
    let now = Stamp::new(&jiff::ZonedDateTime::now(), true);
    for (age, is_first) in [(61, true), (16, false)] {
        description.details.age = Some(age);
        let change = Change::Describe(1, description.clone(), Author::Worker);
        store.apply(&[change], &now, &Setup::default()).unwrap();
        let corrections = store.visit(1).unwrap().corrections;
        let last = corrections.iter().rfind(|last| last.field == "age");
        assert_eq!(last.unwrap().is_first_value(), is_first);
    }
    assert!(store.verify().unwrap());
    let new = visits(&store);
    assert_eq!((new[0].description(), &new[1..]), (description, &old[1..]));

    drop(store);
    fs::remove_file(folder.join("records.db")).unwrap();
    assert_eq!(visits(&Store::create(folder).unwrap()), new);
    old
}

#[test]
fn schema_1_takes_details() {
    let folder = tempfile::tempdir().unwrap();
    let visits = upgraded(folder.path(), include_str!("data/schema-1.sql"));
    assert_eq!(visits.len(), 6);
}

#[test]
fn schema_2_takes_details_and_still_agrees_with_its_journal() {
    let folder = tempfile::tempdir().unwrap();
    let (file, journal) = (
        folder.path().join("journal"),
        include_str!("data/schema-2.journal"),
    );
    fs::write(&file, journal).unwrap();
    let visits = upgraded(folder.path(), include_str!("data/schema-2.sql"));
    let results = (visits.iter()).map(|visit| (visit.outcome().word(), visit.photos.len()));
    assert_eq!(Vec::from_iter(results), [("refer", 1), ("incomplete", 0)]);
}

#[test]
fn a_schema_2_journal_is_enough_to_rebuild_from() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("journal"),
        include_str!("data/schema-2.journal"),
    )
    .unwrap();
    let visits = visits(&Store::create(folder.path()).unwrap());
    let labels = Vec::from_iter(visits.iter().map(Visit::label));
    assert_eq!(labels, ["#1 OLD-1", "#2 OLD-2"]);
}

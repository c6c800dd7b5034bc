//! The data set that the office makes of a doctor's grades, through the real commands.

use std::fmt::Write;

use fovea_lab_core::labels::{self, SampledAs, Split};
use fovea_screening::model::Pack;
use fovea_screening::triage::Score;
use fovea_screening::{Opinion, Screener};
use image::Rgb;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::clinic::{self, BLUE, GREEN, share, values};
use crate::own_data::{assert_refused, folder};
use crate::{lab, repository, run};

const COLUMNS: &str = "file,source,patient,visit,eye,quality,dr_grade,referable_dr,glaucoma,cataract,amd,other,normal,age,sex,sampled_as,weight";

/// A visit's station, its spot, whether it has `amd`, and what it was sampled as.
type Visit = (&'static str, Option<Rgb<u8>>, bool, &'static str);

const HIT: Visit = ("north", Some(BLUE), true, "referred");
const MISS: Visit = ("north", Some(GREEN), true, "cleared");
const HEALTHY: Visit = ("north", None, false, "cleared");
const FALSE_ALARM: Visit = ("north", Some(BLUE), false, "referred");

/// A data set beside a pack that refers a blue spot. The first visit is a woman's.
fn office(visits: &[Visit]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut table = format!("{COLUMNS}\n");
    for (at, &(station, spot, has_amd, sampled_as)) in visits.iter().enumerate() {
        let file = format!("photographs/{at}.jpg");
        clinic::save(&folder.path().join(&file), &clinic::eye(at, spot));
        let [amd, normal] = [has_amd, !has_amd].map(u8::from);
        let sex = if at == 0 { "female" } else { "" };
        let weight = if sampled_as == "cleared" { 10 } else { 1 };
        let grades = format!("usable,0,0,0,0,{amd},0,{normal}");
        let row = format!("{file},{station},p{at},v{at},,{grades},,{sex},{sampled_as},{weight}");
        writeln!(table, "{row}").unwrap();
    }
    std::fs::write(folder.path().join("labels.csv"), table).unwrap();
    std::fs::write(folder.path().join("a.fovea"), clinic::pack(0.0)).unwrap();
    folder
}

#[test]
fn evaluate_weights_its_figures_and_withholds_those_of_the_referred_alone() {
    let south = ("south", HIT.1, HIT.2, HIT.3);
    let folder = office(&[HIT, HIT, MISS, HEALTHY, FALSE_ALARM, south]);
    let (report, _) = run(folder.path(), "evaluate a.fovea --data . --html a.html", 0);
    let (north, south) = (&report["sources"][0], &report["sources"][1]);
    let (people, amd) = (&north["people"], &north["findings"]["amd"]);
    assert_eq!(report["weighted"], true);
    for (figure, truth) in [
        ("sick_referred", 2.0 / 12.0),
        ("healthy_cleared", 10.0 / 11.0),
    ] {
        let value = people[figure]["value"].as_f64().unwrap();
        assert!((value - truth).abs() < 1e-9, "{people}");
    }
    assert_eq!(people["sick_referred"]["count"], 3);
    assert_eq!(amd["present"]["ruled_out"], 1);
    for group in [south, &report["subgroups"][0]] {
        assert!(group["withheld"].is_string() && group["people"]["sick_referred"].is_null());
    }

    let page = std::fs::read_to_string(folder.path().join("a.html")).unwrap();
    let mut command = lab();
    let command = command.current_dir(&folder);
    let text = command
        .args(["evaluate", "a.fovea", "--data", "."])
        .unwrap();
    for report in [page, String::from_utf8(text.stdout).unwrap()] {
        for words in [
            "Figures are weighted",
            "AUROC is given for south unsplit: no cleared visit is graded",
            "AUROC is given for north unsplit, female: no cleared",
            "16.7 (1–98) of 3",
        ] {
            assert!(report.contains(words), "{words}: {report}");
        }
    }

    let (_, errors) = run(folder.path(), "adapt a.fovea --data . --out b.fovea", 1);
    assert!(
        errors.contains("for south: no cleared") && errors.contains("--source"),
        "{errors}"
    );
}

#[test]
fn referred_patients_alone_give_no_sensitivity() {
    let folder = office(&[HIT, HIT, HIT, FALSE_ALARM]);
    let refused = |line: &str| {
        let (report, errors) = run(folder.path(), &format!("{line} --data ."), 1);
        assert!(
            errors.contains("referred patients alone") && errors.contains("Have the doctor grade"),
            "{line}: {errors}"
        );
        report
    };
    let report = refused("evaluate a.fovea");
    let source = &report["sources"][0];
    let figures = source["findings"]["amd"].as_object().unwrap();
    let given = figures
        .iter()
        .filter(|figure| figure.1.get("value").is_some());
    let given = Vec::from_iter(given.map(|(name, figure)| json!([name, figure["value"]])));
    assert_eq!(given, [json!(["precision", 0.75])]);
    assert!(source["people"]["sick_referred"].is_null());
    assert!(source["people"]["healthy_cleared"].is_null());
    let mut decisions = source["decisions"].as_array().unwrap().iter();
    assert!(decisions.all(|row| row[1].is_null()));

    let group = &refused("compare a.fovea a.fovea")["groups"][0];
    assert!(group["shares"] == json!([]) && group["auroc"] == json!([]));
    refused("compare a.fovea --folds 2");
    refused("adapt a.fovea --out b.fovea");
    assert!(!folder.path().join("b.fovea").exists());
}

#[test]
fn adapt_needs_cleared_visits_both_to_fit_to_and_to_hold_out() {
    let folder = office(&[HIT, HIT, HIT, FALSE_ALARM, HEALTHY]);
    let line = "adapt a.fovea --data . --out b.fovea --hold-out";
    for (share, part) in [(0.2, "the held-out patients"), (0.8, "who are fitted to")] {
        let (_, errors) = run(folder.path(), &format!("{line} {share}"), 1);
        assert!(errors.contains(&format!("{part}: no cleared")), "{errors}");
    }
}

/// Adapts to six times these visits, with their weights and then without. Gives each report, and
/// each new pack's score for `amd` in the last visit.
fn adapted(dozen: &[&[Visit]]) -> [(Value, Score); 2] {
    let folder = office(&dozen.concat().repeat(6));
    let table = std::fs::read_to_string(folder.path().join("labels.csv")).unwrap();
    let plain = table.replace("sampled_as", "note");
    std::fs::write(folder.path().join("plain.csv"), plain).unwrap();
    [".", "plain.csv"].map(|data| {
        let line = format!("adapt a.fovea --data {data} --out b.fovea");
        let (report, _) = run(folder.path(), &line, 0);
        let screener = Screener::new(Pack::open(&folder.path().join("b.fovea")).unwrap()).unwrap();
        let last = folder.path().join("photographs/71.jpg");
        let screened = screener.screen_file(&last, Opinion::WhenUnsure);
        (report, screened.prediction.unwrap().scores["amd"])
    })
}

#[test]
fn adapt_learns_from_a_miss_as_from_the_visits_that_it_stands_for() {
    // Referring green spots would cost 2 of 7 graded healthy visits, but 2 of the programme's 52.
    let harmless = ("north", Some(GREEN), false, "incomplete");
    let [(report, weighted), (_, plain)] =
        adapted(&[&[HIT; 4], &[HEALTHY; 5], &[harmless; 2], &[MISS]]);
    let held_out = |measure| values(share(&report["held_out"], "amd", measure));
    let [before, after] = held_out("sensitivity");
    assert!(before < 0.4 && after == 1.0, "{report}");
    assert!(held_out("specificity")[1] > 0.9, "{report}");
    assert!(
        weighted.positive && !plain.positive,
        "{weighted:?} {plain:?}"
    );
}

#[test]
fn adapt_calibrates_to_the_programme_and_not_to_the_sample() {
    // An eye with no spot is sick in 2 of 8 graded visits, but in 20 of the programme's 35.
    let (harmless, hidden) = (
        ("north", None, false, "incomplete"),
        ("north", None, true, "cleared"),
    );
    let [(_, weighted), (_, plain)] =
        adapted(&[&[HIT; 4], &[harmless; 5], &[hidden; 2], &[HEALTHY]]);
    for (score, truth) in [(weighted, 20.0 / 35.0), (plain, 2.0 / 8.0)] {
        assert!((score.probability - truth).abs() < 0.1, "{score:?} {truth}");
    }
}

#[test]
fn training_refuses_weights_that_it_would_ignore() {
    let folder = office(&[HIT, HEALTHY]);
    let recipe = repository("models/recipes/screening.toml");
    let mut command = lab();
    let run = command
        .arg("train")
        .arg(recipe)
        .arg("--data")
        .arg(folder.path());
    let errors = String::from_utf8(run.assert().code(1).get_output().stderr.clone()).unwrap();
    assert!(errors.contains("training ignores weights"), "{errors}");
}

#[test]
fn a_new_split_keeps_each_visit_and_keeps_a_persons_visits_together() {
    let folder = office(&[HIT, MISS, HEALTHY, FALSE_ALARM, HIT, HEALTHY]);
    let path = folder.path().join("labels.csv");
    let table = std::fs::read_to_string(&path).unwrap();
    let table = table.replace(",10\n", ",10.333333333333334\n");
    let table = ["p1", "p2", "p3"]
        .iter()
        .fold(table, |table, other| table.replace(other, "p0"));
    std::fs::write(&path, table).unwrap();
    run(folder.path(), "data . --resplit new.csv", 0);
    let [old, new] = [path, folder.path().join("new.csv")].map(|path| labels::read(&path).unwrap());
    assert!(
        old.iter()
            .map(|row| &row.visit)
            .eq(new.iter().map(|row| &row.visit))
    );
    let visit = new[1].visit.as_ref().unwrap();
    assert_eq!(
        (visit.sampled_as, visit.weight),
        (SampledAs::Cleared, 31.0 / 3.0)
    );
    assert!(
        new[..4]
            .iter()
            .all(|row| row.split == new[0].split && row.split != Split::Unsplit)
    );
}

#[test]
fn a_bad_cell_is_refused_with_its_line() {
    for (row, cause) in [
        (
            "p2,v2,seen,1",
            r#"sampled_as is "seen", not referred, incomplete or cleared"#,
        ),
        ("p2,v2,,1", "it has no sampled_as"),
        ("p2,v2,cleared,", "it has no weight"),
        (
            "p2,v2,cleared,0.1",
            r#"weight is "0.1", not a number of visits"#,
        ),
        ("p2,v2,cleared,inf", r#"weight is "inf""#),
        ("p2,v2,cleared,ten", r#"weight is "ten""#),
        ("p2,,cleared,10", "it has no visit"),
        ("p1,v1,cleared,9", r#"visit "v1" has another"#),
        ("p1,v1,referred,10", r#"visit "v1" has another"#),
        ("p2,v1,cleared,10", r#"visit "v1" has another"#),
    ] {
        let table =
            format!("file,patient,visit,sampled_as,weight\na.jpg,p1,v1,cleared,10\nb.jpg,{row}");
        let folder = folder(&[], &[("labels.csv", table.as_bytes())]);
        assert_refused(&folder, &format!("line 3: {cause}"));
    }
}

#[test]
fn without_sampled_as_a_weight_is_the_bodys() {
    let folder = clinic::folder("patient,amd,normal,visit,weight", 3, |at| match at {
        0 => (Some(BLUE), "a,1,0,1,82".into()),
        1 => (None, "a,0,1,2,heavy".into()),
        _ => (None, "b,1,0,1,60".into()),
    });
    std::fs::write(folder.path().join("a.fovea"), clinic::pack(0.0)).unwrap();
    let (report, _) = run(folder.path(), "evaluate a.fovea --data .", 0);
    let people = &report["sources"][0]["people"];
    assert!(
        people["count"] == 2 && people["sick_referred"]["value"] == 0.5,
        "{people}"
    );
    assert!(report.get("weighted").is_none());
}

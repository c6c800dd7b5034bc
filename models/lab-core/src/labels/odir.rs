//! ODIR-5K's table: a row for each patient, with keywords for each eye.
//!
//! Its N, D, G, C, A, H, M and O columns describe the patient, so using them would give a healthy
//! eye its fellow's disease.

use anyhow::Result;
use fovea_screening::model::Signal;

use super::diagnosis::{GRADES, absent_from_healthy_eyes, class_name, grade_labels};
use super::files::Files;
use super::sheet::Sheet;
use super::{Labels, Photograph, Split};

/// Words of the keywords by which a grader says that disease could have been missed.
const UNREADABLE: [&str; 5] = [
    "image_quality",
    "invisible",
    "anterior_segment",
    "no_fundus",
    "image_offset",
];

pub(super) fn read(sheet: &Sheet, files: &Files) -> Result<Vec<Photograph>> {
    let patients = sheet.each(|row| {
        let mut eyes = Vec::new();
        for side in ["left", "right"] {
            let Some(file) = row.text(&format!("{side}_fundus")) else {
                continue;
            };
            // Kaggle's copy repeats the patient's row for each eye that it keeps.
            if row
                .text("filename")
                .is_some_and(|kept| !kept.eq_ignore_ascii_case(file))
            {
                continue;
            }
            let column = format!("{side}_diagnostic_keywords");
            let mut labels = row
                .parse(&column, "keywords in English", labels)?
                .unwrap_or_default();
            labels.insert(Signal::RightEye.name(), side == "right");
            eyes.push(Photograph {
                patient: row.id("id")?.into(),
                age: row.age("patient_age")?,
                sex: row.sex("patient_sex"),
                labels,
                ..Photograph::found(files, files.find(&sheet.path, file, Split::Unsplit)?)
            });
        }
        Ok(eyes)
    })?;
    Ok(patients.concat())
}

/// A finding is absent unless a keyword states it or leaves it in doubt.
fn labels(keywords: &str) -> Option<Labels> {
    // The usual separator is a full-width comma, which other encodings garble.
    let keywords =
        keywords.split(|c: char| ",;?".contains(c) || !(c.is_ascii() || c.is_whitespace()));
    let keywords: Vec<_> = keywords
        .map(class_name)
        .filter(|keyword| !keyword.is_empty())
        .collect();
    let mut labels = absent_from_healthy_eyes();
    labels.insert("normal", false);
    let mut present = Vec::new();
    for keyword in &keywords {
        let (stated, doubted) = meaning(keyword);
        labels.retain(|name, _| !doubted.contains(name) && !stated.contains(name));
        if !keyword.contains("suspect") && !keyword.contains("suspicious") {
            present.extend(stated);
        }
    }
    labels.extend(present.iter().map(|&name| (name, true)));
    if present.iter().any(|&name| name != "normal") {
        labels.insert("normal", false);
    }
    (!keywords.is_empty()).then_some(labels)
}

/// The labels that a keyword states, and those that it leaves in doubt.
fn meaning(keyword: &str) -> (Vec<&'static str>, Vec<&'static str>) {
    let says = |words: &str| keyword.contains(words);
    let graded = |grade| {
        let labels = grade_labels(grade).into_iter();
        (
            labels
                .filter(|label| label.1)
                .map(|label| label.0)
                .collect(),
            vec![],
        )
    };
    let any_grade = GRADES.map(|grade| grade.0);
    let is_early = says("nonproliferative") || says("non_proliferative");
    match () {
        () if keyword == "normal" => (vec!["normal"], vec![]),
        () if is_early && says("mild") => graded(1),
        () if is_early && says("moderate") => graded(2),
        () if is_early && says("severe") => graded(3),
        () if !is_early && says("proliferative_diabetic") => graded(4),
        () if is_early || keyword == "dr" || says("diabetic_retinopathy") => {
            (vec!["dr"], any_grade.into())
        }
        () if says("glaucoma") => (vec!["glaucoma"], vec![]),
        () if says("cataract") => (vec!["cataract"], vec![]),
        () if keyword == "amd" || says("age_related_macular") => (vec!["amd"], vec![]),
        () if says("drusen") => (vec![], vec!["amd"]),
        () if says("media_opacity") => (vec![], vec!["cataract"]),
        // Laser treats retinopathy and vein occlusion alike.
        () if says("laser") => (vec![], vec!["other"]),
        () if says("lens_dust") || says("tessellated") => (vec![], vec!["normal"]),
        () if UNREADABLE.into_iter().any(says) => (
            vec![],
            absent_from_healthy_eyes()
                .into_keys()
                .chain(["normal"])
                .collect(),
        ),
        () => (vec!["other"], vec![]),
    }
}

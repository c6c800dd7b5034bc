//! The tables of the public retinopathy data sets, which all grade on the international scale.
//!
//! Only the columns that need a data set's own key are read here. The rest, and any that a user has
//! added, are read as in Fovea's own table.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use fovea_screening::Eye;
use fovea_screening::capture::Identity;
use fovea_screening::model::Signal;

use super::diagnosis::grade_labels;
use super::files::Files;
use super::pairs::Pairs;
use super::sheet::{Row, Sheet, whole};
use super::{Grade, Labels, Photograph, Split, own, patients};

const LEFT_GRADE: &str = "left_eye_dr_level";
const RIGHT_GRADE: &str = "right_eye_dr_level";
/// Copies of one data set borrow another's headings, so any table may have these. Each comes with
/// the value that means exudates within a disc's diameter of the macula's centre.
const OEDEMA: [(&str, u8); 2] = [("risk_of_macular_edema", 2), ("adjudicated_dme", 1)];
const GRADABLE: &str = "adjudicated_gradable";
/// What pandas calls the row numbers of a table that it has saved twice.
const ROW_NUMBERS: &str = "unnamed_0";
/// DeepDRiD's grade for an eye that could not be graded.
const UNGRADED: u8 = 5;
/// DeepDRiD's highest clarity at which the small vessels cannot be seen.
const BLURRED: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DataSet {
    Aptos,
    DeepDrid,
    /// The patients that its challenge held back.
    DeepDridTest,
    EyePacs,
    EyeQ,
    Idrid,
    Messidor2,
}

impl DataSet {
    /// The data set whose headings a table has.
    pub fn of(sheet: &Sheet) -> Option<Self> {
        let has = |columns: &[&str]| columns.iter().all(|column| sheet.has(column));
        if sheet.has("dr_grade") {
            // These are Fovea's headings too, and a clinic's 0 may mean bad. The row numbers tell.
            let is_numbered = ["", ROW_NUMBERS].contains(&&*sheet.columns[0]);
            let is_in_order = sheet
                .columns
                .iter()
                .skip(1)
                .take(3)
                .eq(["image", "quality", "dr_grade"]);
            return (is_numbered && is_in_order).then_some(Self::EyeQ);
        }
        let headings: [(&[&str], _); 7] = [
            (&[LEFT_GRADE, RIGHT_GRADE], Self::DeepDrid),
            (&["image_id", "dr_levels"], Self::DeepDridTest),
            (&["adjudicated_dr_grade"], Self::Messidor2),
            (&["diagnosis", GRADABLE], Self::Messidor2),
            (&["retinopathy_grade"], Self::Idrid),
            (&["id_code", "diagnosis"], Self::Aptos),
            (&["image", "level"], Self::EyePacs),
        ];
        headings
            .into_iter()
            .find_map(|(columns, data_set)| has(columns).then_some(data_set))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Aptos => "APTOS",
            Self::DeepDrid | Self::DeepDridTest => "DeepDRiD",
            Self::EyePacs => "EyePACS",
            Self::EyeQ => "EyeQ",
            Self::Idrid => "IDRiD",
            Self::Messidor2 => "Messidor-2",
        }
    }

    /// The split, where the table's path misnames it: `Evaluation` is otherwise `val`.
    pub fn fixed_split(self) -> Option<Split> {
        (self == Self::DeepDridTest).then_some(Split::Test)
    }

    /// The columns that are read here or mean nothing to Fovea. The first that a table has is its grade.
    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Aptos => &["diagnosis"],
            Self::DeepDrid => &[
                LEFT_GRADE,
                RIGHT_GRADE,
                "patient_dr_level",
                "image_path",
                "overall_quality",
                "clarity",
                "field_definition",
                "artifact",
            ],
            Self::DeepDridTest => &["dr_levels"],
            Self::EyePacs => &["level", "usage"],
            Self::EyeQ => &["dr_grade", "quality"],
            Self::Idrid => &["retinopathy_grade"],
            Self::Messidor2 => &["adjudicated_dr_grade", "diagnosis"],
        }
    }

    pub fn read(self, sheet: &Sheet, files: &Files) -> Result<Vec<Photograph>> {
        ensure!(
            !sheet.has("ophthalmologic_department"),
            "it is the first Messidor's, whose grades 0 to 3 are not on the international scale"
        );
        log::info!("reading {} as {}'s", sheet.path.display(), self.name());
        let common = [OEDEMA[0].0, OEDEMA[1].0, GRADABLE, ROW_NUMBERS];
        let rest = sheet.without(&[self.columns(), &common].concat());
        let mut photographs = own::read_split(&rest, files, files.split_of(&sheet.path))?;
        let mut each = photographs.iter_mut();
        sheet.each(|row| self.label(sheet, row, each.next().expect("each row is a photograph")))?;

        if let Some(split) = self.fixed_split().filter(|_| !sheet.has("split")) {
            photographs.iter_mut().for_each(|row| row.split = split);
        }
        if !sheet.has("patient") && !sheet.has("patient_id") {
            self.find_patients(&mut photographs, files)?;
        }
        Ok(photographs)
    }

    fn label(self, sheet: &Sheet, row: &Row, photograph: &mut Photograph) -> Result<()> {
        let mut labels = Labels::new();
        let grade = match self {
            Self::DeepDrid => {
                let graded = grade_of_eye(row, &photograph.path)?;
                labels.extend(graded.map(|(eye, _)| (Signal::RightEye.name(), eye == Eye::Right)));
                graded.map(|(_, grade)| grade)
            }
            Self::DeepDridTest => up_to(UNGRADED, row, self.columns()[0])?,
            _ => {
                let column = self.columns().iter().find(|column| sheet.has(column));
                up_to(4, row, column.expect("the grade is among the headings"))?
            }
        };
        let quality = match grade {
            Some(UNGRADED) => Some(Grade::Reject),
            _ => self.quality(row)?,
        };
        labels.extend(
            grade
                .filter(|&grade| grade != UNGRADED)
                .into_iter()
                .flat_map(grade_labels),
        );
        labels.extend(quality.map(|quality| (Signal::Unclear.name(), quality == Grade::Reject)));
        for (column, central) in OEDEMA.into_iter().filter(|(column, _)| sheet.has(column)) {
            match up_to(central, row, column)? {
                Some(0) => {}
                Some(oedema) if oedema == central => _ = labels.insert("referable_dr", true),
                // Exudates further out, or none looked for, cannot clear an eye.
                _ => labels.retain(|&name, &mut is_present| is_present || name != "referable_dr"),
            }
        }
        // A column that the user has added overrules the data set's.
        labels.append(&mut photograph.labels);
        photograph.labels = labels;
        photograph.quality = photograph.quality.or(quality);
        Ok(())
    }

    fn quality(self, row: &Row) -> Result<Option<Grade>> {
        let usable_if = |is_usable| {
            if is_usable {
                Grade::Usable
            } else {
                Grade::Reject
            }
        };
        match self {
            Self::EyeQ => row.parse("quality", "0, 1 or 2", |cell| {
                let coded = whole(cell, 2)
                    .map(|code| [Grade::Good, Grade::Usable, Grade::Reject][usize::from(code)]);
                coded.or(Grade::from_str(cell, true).ok())
            }),
            Self::DeepDrid => {
                // Its graders also fail sharp photographs, which `unclear` is not meant to catch.
                let is_sharp = up_to(10, row, "clarity")? > Some(BLURRED);
                Ok(row
                    .flag("overall_quality")?
                    .filter(|&passed| passed || !is_sharp)
                    .map(usable_if))
            }
            _ => Ok(row.flag(GRADABLE)?.map(usable_if)),
        }
    }

    fn find_patients(self, photographs: &mut [Photograph], files: &Files) -> Result<()> {
        let pairs = (self == Self::Messidor2)
            .then(|| Pairs::under(files))
            .transpose()?;
        let mut unknown = 0;
        for photograph in photographs {
            if let Some(patient) = pairs
                .as_ref()
                .and_then(|pairs| pairs.patient(&photograph.path))
            {
                photograph.patient = patient;
            } else if patients::id_in_name(files.relative(&photograph.path)).is_none() {
                unknown += 1;
                // Its fellow eye is certainly here, so a new split must leave it alone.
                if pairs.is_some() && photograph.split == Split::Unsplit {
                    photograph.split = Split::External;
                }
            }
        }
        match (unknown, pairs) {
            (0, _) => {}
            (_, Some(_)) => log::warn!(
                "{unknown} photographs have no known fellow eye, so they are external and fit only to evaluate on: put messidor-2.csv in their folder"
            ),
            (_, None) => log::warn!(
                "nothing says whose {unknown} photographs are, so a patient's two eyes may fall in different splits"
            ),
        }
        Ok(())
    }
}

fn up_to(most: u8, row: &Row, column: &str) -> Result<Option<u8>> {
    row.parse(column, &format!("0 to {most}"), |cell| whole(cell, most))
}

/// The eye that a row of DeepDRiD's grades, and its grade. The patient's grade is the worse eye's,
/// so it is never used.
fn grade_of_eye(row: &Row, photograph: &Path) -> Result<Option<(Eye, u8)>> {
    let left = up_to(UNGRADED, row, LEFT_GRADE)?.map(|grade| (Eye::Left, grade));
    let right = up_to(UNGRADED, row, RIGHT_GRADE)?.map(|grade| (Eye::Right, grade));
    Ok(match (Identity::from_path(photograph).eye, left, right) {
        (Some(Eye::Left), Some(graded), _) | (Some(Eye::Right), _, Some(graded)) => Some(graded),
        (_, None, None) => None,
        (None, Some(_), Some(_)) => bail!("it grades both eyes, and the file's name gives neither"),
        (None, ..) => left.or(right),
        // The published table has a few of these.
        (Some(_), ..) => {
            log::warn!(
                "{} is named as one eye and graded as the other, so its grade is unknown",
                photograph.display()
            );
            None
        }
    })
}

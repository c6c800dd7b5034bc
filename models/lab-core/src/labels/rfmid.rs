//! RFMiD's tables, of either edition: one for each split, with a column for each condition.

use anyhow::Result;

use super::diagnosis::{absent_from_healthy_eyes, grade_labels};
use super::files::Files;
use super::sheet::Sheet;
use super::{Labels, Photograph};

/// Columns that are no disease for `other`: those read by name, and drusen and tessellation.
const NOT_OTHER: [&str; 9] = [
    "id",
    "disease_risk",
    "wnl",
    "dr",
    "armd",
    "mh",
    "odc",
    "dn",
    "tsln",
];

pub(super) fn read(sheet: &Sheet, files: &Files) -> Result<Vec<Photograph>> {
    let split = files.split_of(&sheet.path);
    let is_other = |name: &&String| !NOT_OTHER.contains(&name.as_str()) && sheet.holds_flags(name);
    let others: Vec<_> = sheet.columns.iter().filter(is_other).collect();
    sheet.each(|row| {
        let mut has_other = false;
        for column in &others {
            has_other |= row.flag(column)? == Some(true);
        }
        let [dr, amd, haze, cupping, drusen] =
            ["dr", "armd", "mh", "odc", "dn"].map(|column| row.flag(column));
        let (dr, amd, haze, cupping, drusen) = (dr?, amd?, haze?, cupping?, drusen?);
        let normal = row
            .flag("wnl")?
            .or(row.flag("disease_risk")?.map(|risk| !risk));
        let is_absent = |flag| flag == Some(false);
        let is_healthy =
            normal == Some(true) && !has_other && ![dr, amd, haze, cupping].contains(&Some(true));

        let mut labels = match () {
            () if is_healthy => absent_from_healthy_eyes(),
            () if is_absent(dr) => grade_labels(0),
            () => Labels::new(),
        };
        let known = [
            ("normal", normal.map(|_| is_healthy)),
            ("dr", dr),
            ("amd", amd.filter(|&amd| amd || drusen != Some(true))),
            ("haze", haze),
            ("cupping", cupping),
            // Haze and cupping are signs: they can rule these out, and cannot confirm them.
            ("cataract", is_absent(haze).then_some(false)),
            ("glaucoma", is_absent(cupping).then_some(false)),
            // Beside retinopathy or degeneration, a lesion's column may only describe that.
            (
                "other",
                (has_other && is_absent(dr) && is_absent(amd)).then_some(true),
            ),
        ];
        labels.extend(
            known
                .into_iter()
                .filter_map(|(name, flag)| Some((name, flag?))),
        );
        let id = row.id("id")?;
        Ok(Photograph {
            split,
            // The first edition numbers each split from 1.
            patient: format!("{split}-{id}"),
            labels,
            ..Photograph::found(files, files.find(&sheet.path, id, split)?)
        })
    })
}

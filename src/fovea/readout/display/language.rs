//! The language file, checked at load so that no screen can come out blank or cut off.

use std::collections::BTreeMap;
use std::path::Path;

use fovea_common::word;
use fovea_records::{Deadlines, Part, Referral, SlipWord, export};

use super::entry::{Entry, TOO_LONG, fits, wording};
use super::join::join;
use super::note::Piece;
use super::phrase::Room;
use super::text::Wording;
use super::{Note, Phrase};

const ENGLISH: &str = include_str!("english.toml");

/// Why a language file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LanguageError {
    /// It could not be read.
    #[error(transparent)]
    Unreadable(#[from] std::io::Error),
    /// It is not a table of phrases.
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    /// Some keys are not phrases, or some phrases cannot be shown.
    #[error("{}", .0.join("; "))]
    Phrases(Vec<String>),
}

/// The wording of every phrase, and what a slip says of the hospital.
#[derive(Clone, Debug)]
pub struct Language {
    phrases: BTreeMap<Phrase, Wording>,
    deadlines: Deadlines,
    hospital: Wording,
    clinic_days: Wording,
}

impl Language {
    /// The English that is built in.
    pub fn english() -> Self {
        Self::parse(ENGLISH, Path::new("")).expect("a test loads the English file")
    }

    /// Loads a language file and the bitmaps beside it.
    pub fn open(path: &Path) -> Result<Self, LanguageError> {
        Self::parse(
            &std::fs::read_to_string(path)?,
            path.parent().unwrap_or(path),
        )
    }

    fn parse(toml: &str, folder: &Path) -> Result<Self, LanguageError> {
        let mut entries: BTreeMap<String, Entry> = toml::from_str(toml)?;
        // A file that is older than this phrase gives the nearest advice in its own language.
        if let Some(nearest) = entries.get(&word(Phrase::Unclear)).cloned() {
            entries
                .entry(word(Phrase::MaculaNotInView))
                .or_insert(nearest);
        }
        let mut english: BTreeMap<String, Entry> = toml::from_str(ENGLISH)?;
        let (mut phrases, mut faults, mut untranslated) = (BTreeMap::new(), Vec::new(), Vec::new());
        for &(phrase, room) in Phrase::ALL {
            let mut entry = entries.remove(&word(phrase));
            // An upgrade must not stop a station for want of a translation.
            if entry.is_none() && phrase.is_newer() {
                untranslated.push(format!("`{}`", word(phrase)));
                entry = english.remove(&word(phrase));
            }
            let entry = entry.ok_or("is missing".to_owned());
            match entry.and_then(|entry| wording(entry, room, folder)) {
                Ok(wording) => _ = phrases.insert(phrase, wording),
                Err(fault) => faults.push(format!("`{}` {fault}", word(phrase))),
            }
        }
        faults.extend(entries.keys().map(|key| format!("`{key}` is not a phrase")));
        if !faults.is_empty() {
            return Err(LanguageError::Phrases(faults));
        }
        if !untranslated.is_empty() {
            log::warn!(
                "the language file lacks these, which are shown in English: {}",
                untranslated.join(", ")
            );
        }
        let language = Self {
            phrases,
            deadlines: Deadlines::default(),
            hospital: Wording::default(),
            clinic_days: Wording::default(),
        };
        let too_long = Note::longest()
            .map(|note| language.note(note))
            .find(|line| line.ink.is_none() && !fits(&line.text, Room::Line));
        match too_long {
            Some(line) => Err(LanguageError::Phrases(vec![format!(
                "\"{}\" {TOO_LONG}",
                line.text
            )])),
            None => Ok(language),
        }
    }

    /// Adds what slips say of the hospital. Only a receipt printer needs the fonts or a bitmap.
    pub fn with_referral(
        self,
        deadlines: Deadlines,
        [hospital, clinic_days]: [Option<Entry>; 2],
        is_printed: bool,
    ) -> Result<Self, String> {
        let load = |name: &str, entry| match entry {
            None => Ok(Wording::default()),
            Some(Entry::Text(text) | Entry::Bitmap { text, .. }) if !is_printed => Ok(text.into()),
            Some(entry) => wording(entry, Room::Any, Path::new(""))
                .map_err(|fault| format!("`{name}` {fault}")),
        };
        Ok(Self {
            deadlines,
            hospital: load("hospital", hospital)?,
            clinic_days: load("clinic_days", clinic_days)?,
            ..self
        })
    }

    pub(super) fn referral(&self) -> Referral<'_> {
        Referral {
            deadlines: self.deadlines,
            hospital: &self.hospital.text,
            clinic_days: &self.clinic_days.text,
        }
    }

    pub(super) fn part(&self, part: &Part) -> Wording {
        match part {
            &Part::Word(word) => self.wording(word.into()).clone(),
            &Part::Result(urgency) => self.wording(Phrase::result(urgency)).clone(),
            Part::Hospital => self.hospital.clone(),
            Part::ClinicDays => self.clinic_days.clone(),
            Part::Patient(text) | Part::Figure(text) => text.clone().into(),
        }
    }

    pub(super) fn note(&self, note: Note) -> Wording {
        let pieces = note.pieces().into_iter().map(|piece| match piece {
            Piece::Phrase(phrase) => self.wording(phrase).clone(),
            Piece::Part(part) => self.part(&part),
            Piece::Colon => String::from(":").into(),
        });
        join(pieces.collect())
    }

    /// A phrase as text.
    pub fn text(&self, phrase: Phrase) -> &str {
        &self.phrases[&phrase].text
    }

    /// The words of the slips in an export.
    pub fn results(&self) -> export::Wording<'_> {
        export::Wording {
            urgent: self.text(Phrase::ReferUrgent),
            refer: self.text(Phrase::Refer),
            no_referral: self.text(Phrase::NoReferral),
            incomplete: self.text(Phrase::Incomplete),
            slip: SlipWord::ALL.map(|word| self.text(word.into())),
            referral: self.referral(),
        }
    }

    pub(super) fn wording(&self, phrase: Phrase) -> &Wording {
        &self.phrases[&phrase]
    }
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, Luma};

    use super::*;

    fn with_refer(line: &str, folder: &Path) -> Result<Language, String> {
        Language::parse(
            &ENGLISH.replace("\nrefer = \"REFER\"", &format!("\n{line}")),
            folder,
        )
        .map_err(|error| error.to_string())
    }

    #[test]
    fn english_and_accented_latin_load() {
        assert_eq!(Language::english().text(Phrase::Refer), "REFER");
        assert_eq!(
            with_refer("refer = \"E\u{301}őn\u{303}çł\"", Path::new(""))
                .unwrap()
                .text(Phrase::Refer),
            "Éőñçł"
        );
    }

    #[test]
    fn an_export_has_the_displays_english_by_default() {
        assert_eq!(Language::english().results(), export::Wording::default());
    }

    #[test]
    fn each_word_of_a_slip_is_the_phrase_of_the_same_name() {
        for slip_word in SlipWord::ALL {
            assert_eq!(word(Phrase::from(slip_word)), word(slip_word));
        }
    }

    #[test]
    fn a_line_with_a_date_must_fit_in_every_month() {
        let long = ENGLISH.replace("\nsep = \"Sep\"", "\nsep = \"September\"");
        let error = Language::parse(&long, Path::new(""))
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("28 September") && error.ends_with(TOO_LONG),
            "{error}"
        );
    }

    #[test]
    fn a_file_from_before_a_phrase_existed_has_it_in_english() {
        let older = ENGLISH.replace("\nsame_eye =", "\n#");
        let language = Language::parse(&older, Path::new("")).unwrap();
        assert_eq!(language.text(Phrase::SameEye), "Same eye as before");
    }

    #[test]
    fn a_file_without_the_macula_phrase_still_loads() {
        let older = ENGLISH.replace("\nmacula_not_in_view", "\n#");
        let language = Language::parse(&older, Path::new("")).unwrap();
        let advice = language.text(Phrase::MaculaNotInView);
        assert_eq!(advice, language.text(Phrase::Unclear));
        assert_ne!(advice, Language::english().text(Phrase::MaculaNotInView));
    }

    #[test]
    fn a_phrase_that_could_not_be_shown_is_refused_by_name() {
        for (line, message) in [
            (
                "refer = \"रेफ़र\"",
                "`refer` has 'र', for which the fonts have no glyph",
            ),
            ("refer = \" \"", "`refer` is empty"),
            ("refer = \"Unpronounceablylongword\"", "`refer` is too long"),
            (
                "reefer = \"x\"",
                "`refer` is missing; `reefer` is not a phrase",
            ),
            (
                "refer = { text = \"x\", bitmap = \"none.png\" }",
                "`refer` has a bad bitmap none.png",
            ),
        ] {
            let error = with_refer(line, Path::new("")).unwrap_err();
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    fn a_bitmap_stands_in_for_a_script_that_the_fonts_lack() {
        let folder = tempfile::tempdir().unwrap();
        GrayImage::from_fn(4, 1, |x, _| Luma([if x == 2 { 0 } else { 255 }]))
            .save(folder.path().join("a.png"))
            .unwrap();
        let language = with_refer(
            "refer = { text = \"रेफ़र\", bitmap = \"a.png\" }",
            folder.path(),
        )
        .unwrap();
        assert_eq!(
            language.wording(Phrase::Refer).ink.as_deref(),
            Some(&[0, 0, 255, 0][..])
        );
    }
}

//! The language file, checked at load so that no screen can come out blank or cut off.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use embedded_graphics::prelude::Size;
use fovea_common::word;
use fovea_records::export;
use image::{GrayImage, Luma};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::phrase::Room;
use super::text::Wording;
use super::{Phrase, layout, text};

const ENGLISH: &str = include_str!("english.toml");
/// A phrase's picture is never shown larger than a panel.
const MAX_BITMAP_SIDE: u32 = 2048;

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

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "expected \"text\" or { text = \"text\", bitmap = \"file.png\" }"
)]
enum Entry {
    Text(String),
    Bitmap { text: String, bitmap: PathBuf },
}

/// The wording of every phrase.
#[derive(Clone, Debug)]
pub struct Language(BTreeMap<Phrase, Wording>);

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
        let (mut phrases, mut faults) = (BTreeMap::new(), Vec::new());
        for &(phrase, room) in Phrase::ALL {
            let mut entry = entries.remove(&word(phrase));
            // An upgrade must not stop a station for want of a translation.
            if entry.is_none() && phrase.is_newer() {
                log::warn!(
                    "the language file has no `{}`, which is shown in English",
                    word(phrase)
                );
                entry = toml::from_str::<BTreeMap<String, Entry>>(ENGLISH)?.remove(&word(phrase));
            }
            let entry = entry.ok_or("is missing".to_owned());
            match entry.and_then(|entry| wording(entry, room, folder)) {
                Ok(wording) => _ = phrases.insert(phrase, wording),
                Err(fault) => faults.push(format!("`{}` {fault}", word(phrase))),
            }
        }
        faults.extend(entries.keys().map(|key| format!("`{key}` is not a phrase")));
        if faults.is_empty() {
            Ok(Self(phrases))
        } else {
            Err(LanguageError::Phrases(faults))
        }
    }

    /// A phrase as text.
    pub fn text(&self, phrase: Phrase) -> &str {
        &self.0[&phrase].text
    }

    /// The words for the results on patients' slips.
    pub fn results(&self) -> export::Wording<'_> {
        export::Wording {
            urgent: self.text(Phrase::ReferUrgent),
            refer: self.text(Phrase::Refer),
            no_referral: self.text(Phrase::NoReferral),
            incomplete: self.text(Phrase::Incomplete),
        }
    }

    pub(super) fn wording(&self, phrase: Phrase) -> &Wording {
        &self.0[&phrase]
    }
}

fn wording(entry: Entry, room: Room, folder: &Path) -> Result<Wording, String> {
    match entry {
        Entry::Bitmap { text, bitmap } => {
            let ink = ink_of(&folder.join(&bitmap))
                .map_err(|cause| format!("has a bad bitmap {}: {cause}", bitmap.display()))?;
            Ok(Wording {
                text,
                ink: Some(ink),
            })
        }
        Entry::Text(text) if text.trim().is_empty() => Err("is empty".into()),
        Entry::Text(text) => {
            // Some keyboards type a letter and its accent apart, and the fonts have only the pair.
            let text: String = text.nfc().collect();
            if let Some(letter) = text.chars().find(|&letter| !text::has_glyph(letter)) {
                return Err(format!(
                    "has {letter:?}, for which the fonts have no glyph: give the phrase a bitmap"
                ));
            }
            let fits = |size: &Size| text::fits(&text, *size);
            if layout::least_room(room).iter().all(fits) {
                Ok(Wording { text, ink: None })
            } else {
                Err("is too long for a 128×64 panel".into())
            }
        }
    }
}

fn ink_of(path: &Path) -> Result<GrayImage, Box<dyn std::error::Error>> {
    let mut reader = image::ImageReader::open(path)?;
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) =
        (Some(MAX_BITMAP_SIDE), Some(MAX_BITMAP_SIDE));
    reader.limits(limits);
    let picture = reader.decode()?.into_luma_alpha8();
    let ink = GrayImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [light, opacity] = picture.get_pixel(x, y).0;
        Luma([(u16::from(!light) * u16::from(opacity) / 255) as u8])
    });
    if ink.iter().any(|&level| level >= 128) {
        Ok(ink)
    } else {
        Err("nothing in it is dark".into())
    }
}

#[cfg(test)]
mod tests {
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

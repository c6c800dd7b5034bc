//! What intake remembers, so that nothing is read or screened twice.

use rusqlite::{OptionalExtension, params};

use super::error::Result;
use super::{Digest, Store};

/// A photograph of the open day whose twin in another format may still come.
#[doc(hidden)]
pub struct Unpaired {
    /// Its number.
    pub photo: u32,
    /// Its file's path.
    pub file: String,
    /// The patient that its file names.
    pub patient: Option<String>,
    /// A tiny copy of its picture.
    pub fingerprint: Option<Vec<u8>>,
}

#[doc(hidden)]
impl Store {
    /// Spares this connection the wait for the card. A power cut may then lose its latest writes,
    /// which for the notes in this file only means that a file is read again.
    pub fn for_notes(mut self) -> Result<Self> {
        self.journal
            .iter_mut()
            .for_each(|journal| journal.is_flushed = false);
        self.db.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(self)
    }

    /// Whether a file with this sample has been dealt with.
    pub fn knows_file(&self, sample: Digest) -> Result<bool> {
        let sql = "SELECT 1 FROM files JOIN contents USING (content) WHERE sample = ?1";
        Ok(self.db.prepare_cached(sql)?.exists([sample])?)
    }

    /// Whether this content has been dealt with.
    pub fn knows_content(&self, content: Digest) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM contents WHERE content = ?1")?
            .exists([content])?)
    }

    /// Notes what a file holds.
    pub fn note_file(&self, sample: Digest, content: Digest) -> Result<()> {
        self.db
            .prepare_cached("INSERT OR REPLACE INTO files VALUES (?1, ?2)")?
            .execute([sample, content])?;
        Ok(())
    }

    /// Notes that this content is about to be decoded, and says how often that never ended.
    pub fn note_attempt(&self, content: Digest) -> Result<u32> {
        let sql = "INSERT INTO attempts VALUES (?1, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count - 1";
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_one([content], |row| row.get(0))?)
    }

    /// Notes that decoding this content did no harm.
    pub fn note_survival(&self, content: Digest) -> Result<()> {
        self.db
            .prepare_cached("DELETE FROM attempts WHERE content = ?1")?
            .execute([content])?;
        Ok(())
    }

    /// Notes that this content needs no record.
    pub fn pass_over(&self, content: Digest) -> Result<()> {
        self.db
            .prepare_cached("INSERT OR IGNORE INTO contents VALUES (?1, NULL)")?
            .execute([content])?;
        Ok(())
    }

    /// What a file with this sample was noted to hold.
    pub fn content_of(&self, sample: Digest) -> Result<Option<Digest>> {
        let sql = "SELECT content FROM files WHERE sample = ?1";
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_one([sample], |row| row.get(0))
            .optional()?)
    }

    /// The number and study of the photograph with this content.
    pub fn study_of(&self, content: Digest) -> Result<Option<(u32, Digest)>> {
        let sql = "SELECT number, study FROM contents k JOIN captures ON number = capture
            WHERE k.content = ?1 AND study IS NOT NULL";
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_one([content], |row| row.try_into())
            .optional()?)
    }

    /// The number and content of each photograph of the open day that shows a retina, from a number on.
    pub fn retinas_of_the_day(&self, first: u32) -> Result<Vec<(u32, Digest)>> {
        let sql = "SELECT number, content FROM captures c WHERE number >= ?1 AND day = (SELECT max(number) FROM days)
            AND EXISTS (SELECT * FROM screenings WHERE capture = c.number AND result ->> 'findings' IS NOT NULL)
            ORDER BY number";
        self.all(sql, [first], |row| row.try_into())
    }

    /// The open day's number.
    pub fn day_number(&self) -> Result<u32> {
        Ok(self
            .db
            .query_one("SELECT max(number) FROM days", [], |row| row.get(0))?)
    }

    /// Whether a study already has a whole picture from this path.
    pub fn study_has_file(&self, study: Digest, file: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM captures c JOIN screenings ON capture = c.number
            WHERE study = ?1 AND file = ?2 AND decision != 'error'";
        Ok(self.db.prepare_cached(sql)?.exists(params![study, file])?)
    }

    /// The number of the newest unpaired photograph of one kind that passes a test. Its patient
    /// and file are slow to read, so `may_be_twin` first sifts by likeness alone.
    pub fn find_unpaired(
        &self,
        is_dicom: bool,
        may_be_twin: impl Fn(Option<&[u8]>) -> bool,
        is_twin: impl Fn(&Unpaired) -> bool,
    ) -> Result<Option<u32>> {
        let sql =
            "SELECT capture, likeness FROM unpaired WHERE is_dicom = ?1 ORDER BY capture DESC";
        let mut all = self.db.prepare_cached(sql)?;
        for row in all.query_map([is_dicom], |row| row.try_into())? {
            let (photo, fingerprint): (u32, Option<Vec<u8>>) = row?;
            if !may_be_twin(fingerprint.as_deref()) {
                continue;
            }
            let sql =
                "SELECT file, (SELECT result ->> 'patient' FROM screenings WHERE capture = ?1)
                FROM captures WHERE number = ?1";
            let (file, patient) = self
                .db
                .prepare_cached(sql)?
                .query_one([photo], |row| row.try_into())?;
            if is_twin(&Unpaired {
                photo,
                file,
                patient,
                fingerprint,
            }) {
                return Ok(Some(photo));
            }
        }
        Ok(None)
    }
}

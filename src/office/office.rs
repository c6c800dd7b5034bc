//! The office's folder: a copy of each station's records, and a database of what the office adds.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_common::files::{create_private_folder, is_within, private_file};
use fovea_records::seal::Key;
use fovea_records::{REFERRALS, Source, Store};
use jiff::civil::Date;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::settings::{SETTINGS, Settings};

/// Each takes the schema from the version that is its index to the next.
const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];
const DATABASE: &str = "office.db";
pub const STATIONS: &str = "stations";
pub const KEY: &str = "office.key";

/// An office that this process has to itself.
pub struct Office {
    pub folder: PathBuf,
    pub db: Connection,
    pub settings: Settings,
    pub today: Date,
    _lock: File,
}

impl Office {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(DATABASE).exists()
    }

    pub fn open(folder: &Path, today: Date) -> Result<Self> {
        ensure!(
            Self::is_in(folder),
            "there is no office in {}: begin with `fovea-office init` or `import`",
            folder.display()
        );
        Self::create(folder, today)
    }

    /// Opens the office, and makes it if there is none.
    pub fn create(folder: &Path, today: Date) -> Result<Self> {
        let create = || {
            let mut files = folder.read_dir().into_iter().flatten().flatten();
            ensure!(
                !files.any(|file| Source::is_marked_by(&file.file_name())),
                "it is a station's: give --data a folder of its own, and import this one"
            );
            if !Self::is_in(folder) {
                log::info!("making a new office in {}", folder.display());
            }
            create_private_folder(&folder.join(STATIONS))?;
            let lock = private_file().open(folder.join("lock"))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => bail!("another fovea-office is using it"),
                locked => locked?,
            }
            private_file().open(folder.join(DATABASE))?;
            Ok(Self {
                folder: folder.into(),
                db: migrated(Connection::open(folder.join(DATABASE))?).context(DATABASE)?,
                settings: Settings::open(folder).context(SETTINGS)?,
                today,
                _lock: lock,
            })
        };
        create().with_context(|| format!("the office's folder {}", folder.display()))
    }

    pub fn key(&self) -> Result<Option<Key>> {
        let path = self.folder.join(KEY);
        let key = path.try_exists()?.then(|| Key::open(&path)).transpose();
        key.with_context(|| path.display().to_string())
    }

    pub fn note(&self, name: &str) -> Result<Option<String>> {
        let sql = "SELECT value FROM notes WHERE name = ?1";
        Ok((self.db.query_one(sql, [name], |row| row.get(0))).optional()?)
    }

    pub fn set_note(&self, name: &str, value: &str) -> Result<()> {
        (self.db).execute("REPLACE INTO notes VALUES (?1, ?2)", [name, value])?;
        Ok(())
    }

    pub fn rows<T>(&self, sql: &str, values: impl Params) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        let mut query = self.db.prepare_cached(sql)?;
        let rows = query.query_map(values, |row| row.try_into())?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// The files of each station's records, by its UUID. Only a restore gives one several.
    pub fn copies(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let mut stations = BTreeMap::<_, Vec<_>>::new();
        for file in self.folder.join(STATIONS).read_dir()? {
            let name = file?.file_name().to_string_lossy().into_owned();
            if let [station, _, "db"] = Vec::from_iter(name.split('.'))[..]
                && station.parse::<uuid::Uuid>().is_ok()
            {
                stations.entry(station.to_owned()).or_default().push(name);
            }
        }
        stations.values_mut().for_each(|names| names.sort());
        Ok(stations)
    }

    pub fn store(&self, copy: &str) -> Result<Store> {
        let file = self.folder.join(STATIONS).join(copy);
        Store::open_copy(&file, &self.folder).with_context(|| file.display().to_string())
    }

    /// Fails if writing at `path` could replace one of the office's own files.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        let own = [DATABASE, KEY, SETTINGS, STATIONS, "photographs", "lock"];
        ensure!(
            !(own.iter()).any(|name| is_within(path, &self.folder.join(name))),
            "{} would replace the office's own files",
            path.display()
        );
        Ok(())
    }

    /// As [`Self::check_output`], for a file that names patients.
    pub fn check_output_of_names(&self, path: &Path) -> Result<()> {
        self.check_output(path).and(check_is_off_sticks(path))
    }

    /// Makes a folder to write into, which must hold nothing yet.
    pub fn new_folder(&self, path: &Path) -> Result<()> {
        self.check_output(path)?;
        new_folder(path)
    }
}

pub fn new_folder(path: &Path) -> Result<()> {
    create_private_folder(path).with_context(|| format!("cannot make {}", path.display()))?;
    let is_empty = path.read_dir()?.next().is_none();
    ensure!(
        is_empty,
        "{} is not empty: name a new folder",
        path.display()
    );
    Ok(())
}

/// Fails if `path` is on a stick that goes to enrolled stations.
pub fn check_is_off_sticks(path: &Path) -> Result<()> {
    let is_station = |folder: std::fs::DirEntry| {
        folder.file_name().to_string_lossy().starts_with("fovea-")
            && Source::is_sealed(&folder.path().join("backup"))
    };
    let is_stick = |folder: &Path| {
        folder.join(REFERRALS).exists()
            || folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .any(is_station)
    };
    ensure!(
        !std::path::absolute(path)?.ancestors().skip(1).any(is_stick),
        "{} is on a station's stick, where whoever finds that could read it",
        path.display()
    );
    Ok(())
}

fn migrated(mut db: Connection) -> Result<Connection> {
    let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let Some(migrations) = MIGRATIONS.get(version as usize..) else {
        bail!("it has schema version {version}, which needs a newer fovea-office");
    };
    if !migrations.is_empty() {
        let change = db.transaction()?;
        (migrations.iter()).try_for_each(|sql| change.execute_batch(sql))?;
        let name = "INSERT OR IGNORE INTO notes VALUES ('id', ?1)";
        change.execute(name, [uuid::Uuid::new_v4().to_string()])?;
        change.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        change.commit()?;
    }
    Ok(db)
}

//! The office's key and its recovery copy.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fovea_common::files::{is_within, write_durably};

use fovea_records::seal::{ENROLMENT, Enrolment, Key};

use crate::office::{KEY, Office, check_is_off_sticks};

const RECOVERY: &str = "fovea-recovery-key.txt";
/// Notes: the name of the office's key, where `init` wrote its copy, and when another was checked.
const OFFICE: &str = "office";
const FIRST_COPY: &str = "first recovery copy";
const CHECKED: &str = "recovery checked";

#[derive(clap::Args)]
pub struct InitArgs {
    /// Where to write the recovery copy [default: fovea-recovery-key.txt beside the office's folder]
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    recovery: Option<PathBuf>,
    /// Take the key from this recovery copy, as on a new laptop
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Make a new key although this office had one, which is lost with all its copies
    #[arg(long, conflicts_with = "from")]
    key_is_lost: bool,
}

pub fn init(office: &Office, args: InitArgs) -> Result<()> {
    if let Ok(Some(key)) = office.key() {
        bail!(
            "office {} has its key already, and it is never replaced",
            name(&key)
        );
    }
    let key = match &args.from {
        Some(file) => Key::open(file).with_context(|| file.display().to_string())?,
        None => Key::generate(),
    };
    let had = office.note(OFFICE)?.filter(|had| *had != name(&key));
    if let Some(had) = had.filter(|_| !args.key_is_lost) {
        bail!("this is office {had}, whose key is missing: give its recovery copy with --from");
    }
    let copy = match args.from {
        Some(_) => None,
        None => Some(write_copy(office, &key, args.recovery)?),
    };
    office.set_note(OFFICE, &name(&key))?;
    write_durably(&office.folder.join(KEY), |file| {
        writeln!(file, "{}", key.secret())
    })?;
    Enrolment::to(&key).write(&office.folder.join(ENROLMENT))?;
    println!("This is office {}.", name(&key));
    let Some(copy) = copy else {
        return office.set_note(CHECKED, &office.today.to_string());
    };
    office
        .db
        .execute("DELETE FROM notes WHERE name = ?1", [CHECKED])?;
    office.set_note(FIRST_COPY, &copy.canonicalize()?.to_string_lossy())?;
    let (copy, data) = (copy.display(), office.folder.display());
    println!(
        "
Only this office's key opens your stations' sticks. If this laptop is lost and
you have no copy of the key, nobody can ever open them again.

1. Print {copy} and lock the page away.
2. Move that file to a drive that stays in another building, then run
       fovea-office check-key --data {data} THAT-COPY
3. To enrol a station, put {ENROLMENT} on its stick with
       fovea-office stick --data {data} STICK
   and choose \"Save to USB\" on the station."
    );
    Ok(())
}

fn write_copy(office: &Office, key: &Key, path: Option<PathBuf>) -> Result<PathBuf> {
    let path = match path {
        Some(path) if path.is_dir() => path.join(RECOVERY),
        Some(path) => path,
        None => std::path::absolute(&office.folder)?.with_file_name(RECOVERY),
    };
    ensure!(
        !path.exists(),
        "{} exists and may be another key: name a new file with --recovery",
        path.display()
    );
    ensure!(
        !is_within(&path, &office.folder),
        "a recovery copy in the office's folder would be lost with it"
    );
    check_is_off_sticks(&path)?;
    let text = format!(
        "# The recovery key of Fovea office {}, made on {}.
#
# It opens every stick and backup of this programme's stations. If the office's laptop
# is lost, nothing else can, and nobody can make it again.
#
# Keep it locked up, away from the laptop. Never put it on a station's stick, and never
# send it by e-mail or chat. Whoever has it can read every patient's record.
#
# On a new laptop: fovea-office init --data FOLDER --from THIS-FILE
# From paper, type the last line into a text file. A wrong character is noticed.

{}
",
        name(key),
        office.today,
        key.secret()
    );
    write_durably(&path, |file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The recovery copy, where it is to be kept
    copy: PathBuf,
}

pub fn check(office: &Office, CheckArgs { copy }: CheckArgs) -> Result<()> {
    let own = name(&needed(office)?);
    let key = Key::open(&copy).with_context(|| copy.display().to_string())?;
    ensure!(
        name(&key) == own,
        "that is the key of office {}, and this is {own}",
        name(&key)
    );
    ensure!(
        !is_within(&copy, &office.folder),
        "a copy in the office's folder would be lost with it"
    );
    check_is_off_sticks(&copy)?;
    office.set_note(CHECKED, &office.today.to_string())?;
    println!("This copy opens the sticks of office {own}. Keep it away from this laptop.");
    let first = office.note(FIRST_COPY)?.map(PathBuf::from);
    if let Some(first) = first.filter(|first| first.exists() && !is_within(&copy, first)) {
        println!("You can now delete {}", first.display());
    }
    Ok(())
}

/// Says so after every command, until a copy has been checked.
pub fn remind(office: &Office) -> Result<()> {
    if office.note(OFFICE)?.is_some() && office.note(CHECKED)?.is_none() {
        log::warn!(
            "keep a copy of the key away from this laptop, and confirm it with `fovea-office check-key`"
        );
    }
    Ok(())
}

pub fn needed(office: &Office) -> Result<Key> {
    (office.key()?)
        .context("this office has no key: run `fovea-office init`, with --from if it had one")
}

/// Says so if the top of a stick has a key on it.
pub fn warn_of_copy(stick: &Path) {
    for file in stick.read_dir().into_iter().flatten().flatten() {
        let is_small = file
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() < 8192);
        if is_small && Key::open(&file.path()).is_ok() {
            log::warn!(
                "{} holds a secret key: take it off this stick",
                file.path().display()
            );
        }
    }
}

fn name(key: &Key) -> String {
    Enrolment::to(key).office()
}

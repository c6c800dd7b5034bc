//! The programme's key: making it, not losing it, and using it.

mod recovery;
mod stick;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use fovea_common::files::write_durably;
use fovea_records::Source;
use fovea_records::seal::{Key, Signed};
use fovea_screening::capture::read_file;
use fovea_screening::model::Pack;

pub use recovery::{CheckArgs, InitArgs, check, init, remind, warn_of_copy};
pub use stick::{StickArgs, write_stick};

use crate::office::{Office, check_is_off_sticks};

#[derive(clap::Args)]
pub struct SignArgs {
    /// The pack. Its signature is written beside it, and must go to the station with it
    pack: PathBuf,
}

pub fn sign(office: &Office, SignArgs { pack: file }: SignArgs) -> Result<()> {
    let key = recovery::needed(office)?;
    let bytes = read_file(&file).with_context(|| file.display().to_string())?;
    let signature = key.sign(Signed::Pack, &bytes);
    let pack = Pack::from_bytes(&file.display().to_string(), bytes.into())?;
    ensure!(
        !pack.is_research(),
        "{} is a research pack, which must not be used on patients",
        pack.id()
    );
    let path = Signed::file_beside(&file);
    write_durably(&path, |out| writeln!(out, "{signature}"))
        .with_context(|| format!("cannot write {}", path.display()))?;
    println!(
        "Signed {}. Put {} on the stick beside it.",
        pack.id(),
        path.display()
    );
    Ok(())
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// The backup's folder, such as fovea-1a2b3c4d/backup on the stick
    backup: PathBuf,
    /// The file to write. Keep it off that stick
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub fn write_restore_key(office: &Office, RestoreArgs { backup, out }: RestoreArgs) -> Result<()> {
    let source = Source::open(&backup, Some(&recovery::needed(office)?))?;
    let key: Key = match source.station_key()? {
        Some(key) if Source::is_sealed(&backup) => key,
        _ => bail!("{} is not the folder of a sealed backup", backup.display()),
    };
    ensure!(!out.exists(), "{} exists: name a new file", out.display());
    check_is_off_sticks(&out)?;
    write_durably(&out, |file| writeln!(file, "{}", key.secret()))
        .with_context(|| format!("cannot write {}", out.display()))?;
    println!(
        "{} opens this station's backups and no other's. On the new station, run\n\n    \
         sudo -u fovea fovea restore --key KEY BACKUP\n\nand then delete it.",
        out.display()
    );
    Ok(())
}

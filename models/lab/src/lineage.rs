//! A recipe that `extends` another.

use std::path::Path;

use anyhow::{Context, Result, bail};
use toml::{Table, Value};

const LONGEST_LINEAGE: usize = 8;

/// A file's keys over those of the file that it extends. Tables merge; a claim is not inherited.
pub(crate) fn read(path: &Path) -> Result<Table> {
    inherited(path, LONGEST_LINEAGE)
}

fn inherited(path: &Path, generations: usize) -> Result<Table> {
    let mut own: Table = std::fs::read_to_string(path)?.parse()?;
    let parent = match own.remove("extends") {
        None => return Ok(own),
        Some(Value::String(name)) if generations > 0 => path.with_file_name(name),
        Some(_) => bail!("extends must name a file, and go at most {LONGEST_LINEAGE} deep"),
    };
    let mut all =
        inherited(&parent, generations - 1).with_context(|| parent.display().to_string())?;
    all.remove("claim");
    for (key, value) in own {
        match (all.get_mut(&key), value) {
            (Some(Value::Table(old)), Value::Table(new)) => old.extend(new),
            (_, value) => drop(all.insert(key, value)),
        }
    }
    Ok(all)
}

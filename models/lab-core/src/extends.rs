//! A recipe that `extends` another.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use toml::{Table, Value};

const DEEPEST: usize = 8;
/// Keys that have a second spelling: their table, that spelling, and the usual one.
const ALIASES: [(Option<&str>, &str, &str); 4] = [
    (None, "copies", "augmentation"),
    (Some("data"), "drawn_share", "synthetic_share"),
    (Some("data"), "marred_share", "perturbed_share"),
    (Some("data"), "spoiled_share", "degraded_share"),
];

/// A file's keys over those of the file that it extends. Tables merge; a claim is not inherited.
pub fn read(path: &Path) -> Result<Table> {
    inherited(path, DEEPEST)
}

fn inherited(path: &Path, depth: usize) -> Result<Table> {
    let mut own: Table = std::fs::read_to_string(path)?.parse()?;
    resolve_aliases(&mut own)?;
    let parent = match own.remove("extends") {
        None => return Ok(own),
        Some(Value::String(name)) if depth > 0 => path.with_file_name(name),
        Some(_) => bail!("extends must name a file, and go at most {DEEPEST} deep"),
    };
    let mut all = inherited(&parent, depth - 1).with_context(|| parent.display().to_string())?;
    all.remove("claim");
    for (key, value) in own {
        match (all.get_mut(&key), value) {
            (Some(Value::Table(old)), Value::Table(new)) => old.extend(new),
            (_, value) => drop(all.insert(key, value)),
        }
    }
    Ok(all)
}

/// Comes before files are merged, since each may use either spelling.
fn resolve_aliases(file: &mut Table) -> Result<()> {
    for (within, alias, key) in ALIASES {
        let table = match within {
            Some(name) => file.get_mut(name).and_then(Value::as_table_mut),
            None => Some(&mut *file),
        };
        if let Some(table) = table
            && let Some(value) = table.remove(alias)
        {
            let other = table.insert(key.into(), value);
            ensure!(
                other.is_none(),
                "{alias} is another name for {key}: give only one"
            );
        }
    }
    Ok(())
}

#[test]
fn a_key_overrides_its_other_spelling_in_the_extended_file() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        read(&folder.path().join(name)).map_err(|error| error.to_string())
    };
    read(
        "a",
        "augmentation.each = 1\ndata = { degraded_share = 1, drawn_share = 1 }",
    )
    .unwrap();
    let merged = read(
        "b",
        "extends = 'a'\ncopies.each = 2\ndata.spoiled_share = 2",
    );
    let expected = "augmentation.each = 2\ndata = { degraded_share = 2, synthetic_share = 1 }";
    assert_eq!(merged, Ok(expected.parse().unwrap()));
    let both = read("c", "data = { marred_share = 1, perturbed_share = 2 }");
    assert!(both.unwrap_err().ends_with("give only one"));
}

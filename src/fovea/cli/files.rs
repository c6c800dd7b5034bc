//! Finds the photographs among the paths that a user gave.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fovea::capture::{Format, is_dicom_document, is_named_as_picture, unread_format};
use indicatif::{ProgressBar, ProgressStyle};
use walkdir::{DirEntry, WalkDir};

/// A file to screen, or a place that could not be searched.
pub struct Found {
    pub path: PathBuf,
    pub problem: Option<io::Error>,
}

/// Each file as given, and the photographs under each folder in order of name.
pub fn find(paths: &[PathBuf]) -> Vec<Found> {
    paths
        .iter()
        .flat_map(|path| {
            if path.is_dir() {
                search(path)
            } else {
                vec![file(path.clone())]
            }
        })
        .collect()
}

/// A bar for this many files, which shows only if there are several.
pub fn progress(files: usize) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} photographs, {eta} left")?;
    Ok(match files {
        ..=1 => ProgressBar::hidden(),
        _ => ProgressBar::new(files as u64).with_style(style),
    })
}

fn file(path: PathBuf) -> Found {
    Found {
        path,
        problem: None,
    }
}

fn search(folder: &Path) -> Vec<Found> {
    // `._` files and `.Trashes` hold no photographs of today's patients.
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let (mut found, mut passed_over) = (Vec::new(), 0);
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
    {
        match entry {
            Ok(entry) if !entry.file_type().is_file() => {}
            Ok(entry) if may_be_photograph(entry.path()) => found.push(file(entry.into_path())),
            Ok(_) => passed_over += 1,
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => found.push(Found {
                path: error.path().unwrap_or(folder).into(),
                problem: Some(error.into()),
            }),
        }
    }
    if passed_over > 0 {
        log::info!("passed over {passed_over} files that are not photographs");
    }
    if found.is_empty() {
        found.push(Found {
            path: folder.into(),
            problem: Some(io::Error::other("the folder holds no photographs")),
        });
    }
    found
}

/// A file that is named like a photograph, or cannot be read, gets a result rather than silence.
fn may_be_photograph(path: &Path) -> bool {
    let sniff = || -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(path)?
            .take(Format::SNIFFED_BYTES as u64)
            .read_to_end(&mut start)?;
        let is_picture = Format::sniff(&start).is_some() || unread_format(&start).is_some();
        Ok((is_picture || is_named_as_picture(path)) && !is_dicom_document(&start))
    };
    sniff().unwrap_or(true)
}

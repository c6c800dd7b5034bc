//! Plumbing that several of Fovea's crates need. It knows nothing of eyes, and is not meant for
//! other programs.

#[cfg(feature = "cli")]
pub mod cli;
pub mod files;
#[cfg(feature = "html")]
pub mod html;
#[cfg(feature = "spreadsheet")]
pub mod spreadsheet;
pub mod timing;
#[cfg(feature = "workbook")]
pub mod workbook;

/// The name that a plain enum's variant has in JSON, records, exports and serial lines.
pub fn word(variant: impl serde::Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(word)) => word,
        _ => String::new(),
    }
}

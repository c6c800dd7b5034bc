//! A programme's own rule for reading its files' paths.

use regex_lite::Regex;
use serde::Deserialize;

const GROUPS: [&str; 3] = ["patient", "eye", "study"];

/// A regular expression with any of the groups `patient`, `eye` and `study`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Pattern(Regex);

impl Pattern {
    /// What one of its groups finds in a path.
    pub(super) fn find<'a>(&self, group: &str, path: &'a str) -> Option<&'a str> {
        Some(self.0.captures(path)?.name(group)?.as_str())
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let regex = Regex::new(&text).map_err(|error| error.to_string())?;
        let names: Vec<_> = regex.capture_names().flatten().collect();
        let is_usable = !names.is_empty() && names.iter().all(|name| GROUPS.contains(name));
        is_usable
            .then(|| Self(regex.clone()))
            .ok_or("a pattern's groups must be named patient, eye or study".into())
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

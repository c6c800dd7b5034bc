//! An option that takes one of a library's values, which know nothing of the command line.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fovea_common::word;

/// Each value goes by its name in JSON, and has a line of help.
pub fn one_of<T>(choices: &'static [(T, &'static str)]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + serde::Serialize,
{
    let names =
        (choices.iter()).map(|(value, help)| PossibleValue::new(&*word(value).leak()).help(help));
    PossibleValuesParser::new(names).map(|name| {
        let mut values = choices.iter().map(|choice| choice.0);
        (values.find(|value| word(value).eq_ignore_ascii_case(&name))).expect("clap checked it")
    })
}

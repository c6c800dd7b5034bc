//! What every command line needs.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::word;

/// An option that takes one of a library's values. Each goes by its name in JSON, and has a line
/// of help.
pub fn one_of<T, const N: usize>(
    choices: [(T, &'static str); N],
) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + serde::Serialize + 'static,
{
    let names = choices.map(|(value, help)| PossibleValue::new(&*word(value).leak()).help(help));
    PossibleValuesParser::new(names).map(move |name| {
        let mut values = choices.iter().map(|choice| choice.0);
        (values.find(|value| word(value).eq_ignore_ascii_case(&name))).expect("clap checked it")
    })
}

/// Sends Fovea's own log to standard error.
pub fn start_log(is_verbose: bool) -> Result<(), log::SetLoggerError> {
    let level = match is_verbose {
        true => log::LevelFilter::Debug,
        false => log::LevelFilter::Info,
    };
    let format = simplelog::ConfigBuilder::new()
        .set_time_level(log::LevelFilter::Off)
        .add_filter_allow_str("fovea")
        .build();
    simplelog::WriteLogger::init(level, format, std::io::stderr())
}

//! A bar on the terminal for work that takes long.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It shows only the time taken until it is given a length.
pub fn bar(work: &str, length: Option<usize>) -> ProgressBar {
    let template = match length {
        Some(_) => "{msg} {wide_bar} {pos}/{len}, {eta} left",
        None => "{msg} {spinner} {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = ProgressBar::new(length.unwrap_or(0) as u64).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_millis(200));
    bar.with_message(work.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

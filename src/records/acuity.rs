//! Visual acuity, in the notations of the charts that camps use.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How well an eye sees. It keeps the notation in which it was given.
///
/// A bare number is decimal acuity, in which 1.0 is 6/6. LogMAR runs the other way, so it must be
/// named, as in `logMAR 0.3`. A bare number that is zero or less could only be logMAR, and is refused.
///
/// ```
/// use fovea_records::Acuity;
///
/// let acuity = |text: &str| text.parse::<Acuity>();
/// assert!(acuity("20/60")?.is_worse_than(acuity("6/12")?));
/// assert!(!acuity("0.3")?.is_worse_than(acuity("6/18")?));
/// assert_eq!(acuity("hm")?.to_string(), "HM");
/// # Ok::<(), fovea_records::BadAcuity>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Acuity(Notation);

/// Numbers are in hundredths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Snellen(i32, i32),
    Decimal(i32),
    LogMar(i32),
    /// An index into [`OFF_THE_CHART`].
    Low(usize),
}

/// Counts fingers, hand movements, perceives light, and does not. The first spelling is written.
const OFF_THE_CHART: [&[&str]; 4] = [
    &["CF", "FC", "CFCF", "FCCF"],
    &["HM"],
    &["PL", "LP", "PL+"],
    &["NPL", "NLP", "NOPL", "PL-"],
];

/// Text that is not an acuity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not an acuity such as 6/18, 20/60, 0.3, logMAR 0.5, CF, HM, PL or NPL")]
pub struct BadAcuity;

impl Acuity {
    /// A Snellen fraction, such as 6/12.
    pub const fn snellen(distance: u16, letters: u16) -> Self {
        Self(Notation::Snellen(
            distance as i32 * 100,
            letters as i32 * 100,
        ))
    }

    /// Whether it is at least one line of a chart worse.
    pub fn is_worse_than(self, other: Self) -> bool {
        self.line() > other.line()
    }

    /// The lines of a chart in this notation, from the best, and then what is off the chart.
    pub fn chart(self) -> impl Iterator<Item = Self> {
        let lines = match self.0 {
            Notation::Snellen(2000, _) => "20/20 20/30 20/40 20/60 20/80 20/100 20/200 20/400",
            Notation::Decimal(_) => "1.0 0.7 0.5 0.3 0.25 0.16 0.1 0.05",
            Notation::LogMar(_) => {
                "logMAR0 logMAR.2 logMAR.3 logMAR.5 logMAR.6 logMAR.8 logMAR1 logMAR1.3"
            }
            _ => "6/6 6/9 6/12 6/18 6/24 6/36 6/60 3/60",
        };
        let low = (0..OFF_THE_CHART.len()).map(|step| Self(Notation::Low(step)));
        lines.split(' ').flat_map(str::parse).chain(low)
    }

    /// Whether it was given as a bare number.
    pub(crate) fn is_decimal(self) -> bool {
        matches!(self.0, Notation::Decimal(_))
    }

    /// The nearest tenth of logMAR, since charts call one line 6/18, 20/60, 0.3 and logMAR 0.5.
    fn line(self) -> i32 {
        let of_ratio = |top: i32, bottom: i32| (f64::from(bottom) / f64::from(top)).log10();
        let log_mar = match self.0 {
            Notation::Snellen(distance, letters) => of_ratio(distance, letters),
            Notation::Decimal(value) => of_ratio(value, 100),
            Notation::LogMar(value) => f64::from(value) / 100.0,
            Notation::Low(step) => 4.0 + step as f64,
        };
        (log_mar * 10.0).round() as i32
    }
}

impl FromStr for Acuity {
    type Err = BadAcuity;

    fn from_str(text: &str) -> Result<Self, BadAcuity> {
        let text = String::from_iter(text.split_whitespace()).to_ascii_uppercase();
        let low = (OFF_THE_CHART.iter()).position(|spellings| spellings.contains(&&*text));
        let log_mar = text.strip_prefix("LOGMAR").or(text.strip_suffix("LOGMAR"));
        let notation = match (low, log_mar, text.split_once('/')) {
            (Some(step), ..) => Some(Notation::Low(step)),
            (_, Some(value), _) => hundredths(value, -0.5, 3.0).map(Notation::LogMar),
            (.., Some((distance, letters))) => snellen(distance, letters),
            _ => hundredths(&text, 0.01, 2.0).map(Notation::Decimal),
        };
        notation.map(Self).ok_or(BadAcuity)
    }
}

fn snellen(distance: &str, letters: &str) -> Option<Notation> {
    // 6/9P and 6/9-2 are the line 6/9, partly read.
    let letters = match letters.split_once(['+', '-']) {
        Some((line, "" | "1" | "2" | "3" | "4")) => line,
        _ => letters.strip_suffix('P').unwrap_or(letters),
    };
    let (distance, letters) = (
        hundredths(distance, 0.5, 20.0)?,
        hundredths(letters, 1.0, 1200.0)?,
    );
    // Nobody sees better than 6/3, so such a fraction is upside down.
    (distance <= 2 * letters).then_some(Notation::Snellen(distance, letters))
}

fn hundredths(text: &str, least: f64, most: f64) -> Option<i32> {
    let value: f64 = text.replace(',', ".").parse().ok()?;
    (least..=most)
        .contains(&value)
        .then(|| (value * 100.0).round() as i32)
}

impl fmt::Display for Acuity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |hundredths: i32| f64::from(hundredths) / 100.0;
        match self.0 {
            Notation::Snellen(top, bottom) => write!(f, "{}/{}", number(top), number(bottom)),
            Notation::Decimal(value) => write!(f, "{:?}", number(value)),
            Notation::LogMar(value) => write!(f, "logMAR {:?}", number(value)),
            Notation::Low(step) => f.write_str(OFF_THE_CHART[step][0]),
        }
    }
}

impl TryFrom<String> for Acuity {
    type Error = BadAcuity;

    fn try_from(text: String) -> Result<Self, BadAcuity> {
        text.parse()
    }
}

impl From<Acuity> for String {
    fn from(acuity: Acuity) -> Self {
        acuity.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_falls_on_its_line_of_the_chart_and_reads_back() {
        let lines: [&[&str]; 11] = [
            &["6/6", "20/20", "1", "1,0", "logMAR 0"],
            &["6/7.5", "20/25", "0.8"],
            &["6/9", "6/9p", "6 / 9-2", "20/30"],
            &["6/12", "20/40", "0.5", "0.3 logmar"],
            &["6/18", "20/60", "20/70", ".3", "LogMAR 0.48"],
            &["6/60", "20/200", "0.1", "logMAR 1.0"],
            &["3/60", "20/400", "0.05"],
            &["cf", "FC"],
            &["HM"],
            &["PL", "LP"],
            &["NPL", "no PL"],
        ];
        let all = || {
            (0..)
                .zip(lines)
                .flat_map(|(at, line)| line.iter().map(move |text| (at, text)))
        };
        for (line, text) in all() {
            let acuity: Acuity = text.parse().unwrap();
            assert_eq!(acuity.to_string().parse(), Ok(acuity));
            for (other_line, other) in all() {
                let is_worse = acuity.is_worse_than(other.parse().unwrap());
                assert_eq!(is_worse, line > other_line, "{text} {other}");
            }
        }
    }

    #[test]
    fn each_chart_gets_worse_line_by_line() {
        for notation in ["6/12", "20/40", "0.5", "logMAR 0.3"] {
            let acuity: Acuity = notation.parse().unwrap();
            let chart = Vec::from_iter(acuity.chart());
            assert_eq!((chart.len(), chart[2]), (12, acuity));
            assert!(chart.is_sorted_by(|better, worse| worse.is_worse_than(*better)));
        }
    }

    #[test]
    fn what_may_be_something_else_is_refused() {
        for text in [
            "",
            "0",
            "0.0",
            "-0.1",
            "18",
            "18/6",
            "6/0",
            "18-Jun",
            "6/18/2027",
            "46191",
            "NaN",
            "good",
            "6/6-6/60",
        ] {
            assert_eq!(text.parse::<Acuity>(), Err(BadAcuity), "{text}");
        }
    }
}

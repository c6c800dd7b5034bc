//! Choosing records by their day.

use std::str::FromStr;

use jiff::civil::Date;

/// Which records to read.
///
/// ```
/// use fovea_records::DayFilter;
///
/// assert_eq!("3".parse(), Ok(DayFilter::Number(3)));
/// assert_eq!("2027-01-05".parse(), Ok(DayFilter::Date(jiff::civil::date(2027, 1, 5))));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DayFilter {
    /// All of them.
    #[default]
    All,
    /// The last day that has any.
    Last,
    /// The day with this number.
    Number(u32),
    /// Those made on this date, by the station's clock.
    Date(Date),
    /// Those made from the first date to the second, by the station's clock.
    Between(Date, Date),
}

impl FromStr for DayFilter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let last = text.eq_ignore_ascii_case("last").then_some(Self::Last);
        let date = || text.parse().map(Self::Date).ok();
        let number = || text.parse().map(Self::Number).ok();
        last.or_else(date)
            .or_else(number)
            .ok_or("expected a date such as 2026-06-02, a day's number, or \"last\"")
    }
}

impl DayFilter {
    pub(super) fn condition_on(self, table: &str) -> String {
        match self {
            Self::All => "TRUE".into(),
            Self::Last => format!(
                "{table}.day = (SELECT max(day) FROM (SELECT max(day) AS day FROM visits UNION SELECT max(day) FROM captures))"
            ),
            Self::Number(number) => format!("{table}.day = {number}"),
            Self::Date(date) => format!("{table}.time LIKE '{date}%'"),
            Self::Between(first, last) => {
                format!("substr({table}.time, 1, 10) BETWEEN '{first}' AND '{last}'")
            }
        }
    }
}

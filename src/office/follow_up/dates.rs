//! Dates as people type them.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use jiff::civil::Date;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The one date within `possible` that the text can mean.
pub fn parse(text: &str, possible: RangeInclusive<Date>) -> Result<Date> {
    let mut all = readings(&text.to_lowercase());
    if all.is_empty() {
        let years = possible.start().year()..=possible.end().year();
        all.extend(years.flat_map(|year| readings(&format!("{} {year}", text.to_lowercase()))));
    }
    let within = Vec::from_iter(all.iter().filter(|date| possible.contains(date)));
    let (first, last) = (possible.start(), possible.end());
    match within[..] {
        [date] => Ok(*date),
        [one, other, ..] => bail!("{text:?} could be {one} or {other}: write it in that way"),
        [] if all.is_empty() => bail!("{text:?} is not yes, no or a date such as {last}"),
        [] => bail!("{text:?} is not between the screening on {first} and today, {last}"),
    }
}

fn readings(text: &str) -> BTreeSet<Date> {
    // A spreadsheet counts days from here, and shows the count in a cell that is not formatted.
    if let Ok(days @ 40_000..80_000) = text.parse::<i64>() {
        return BTreeSet::from([jiff::civil::date(1899, 12, 30) + jiff::Span::new().days(days)]);
    }
    if let Ok(date) = text.parse() {
        return BTreeSet::from([date]);
    }
    let words = text
        .split([' ', '/', '-', '.', ','])
        .filter(|word| !word.is_empty());
    let is_time = |word: &&str| word.contains(':') || ["am", "pm"].contains(word);
    let words = Vec::from_iter(words.filter(|word| !is_time(word)));
    let [one, two, three] = words[..] else {
        return BTreeSet::new();
    };
    let read = |[year, month, day]: [&str; 3]| {
        let named = MONTHS
            .iter()
            .position(|name| month.len() > 2 && name.starts_with(month));
        let month = named.map(|at| at as i8 + 1).or(month.parse().ok())?;
        let suffix = ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|end| day.strip_suffix(end));
        let century = [(2, 2000), (4, 0)]
            .into_iter()
            .find(|digits| digits.0 == year.len())?;
        let year = century.1 + year.parse::<i16>().ok()?;
        Date::new(year, month, suffix.unwrap_or(day).parse().ok()?).ok()
    };
    let orders = [[one, two, three], [three, two, one], [three, one, two]];
    orders.into_iter().filter_map(read).collect()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_date_is_read_however_it_is_spelt_unless_it_could_be_two() {
        let until = |last| date(2027, 1, 5)..=last;
        for text in [
            "2027-02-03",
            "2027/2/3",
            "3 Feb 2027",
            "February 3rd, 2027",
            "03-FEB-27",
            "3/2/2027",
            "02/03/27",
            "3.2.2027 10:30",
            "2027-02-03T00:00:00",
            "46421",
            "3 Feb",
        ] {
            assert_eq!(
                parse(text, until(date(2027, 2, 20))).unwrap(),
                date(2027, 2, 3),
                "{text}"
            );
        }
        for (text, cause) in [
            ("3/2/2027", "could be 2027-02-03 or 2027-03-02"),
            ("2027-01-04", "is not between"),
            ("2027-06-01", "is not between"),
            ("31/2/2027", "is not yes, no or a date"),
            ("next week", "is not yes, no or a date"),
        ] {
            let error = parse(text, until(date(2027, 4, 1)))
                .unwrap_err()
                .to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}

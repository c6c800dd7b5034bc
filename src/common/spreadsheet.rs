//! CSV as spreadsheets save it: any common separator, and perhaps a title above the header.

use csv::{StringRecord, StringRecordsIntoIter};

/// How far down the header may be, under titles and empty rows.
const HEADER_WITHIN: usize = 30;

/// How ZIP and OLE files begin, one of which every kind of workbook is.
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xD0\xCF\x11\xE0"];

/// Whether a file is a spreadsheet's own, and not text.
pub fn is_workbook(bytes: &[u8]) -> bool {
    WORKBOOKS.iter().any(|start| bytes.starts_with(start))
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark, as "Unicode text" is.
pub fn text(bytes: Vec<u8>) -> Option<String> {
    match &bytes[..] {
        [0xFF, 0xFE, rest @ ..] => String::from_utf16le(rest).ok(),
        [0xFE, 0xFF, rest @ ..] => String::from_utf16be(rest).ok(),
        // UTF-16 without its mark would pass for UTF-8.
        [0, ..] | [_, 0, ..] => None,
        _ => String::from_utf8(bytes).ok(),
    }
}

/// A table whose header has been found.
pub struct Table<'a, Header> {
    /// What was read from the header.
    pub header: Header,
    /// The separator under which the header made sense.
    pub separator: u8,
    /// The rows below it, trimmed, of any length.
    pub rows: StringRecordsIntoIter<&'a [u8]>,
}

impl<'a, Header> Table<'a, Header> {
    /// Finds the first row that `read_header` accepts.
    pub fn find(
        text: &'a str,
        read_header: impl Fn(&StringRecord) -> Option<Header>,
    ) -> Option<Self> {
        b",;\t|".iter().find_map(|&separator| {
            let mut reader = csv::ReaderBuilder::new();
            reader
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .trim(csv::Trim::All);
            let mut rows = reader.from_reader(text.as_bytes()).into_records();
            let header = rows
                .by_ref()
                .take(HEADER_WITHIN)
                .find_map(|row| read_header(&row.ok()?))?;
            Some(Self {
                header,
                separator,
                rows,
            })
        })
    }
}

/// Without it, Excel reads UTF-8 as the computer's old code page.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The full-width forms start formulas too in some locales.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Puts an apostrophe before what a spreadsheet would run as a formula or turn into another number.
pub fn as_text(cell: &str) -> String {
    // Excel drops leading zeros, reads 12E3 as 12000, and shows twelve digits as 1.2E+11.
    let is_altered = cell
        .parse::<f64>()
        .is_ok_and(|number| number.is_finite() && (number.to_string() != cell || cell.len() > 11));
    let mut text = String::from(if is_altered && !cell.starts_with(FORMULA_STARTS) {
        "'"
    } else {
        ""
    });
    // Where the list separator is not a comma, each of these starts a new cell.
    for piece in cell.split_inclusive([';', '\t', '\r', '\n']) {
        if piece
            .trim_start_matches([' ', '"'])
            .starts_with(FORMULA_STARTS)
        {
            text.push('\'');
        }
        text += piece;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        for (cell, written) in [
            ("=HYPERLINK(\"x\")", "'=HYPERLINK(\"x\")"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("a;=1+1", "a;'=1+1"),
            ("+254700000001", "'+254700000001"),
            ("007", "'007"),
            ("12E3", "'12E3"),
            ("123456789012", "'123456789012"),
            ("42", "42"),
            ("Nan", "Nan"),
            ("CAMP-0042", "CAMP-0042"),
        ] {
            assert_eq!(as_text(cell), written);
        }
    }
}

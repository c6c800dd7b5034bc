//! CSV as spreadsheets save it: any common separator, and perhaps a title above the header.

use csv::{StringRecord, StringRecordsIntoIter};

/// How far down the header may be, under titles and empty rows.
const HEADER_WITHIN: usize = 30;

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

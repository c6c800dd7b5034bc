//! The marker segments that every kind of JPEG stream is made of.

pub(super) const END_OF_IMAGE: u8 = 0xD9;
pub(super) const START_OF_SCAN: u8 = 0xDA;
pub(super) const RESTART_INTERVAL: u8 = 0xDD;
pub(super) const PROGRESSIVE: u8 = 0xC2;
pub(super) const LOSSLESS: u8 = 0xC3;
pub(super) const JPEG_LS: u8 = 0xF7;

const APP1: u8 = 0xE1;
const APP2: u8 = 0xE2;
const GAIN_MAP: [&[u8]; 2] = [b"hdrgm", b"urn:iso:std:iso:ts:21496"];

/// Takes the next marker and its content off the front of a stream, past any stray bytes.
pub(super) fn next_segment<'a>(stream: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let at = stream
        .array_windows()
        .position(|pair| matches!(pair, [0xFF, 0xC0..=0xFE]))?;
    let (marker, rest) = (stream[at + 1], &stream[at + 2..]);
    let (content, rest) = match marker {
        // Restarts, and the image's start and end, stand alone.
        0xD0..=END_OF_IMAGE => (&[][..], rest),
        _ => {
            let (length, rest) = rest.split_first_chunk()?;
            rest.split_at_checked(usize::from(u16::from_be_bytes(*length)).saturating_sub(2))?
        }
    };
    *stream = rest;
    Some((marker, content))
}

/// What a stream says before its first scan.
#[derive(Clone, Copy)]
pub(super) struct Header<'a> {
    /// The start-of-frame marker, which names the coding process.
    pub process: u8,
    pub bits: u8,
    pub frame: [u32; 2],
    /// Each component's ID, its two sampling factors, and its table.
    pub components: &'a [[u8; 3]],
    /// How many of them the first scan holds.
    pub scanned: usize,
    /// The index of a multi-picture file.
    index: Option<&'a [u8]>,
    is_gain_map: bool,
    /// Everything from that scan's data on.
    pub data: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn of(mut stream: &'a [u8]) -> Option<Self> {
        let (mut start_of_frame, mut index, mut is_gain_map) = (None, None, false);
        loop {
            match next_segment(&mut stream)? {
                (
                    marker @ (0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF | JPEG_LS),
                    content,
                ) => start_of_frame = Some((marker, content.split_first_chunk()?)),
                (START_OF_SCAN, content) => {
                    let (process, (&[bits, y0, y1, x0, x1, _], components)) = start_of_frame?;
                    return Some(Self {
                        process,
                        bits,
                        frame: [[x0, x1], [y0, y1]].map(|side| u16::from_be_bytes(side).into()),
                        components: components.as_chunks().0,
                        scanned: (*content.first()?).into(),
                        index,
                        is_gain_map,
                        data: stream,
                    });
                }
                (APP2, content) if content.starts_with(b"MPF\0") => index = Some(&content[4..]),
                (APP1 | APP2, content) => {
                    is_gain_map |= GAIN_MAP
                        .iter()
                        .any(|mark| memchr::memmem::find(content, mark).is_some())
                }
                _ => {}
            }
        }
    }

    /// Whether a second photograph follows, as in a stereo pair. Cameras also append previews, which
    /// are smaller, and maps of depth or gain, which are grey or say what they are.
    pub fn is_followed(&self) -> bool {
        const MOST_APPENDED: usize = 8;
        const THUMBNAIL_AREA: u64 = 256 * 256;
        let area = |header: &Header| u64::from(header.frame[0] * header.frame[1]);
        let least = match self.lists_a_preview() {
            Some(false) => THUMBNAIL_AREA.min(area(self)),
            _ => 3 * area(self) / 4,
        };
        let starts = memchr::memmem::find_iter(self.data, b"\xFF\xD8\xFF").take(MOST_APPENDED);
        let mut others = starts.filter_map(|start| Header::of(&self.data[start..]));
        others
            .any(|other| other.components.len() >= 3 && !other.is_gain_map && area(&other) >= least)
    }

    /// CIPA DC-007 5.2.3.3: the index gives each picture 16 bytes, which begin with its type.
    fn lists_a_preview(&self) -> Option<bool> {
        const ENTRIES: exif::Tag = exif::Tag(exif::Context::Tiff, 0xB002);
        const LARGE_THUMBNAIL: u8 = 1;
        let index = exif::Reader::new().read_raw(self.index?.into()).ok()?;
        let exif::Value::Undefined(entries, _) =
            &index.get_field(ENTRIES, exif::In::PRIMARY)?.value
        else {
            return None;
        };
        let class = if index.little_endian() { 2 } else { 1 };
        Some(
            entries
                .as_chunks::<16>()
                .0
                .iter()
                .any(|entry| entry[class] == LARGE_THUMBNAIL),
        )
    }

    /// How many zeros stand just before a restart marker or the end, and before how many of them.
    pub fn padding(&self) -> [usize; 2] {
        let (mut zeros, mut markers) = (0, 0);
        for at in memchr::memchr_iter(0xFF, self.data) {
            let Some(&marker @ (0xD0..=0xD7 | END_OF_IMAGE)) = self.data.get(at + 1) else {
                continue;
            };
            let before = self.data[..at]
                .iter()
                .rev()
                .skip_while(|&&byte| byte == 0xFF);
            zeros += before.take_while(|&&byte| byte == 0).count();
            markers += 1;
            if marker == END_OF_IMAGE {
                break;
            }
        }
        [zeros, markers]
    }
}

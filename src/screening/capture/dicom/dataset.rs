//! The top-level elements of a DICOM file, as far as its pixels.
//!
//! dicom-object allocates whatever length an element claims, and dicom-parser misreads a sequence
//! of VR `UN`. So only the headers of elements are left to a library.

use std::collections::HashMap;
use std::io::{self, Read};

use dicom_core::{DataElementHeader, Length, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_encoding::decode::Decode;
use dicom_encoding::decode::explicit_be::ExplicitVRBigEndianDecoder;
use dicom_encoding::decode::explicit_le::ExplicitVRLittleEndianDecoder;
use dicom_encoding::text::{SpecificCharacterSet, TextCodec};
use flate2::bufread::DeflateDecoder;

use super::{TRUNCATED, of_io, unsupported};
use crate::capture::{CaptureError, MAX_BYTES};

const MAX_NESTING: usize = 32;
const MAX_VALUE_BYTES: u32 = 1024;
const MAX_PALETTE_BYTES: u32 = 2 << 16;
const MAX_VALUES: usize = 1024;
/// Groups 0002 (file), 0008 (study), 0010 (patient), 0020 (laterality) and 0028 (pixel layout).
const WANTED_GROUPS: [u16; 5] = [0x02, 0x08, 0x10, 0x20, 0x28];
/// The group of items and delimiters, which have no VR.
const ITEMS: u16 = 0xFFFE;
const DELIMITERS: [Tag; 2] = [Tag(ITEMS, 0xE00D), Tag(ITEMS, 0xE0DD)];
#[expect(deprecated, reason = "it is retired, and old cameras still write it")]
const BIG_ENDIAN: &str = uids::EXPLICIT_VR_BIG_ENDIAN;
pub(super) const PALETTES: [Tag; 3] = [
    tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA,
    tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA,
    tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA,
];

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Implicit,
    LittleEndian,
    BigEndian,
}

/// The value of the Pixel Data element.
pub(super) enum PixelData<'a> {
    /// Uncompressed samples, and the VR and length that their header gives.
    Native(Box<dyn Read + 'a>, VR, u32),
    /// The table of frames' offsets, and then the fragments of their compressed data.
    Encapsulated(Vec<&'a [u8]>),
}

#[derive(Default)]
pub(super) struct Dataset {
    values: HashMap<Tag, Vec<u8>>,
    pub is_big_endian: bool,
}

impl Dataset {
    /// Reads a file from its first element. After an error, it keeps those that came before.
    pub fn read<'a>(&mut self, mut bytes: &'a [u8]) -> Result<PixelData<'a>, CaptureError> {
        while bytes.starts_with(&[2, 0]) {
            let header = header(&mut bytes, Encoding::LittleEndian)?;
            self.keep_or_skip(&mut bytes, header, true)?;
        }
        let syntax = self.text(tags::TRANSFER_SYNTAX_UID).unwrap_or_default();
        if syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN {
            let mut inflated =
                io::BufReader::new(DeflateDecoder::new(bytes)).take(MAX_BYTES + (1 << 20));
            let pixels = self.read_to_pixels(&mut inflated, Encoding::LittleEndian)?;
            return Ok(PixelData::Native(
                Box::new(inflated),
                pixels.vr,
                pixels.len.0,
            ));
        }
        // Some files name no syntax, or the wrong one, so the first element tells if it has a VR.
        self.is_big_endian = syntax == BIG_ENDIAN;
        let encoding = match bytes
            .get(4..6)
            .and_then(|vr| VR::from_binary([vr[0], vr[1]]))
        {
            None => Encoding::Implicit,
            Some(_) if self.is_big_endian => Encoding::BigEndian,
            Some(_) => Encoding::LittleEndian,
        };
        let pixels = self.read_to_pixels(&mut bytes, encoding)?;
        if let Some(length) = pixels.len.get() {
            let samples = bytes.get(..length as usize).ok_or(TRUNCATED)?;
            return Ok(PixelData::Native(Box::new(samples), pixels.vr, length));
        }
        let mut items = Vec::new();
        // Some files end without the delimiter. The codec knows whether its own data is whole.
        while !bytes.is_empty() && items.len() <= usize::from(u16::MAX) {
            let item = header(&mut bytes, Encoding::Implicit)?;
            if DELIMITERS.contains(&item.tag) {
                break;
            }
            items.push(bytes.split_off(..item.len.0 as usize).ok_or(TRUNCATED)?);
        }
        Ok(PixelData::Encapsulated(items))
    }

    fn read_to_pixels(
        &mut self,
        source: &mut dyn Read,
        encoding: Encoding,
    ) -> Result<DataElementHeader, CaptureError> {
        // The encoding within each open sequence or item. One of known length is skipped whole.
        let mut open = Vec::new();
        loop {
            let current = open.last().copied().unwrap_or(encoding);
            let header = header(source, current)?;
            if DELIMITERS.contains(&header.tag) {
                open.pop();
            } else if header.tag == tags::PIXEL_DATA && open.is_empty() {
                return Ok(header);
            } else if header.len.is_defined() {
                // Nested elements can name other patients, and nested pixels are an icon.
                self.keep_or_skip(source, header, open.is_empty())?;
            } else if open.len() == 2 * MAX_NESTING {
                return Err(unsupported(format!(
                    "sequences nested over {MAX_NESTING} deep"
                )));
            } else {
                // PS3.5 6.2.2: the content of an unknown sequence has implicit VRs.
                let is_unknown = header.vr == VR::UN && header.tag.group() != ITEMS;
                open.push(if is_unknown {
                    Encoding::Implicit
                } else {
                    current
                });
            }
        }
    }

    fn keep_or_skip(
        &mut self,
        source: &mut dyn Read,
        header: DataElementHeader,
        is_own: bool,
    ) -> Result<(), CaptureError> {
        let (tag, length) = (header.tag, header.len.0);
        let most = if PALETTES.contains(&tag) {
            MAX_PALETTE_BYTES
        } else {
            MAX_VALUE_BYTES
        };
        let is_wanted = is_own
            && WANTED_GROUPS.contains(&tag.group())
            && length <= most
            && self.values.len() < MAX_VALUES;
        let (mut content, mut value) = (source.take(length.into()), Vec::new());
        match is_wanted {
            true => io::copy(&mut content, &mut value),
            false => io::copy(&mut content, &mut io::sink()),
        }
        .map_err(of_io)?;
        (content.limit() == 0).ok_or(TRUNCATED)?;
        self.values.extend(is_wanted.then_some((tag, value)));
        Ok(())
    }

    pub fn bytes(&self, tag: Tag) -> &[u8] {
        self.values.get(&tag).map_or(&[], Vec::as_slice)
    }

    /// An element's text without its padding; `None` if it is absent or blank.
    pub fn text(&self, tag: Tag) -> Option<String> {
        let named = String::from_utf8_lossy(self.bytes(tags::SPECIFIC_CHARACTER_SET));
        let characters = named
            .split('\\')
            .next()
            .and_then(SpecificCharacterSet::from_code);
        let text = characters
            .unwrap_or_default()
            .decode(self.bytes(tag))
            .ok()?;
        Some(text.trim_matches([' ', '\0']).to_owned()).filter(|text| !text.is_empty())
    }

    /// An element's 16-bit values.
    pub fn words(&self, tag: Tag) -> impl Iterator<Item = u16> {
        let word = if self.is_big_endian {
            u16::from_be_bytes
        } else {
            u16::from_le_bytes
        };
        self.bytes(tag).as_chunks().0.iter().copied().map(word)
    }

    pub fn number(&self, tag: Tag) -> Option<u32> {
        self.words(tag).next().map(u32::from)
    }
}

fn header(source: &mut dyn Read, encoding: Encoding) -> Result<DataElementHeader, CaptureError> {
    let decoded = match encoding {
        Encoding::LittleEndian => ExplicitVRLittleEndianDecoder::default().decode_header(source),
        Encoding::BigEndian => ExplicitVRBigEndianDecoder::default().decode_header(source),
        // The library's would link its whole dictionary, for VRs that are not needed here.
        Encoding::Implicit => {
            let mut bytes = [0; 8];
            source.read_exact(&mut bytes).map_err(of_io)?;
            let fields = u64::from_le_bytes(bytes);
            let tag = Tag(fields as u16, (fields >> 16) as u16);
            return Ok(DataElementHeader::new(
                tag,
                VR::UN,
                Length((fields >> 32) as u32),
            ));
        }
    };
    decoded.map(|(header, _)| header).map_err(|_| TRUNCATED)
}

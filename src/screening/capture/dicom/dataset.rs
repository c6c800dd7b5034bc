//! The top-level elements of a DICOM file, with its pixels left in place.
//!
//! dicom-object allocates whatever length an element claims and recurses into sequences, so one
//! flipped byte could exhaust a board. The lazy reader lets each length be checked first.

use std::collections::HashMap;
use std::io::Cursor;

use dicom_core::{PrimitiveValue, Tag};
use dicom_dictionary_std::{tags, uids};
use dicom_encoding::TransferSyntaxIndex;
use dicom_parser::dataset::LazyDataToken;
use dicom_parser::dataset::lazy_read::LazyDataSetReader;
use dicom_parser::stateful::decode::StatefulDecode;
use dicom_transfer_syntax_registry::TransferSyntaxRegistry;

use super::{damaged, unsupported};
use crate::capture::{CaptureError, Format};

const MAX_NESTING: u32 = 32;
const MAX_VALUE_BYTES: u32 = 1024;
/// Groups 0002 (file), 0008 (study), 0010 (patient), 0020 (laterality) and 0028 (pixel layout).
const WANTED_GROUPS: [u16; 5] = [0x02, 0x08, 0x10, 0x20, 0x28];

#[derive(Default)]
pub(super) struct Dataset<'a> {
    values: HashMap<Tag, PrimitiveValue>,
    /// Uncompressed pixels as one piece, or the fragments of a compressed frame.
    pub pixel_data: Vec<&'a [u8]>,
}

impl<'a> Dataset<'a> {
    /// Splits what follows the magic number into the file's own group and the rest.
    pub fn read_file_group(bytes: &'a [u8]) -> Result<(Self, &'a [u8]), CaptureError> {
        // PS3.10 7.1: the group opens with a 12-byte element that holds the length of the others.
        let split = |length| {
            bytes
                .split_at_checked(length)
                .ok_or(CaptureError::Truncated(Format::Dicom))
        };
        let read = |bytes| Self::read(bytes, uids::EXPLICIT_VR_LITTLE_ENDIAN);
        let length = read(split(12)?.0)?.number(tags::FILE_META_INFORMATION_GROUP_LENGTH);
        let length = length.ok_or_else(|| damaged("its header states no length"))?;
        let (group, rest) = split((length as usize).saturating_add(12))?;
        Ok((read(group)?, rest))
    }

    pub fn read(bytes: &'a [u8], transfer_syntax: &str) -> Result<Self, CaptureError> {
        let syntax = TransferSyntaxRegistry.get(transfer_syntax);
        let syntax =
            syntax.ok_or_else(|| unsupported(format!("transfer syntax {transfer_syntax}")))?;
        let mut reader =
            LazyDataSetReader::new_with_ts(Cursor::new(bytes), syntax).map_err(damaged)?;
        let span = |start: u64, length: u32| {
            let rest = bytes.get(start as usize..).unwrap_or_default();
            rest.get(..length as usize)
                .ok_or(CaptureError::Truncated(Format::Dicom))
        };
        let mut dataset = Self::default();
        let (mut nesting, mut items) = (0, 0);
        while let Some(token) = reader.advance() {
            let token = token.map_err(damaged)?;
            match &token {
                LazyDataToken::SequenceStart { .. } | LazyDataToken::PixelSequenceStart => {
                    (nesting, items) = (nesting + 1, 0);
                    if nesting > MAX_NESTING {
                        return Err(unsupported(format!(
                            "sequences nested over {MAX_NESTING} deep"
                        )));
                    }
                }
                LazyDataToken::SequenceEnd => nesting = nesting.saturating_sub(1),
                LazyDataToken::ItemStart { .. } => items += 1,
                // The first item is a table of offsets, and deeper pixels are an icon.
                LazyDataToken::LazyItemValue { len, decoder } if nesting == 1 && items > 1 => {
                    dataset.pixel_data.push(span(decoder.position(), *len)?);
                }
                // Nested elements can name other patients.
                LazyDataToken::LazyValue { header, decoder } if nesting == 0 => {
                    let (tag, value) = (header.tag, span(decoder.position(), header.len.0)?);
                    if tag == tags::PIXEL_DATA {
                        dataset.pixel_data.push(value);
                    } else if WANTED_GROUPS.contains(&tag.group())
                        && header.len.0 <= MAX_VALUE_BYTES
                    {
                        dataset
                            .values
                            .insert(tag, token.into_value().map_err(damaged)?);
                        continue;
                    }
                }
                _ => {}
            }
            token.skip().map_err(damaged)?;
        }
        Ok(dataset)
    }

    /// An element's text without its padding; `None` if it is absent or blank.
    pub fn text(&self, tag: Tag) -> Option<String> {
        let text = self.values.get(&tag)?.to_str();
        Some(text.trim_matches([' ', '\0']).to_owned()).filter(|text| !text.is_empty())
    }

    pub fn number(&self, tag: Tag) -> Option<u32> {
        self.values.get(&tag)?.to_int().ok()
    }
}

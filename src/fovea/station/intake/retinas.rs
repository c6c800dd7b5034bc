//! The vessel signatures of the open day's photographs.

use fovea_records::{Digest, Store, StoreError};
use fovea_screening::capture::decode;
use fovea_screening::vessels::{Gallery, Matches, Signature};

#[derive(Default)]
pub(super) struct Retinas {
    gallery: Gallery,
    day: u32,
    next_photo: u32,
}

impl Retinas {
    /// The day's photographs that show this retina.
    pub(super) fn find(
        &mut self,
        signature: &Signature,
        store: &Store,
    ) -> Result<Matches, StoreError> {
        self.forget_closed_day(store)?;
        let unknown = store.retinas_of_the_day(self.next_photo)?;
        for &(photo, content) in &unknown[unknown.len().saturating_sub(Gallery::CAPACITY)..] {
            self.next_photo = photo + 1;
            if let Some(signature) = stored(content, store) {
                self.gallery.add(photo, signature);
            }
        }
        Ok(self.gallery.find(signature))
    }

    fn forget_closed_day(&mut self, store: &Store) -> Result<(), StoreError> {
        let day = store.day_number()?;
        if day != self.day {
            *self = Self {
                day,
                ..Self::default()
            };
        }
        Ok(())
    }
}

/// One that a power cut, a restore or an upgrade has left out is made again from the preview.
fn stored(content: Digest, store: &Store) -> Option<Signature> {
    let photographs = store.photographs();
    let kept = photographs
        .signature(content)
        .filter(|bytes| !bytes.is_empty());
    kept.and_then(|bytes| Signature::from_bytes(&bytes))
        .or_else(|| {
            let signature = Signature::of(
                &decode(&photographs.preview(content)?, u32::MAX)
                    .ok()?
                    .pixels,
            );
            photographs.keep_signature(content, &signature.to_bytes());
            Some(signature)
        })
}

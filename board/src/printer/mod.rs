//! An ESC/POS receipt printer that may be missing, stalled or out of paper.

mod escpos;
mod port;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread;

use rustix::fs::{Access, access};

use crate::display::Frame;
use crate::outage::Outage;
use port::Port;

/// Prints pages of type `T`, in order.
pub struct Printer<T>(Sender<T>);

impl<T: Send + 'static> Printer<T> {
    /// `draw` gives a page's picture, dark on light. `report` hears whether the printer took it.
    ///
    /// A page that fails is not tried again, nor are those that waited behind it: paper that comes
    /// out minutes later may be handed to the wrong person.
    pub fn spawn(
        device: PathBuf,
        draw: impl Fn(&T) -> Frame + Send + 'static,
        report: impl Fn(T, bool) + Send + 'static,
    ) -> Self {
        let (sender, pages) = mpsc::channel();
        thread::spawn(move || {
            let mut outage = Outage::of(format!("printer {}", device.display()));
            let mut is_broken_off = false;
            for page in &pages {
                match print(&device, &draw(&page), &mut is_broken_off) {
                    Ok(()) => {
                        outage.end();
                        report(page, true);
                    }
                    Err(error) => {
                        outage.begin(error);
                        // Gathered first, so that a page sent in answer to the report is tried.
                        let failed = Vec::from_iter([page].into_iter().chain(pages.try_iter()));
                        failed.into_iter().for_each(|page| report(page, false));
                    }
                }
            }
        });
        Self(sender)
    }

    /// Queues a page. Never waits.
    pub fn print(&self, page: T) {
        let _ = self.0.send(page);
    }
}

fn print(device: &Path, frame: &Frame, is_broken_off: &mut bool) -> io::Result<()> {
    let mut port = Port::open(device)?;
    if *is_broken_off {
        port.send(&escpos::end_of_broken_page(frame.image.width()))?;
        *is_broken_off = false;
    }
    port.check()?;
    *is_broken_off = true;
    port.send(&escpos::page(frame))?;
    *is_broken_off = false;
    // The paper may have run out on the way.
    port.check()
}

/// Checks that a printer could be used, without taking it from a program that is printing.
pub fn probe(device: &Path) -> io::Result<()> {
    if device.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    Ok(access(device, Access::READ_OK | Access::WRITE_OK)?)
}

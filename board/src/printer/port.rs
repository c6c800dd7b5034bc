//! A printer's device file, on which nothing waits for ever.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

use super::escpos;

/// A printer that takes nothing for this long has stalled.
const STALL: Duration = Duration::from_secs(5);
/// Many cheap printers never answer, so silence is no fault.
const TO_ANSWER: Duration = Duration::from_millis(300);

pub(super) struct Port {
    file: File,
    /// A file or pipe would give back what was written to it.
    can_answer: bool,
}

impl Port {
    pub(super) fn open(device: &Path) -> io::Result<Self> {
        let can_answer = device.metadata()?.file_type().is_char_device();
        let access = match can_answer {
            true => OFlags::RDWR,
            false => OFlags::WRONLY | OFlags::APPEND,
        };
        let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(device, flags, Mode::empty())?);
        // A terminal line would put a carriage return before each byte of value 10.
        if let Ok(mut settings) = tcgetattr(&file) {
            settings.make_raw();
            tcsetattr(&file, OptionalActions::Now, &settings)?;
        }
        Ok(Self { file, can_answer })
    }

    /// Returns once the printer has taken it all, since closing a USB printer drops what it has not.
    pub(super) fn send(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let mut progressed = Instant::now();
        loop {
            let left = STALL.checked_sub(progressed.elapsed());
            let left = left.ok_or_else(|| io::Error::other("it has stalled"))?;
            let left = Timespec::try_from(left).map_err(io::Error::other)?;
            match poll(&mut [PollFd::new(&self.file, PollFlags::OUT)], Some(&left)) {
                Ok(0) | Err(rustix::io::Errno::INTR) => continue,
                ready => ready?,
            };
            if bytes.is_empty() {
                return Ok(());
            }
            match self.file.write(bytes) {
                Ok(0) => {}
                Ok(count) => (bytes, progressed) = (&bytes[count..], Instant::now()),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Fails if the printer says that it cannot print.
    pub(super) fn check(&mut self) -> io::Result<()> {
        if !self.can_answer {
            return Ok(());
        }
        // An answer that came too late for an earlier question.
        self.last_byte();
        self.send(&escpos::ASK_STATUS)?;
        let asked = Instant::now();
        while asked.elapsed() < TO_ANSWER {
            if let Some(status) = self.last_byte() {
                return escpos::trouble(status)
                    .map_or(Ok(()), |cause| Err(io::Error::other(cause)));
            }
            // Not `poll`: some printers are always ready with nothing to say.
            std::thread::sleep(TO_ANSWER / 30);
        }
        Ok(())
    }

    fn last_byte(&mut self) -> Option<u8> {
        let mut bytes = [0; 256];
        let count = self.file.read(&mut bytes).ok()?;
        bytes[..count].last().copied()
    }
}

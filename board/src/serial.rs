//! A line-based serial port that may be missing, stalled or noisy.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use serialport::TTYPort;

use crate::outage::Outage;

/// The longest line that is read, in bytes. A longer one is dropped whole.
pub const MAX_LINE: usize = 256;
/// How many lines wait for a port that takes none. Beyond that the oldest are dropped.
pub const MAX_BACKLOG: usize = 1024;
/// How many lines are read in a second. The rest are dropped.
pub const MAX_LINES_A_SECOND: u32 = 200;

const RETRY: Duration = Duration::from_millis(500);

/// What a port reports.
#[derive(Debug, PartialEq, Eq)]
pub enum Received {
    /// The port has been opened, for the first time or again.
    Connected,
    /// A line, without its ending.
    Line(Vec<u8>),
    /// A line longer than [`MAX_LINE`].
    TooLong,
}

#[derive(Default)]
struct Backlog {
    lines: Mutex<VecDeque<String>>,
    filled: Condvar,
}

/// A serial port at 8 data bits, no parity and one stop bit.
pub struct Serial(Arc<Backlog>);

impl Serial {
    /// Keeps `device` open for as long as the program runs.
    pub fn spawn(
        device: PathBuf,
        baud: u32,
        mut receive: impl FnMut(Received) + Send + 'static,
    ) -> Self {
        let backlog = Arc::new(Backlog::default());
        let serial = Self(backlog.clone());
        thread::spawn(move || {
            let mut outage = Outage::of(format!("serial port {}", device.display()));
            loop {
                let Err(error) = open(&device, baud).and_then(|port| {
                    outage.end();
                    receive(Received::Connected);
                    serve(port, &backlog, &mut receive)
                });
                outage.begin(error);
                thread::sleep(RETRY);
            }
        });
        serial
    }

    /// Queues a line, which is sent with CR LF. Never waits.
    pub fn send(&self, line: &str) {
        let mut lines = self.0.lines.lock().unwrap();
        if lines.len() >= MAX_BACKLOG {
            lines.pop_front();
        }
        lines.push_back(format!("{line}\r\n"));
        self.0.filled.notify_one();
    }
}

/// Checks that a port could be used, without changing its settings or taking its input.
pub fn probe(device: &Path) -> io::Result<()> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK;
    if !rustix::termios::isatty(rustix::fs::open(device, flags, Mode::empty())?) {
        return Err(io::Error::other("it is not a serial port"));
    }
    // A Pi comes with a login prompt on its port, which would answer the commands itself.
    let consoles = std::fs::read_to_string("/sys/class/tty/console/active").unwrap_or_default();
    let device = device.canonicalize()?;
    let is_this = |name| Path::new("/dev").join(name) == device;
    if consoles.split_whitespace().any(is_this) {
        return Err(io::Error::other("it is the system's console"));
    }
    Ok(())
}

fn open(device: &Path, baud: u32) -> io::Result<TTYPort> {
    // DTR cannot be set on a pseudo-terminal or USB gadget, and an exclusive hold on one can
    // outlive a killed process.
    let port = serialport::new(device.to_string_lossy(), baud)
        .preserve_dtr_on_open()
        .exclusive(false);
    Ok(port.timeout(RETRY).open_native()?)
}

/// Reads and writes until the port fails.
fn serve(
    mut port: TTYPort,
    backlog: &Backlog,
    receive: &mut impl FnMut(Received),
) -> io::Result<Infallible> {
    let writer = port.try_clone_native()?;
    let failed = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| write_backlog(writer, backlog, &failed));
        let mut splitter = Splitter::new();
        let mut buffer = [0; 512];
        let error = loop {
            match port.read(&mut buffer) {
                Ok(0) => break ErrorKind::UnexpectedEof.into(),
                Ok(count) => buffer[..count]
                    .iter()
                    .filter_map(|&byte| splitter.push(byte))
                    .for_each(&mut *receive),
                Err(error) if !is_passing(&error) => break error,
                Err(_) => {}
            }
            if failed.load(Ordering::Relaxed) {
                break io::Error::other("cannot write");
            }
        };
        failed.store(true, Ordering::Relaxed);
        Err(error)
    })
}

fn write_backlog(mut port: TTYPort, backlog: &Backlog, failed: &AtomicBool) {
    while !failed.load(Ordering::Relaxed) {
        let lines = backlog.lines.lock().unwrap();
        let line = backlog
            .filled
            .wait_timeout_while(lines, RETRY, |lines| lines.is_empty())
            .unwrap()
            .0
            .pop_front();
        let mut rest = line.as_deref().unwrap_or_default().as_bytes();
        while !rest.is_empty() && !failed.load(Ordering::Relaxed) {
            match port.write(rest) {
                Ok(count) => rest = &rest[count..],
                Err(error) if is_passing(&error) => {}
                Err(_) => failed.store(true, Ordering::Relaxed),
            }
        }
        if !rest.is_empty() {
            backlog
                .lines
                .lock()
                .unwrap()
                .push_front(line.unwrap_or_default());
        }
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::TimedOut | ErrorKind::Interrupted | ErrorKind::WouldBlock
    )
}

/// Cuts bytes into lines of bounded length and rate.
struct Splitter {
    line: Vec<u8>,
    second: Instant,
    lines_this_second: u32,
}

impl Splitter {
    fn new() -> Self {
        Self {
            line: Vec::new(),
            second: Instant::now(),
            lines_this_second: 0,
        }
    }

    fn push(&mut self, byte: u8) -> Option<Received> {
        if !matches!(byte, b'\r' | b'\n') {
            if self.line.len() <= MAX_LINE {
                self.line.push(byte);
            }
            return None;
        }
        let line = Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty())?;
        if self.second.elapsed() >= Duration::from_secs(1) {
            (self.second, self.lines_this_second) = (Instant::now(), 0);
        }
        self.lines_this_second = self.lines_this_second.saturating_add(1);
        let received = if line.len() > MAX_LINE {
            Received::TooLong
        } else {
            Received::Line(line)
        };
        (self.lines_this_second <= MAX_LINES_A_SECOND).then_some(received)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::sync::mpsc;

    use serialport::SerialPort;

    use super::*;

    const PATIENCE: Duration = Duration::from_secs(30);

    #[test]
    fn any_ending_splits_lines_and_a_long_one_is_dropped_whole() {
        let mut splitter = Splitter::new();
        let bytes = [b"a\r\nb\rc\n", &[b'x'; MAX_LINE + 1][..], b"\nd\n"].concat();
        let lines: Vec<_> = bytes
            .into_iter()
            .filter_map(|byte| splitter.push(byte))
            .collect();
        let line = |text: &str| Received::Line(text.into());
        assert_eq!(
            lines,
            [
                line("a"),
                line("b"),
                line("c"),
                Received::TooLong,
                line("d")
            ]
        );
    }

    #[test]
    fn a_port_that_comes_and_goes_gets_the_newest_lines() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("tty");
        let (sender, received) = mpsc::channel();
        let serial = Serial::spawn(link.clone(), 115_200, move |what| drop(sender.send(what)));
        (0..=MAX_BACKLOG).for_each(|number| serial.send(&number.to_string()));
        for expected in [1..MAX_BACKLOG + 1, 0..0] {
            let (mut far, near) = TTYPort::pair().unwrap();
            far.set_timeout(PATIENCE).unwrap();
            std::os::unix::fs::symlink(near.name().unwrap(), &link).unwrap();
            assert_eq!(received.recv_timeout(PATIENCE), Ok(Received::Connected));
            far.write_all(b"ping\n").unwrap();
            assert_eq!(
                received.recv_timeout(PATIENCE),
                Ok(Received::Line(b"ping".into()))
            );
            let mut lines = BufReader::new(far).lines().map(Result::unwrap);
            expected.for_each(|number| assert_eq!(lines.next().unwrap(), number.to_string()));
            serial.send("pong");
            assert_eq!(lines.next().unwrap(), "pong");
            std::fs::remove_file(&link).unwrap();
        }
    }
}

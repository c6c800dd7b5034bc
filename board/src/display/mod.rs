//! Panels of any kind behind one picture in memory.

mod frame;
mod framebuffer;
mod gpio;
mod oled;
mod png;
mod reset;
mod settings;
mod spi;
mod terminal;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use frame::{Frame, Shape};
use rustix::fs::{Access, access};
pub use settings::{Kind, Settings};

use crate::outage::Outage;

/// How often a missing panel is looked for and a present one checked.
const CHECK_EVERY: Duration = Duration::from_secs(2);

/// Something that can show a [`Frame`].
trait Panel {
    /// The frame that it takes.
    fn shape(&self) -> Shape;

    fn show(&mut self, frame: &Frame) -> io::Result<()>;

    /// Makes sure that `frame` is still showing. An error has the panel opened afresh.
    fn check(&mut self, _frame: &Frame) -> io::Result<()> {
        Ok(())
    }
}

fn open(settings: &Settings) -> io::Result<Box<dyn Panel>> {
    Ok(match settings.kind {
        Kind::Auto if io::stdout().is_terminal() => Box::new(terminal::Terminal),
        Kind::Terminal => Box::new(terminal::Terminal),
        Kind::Auto | Kind::Framebuffer => {
            Box::new(framebuffer::Framebuffer::open(settings.device())?)
        }
        Kind::St7789 | Kind::Ili9341 => spi::open(settings)?,
        Kind::Ssd1306 => oled::open(settings)?,
        Kind::Png => Box::new(png::Png::open(settings)?),
        Kind::None => return Err(io::ErrorKind::Unsupported.into()),
    })
}

/// Says what panel there is, without touching its picture. `Auto` is taken as a service takes it.
pub fn probe(settings: &Settings) -> io::Result<String> {
    let device = settings.device();
    let naming = |path: &Path, error| io::Error::other(format!("{}: {error}", path.display()));
    let found = match settings.kind {
        Kind::None => return Ok("turned off".into()),
        Kind::Terminal => return Ok("the terminal".into()),
        Kind::Png => return Ok("PNG files".into()),
        Kind::Auto | Kind::Framebuffer => {
            let size = framebuffer::Framebuffer::open(device)?.shape().size;
            format!("shows {}×{}", size.width, size.height)
        }
        Kind::Ssd1306 => {
            oled::probe(settings).map_err(|error| naming(device, error))?;
            "has a panel that answers".into()
        }
        Kind::St7789 | Kind::Ili9341 => {
            for path in [device, &gpio::chip(settings.gpio_chip.as_deref())?] {
                access(path, Access::READ_OK | Access::WRITE_OK)
                    .map_err(|error| naming(path, error.into()))?;
            }
            "is there; an SPI panel cannot answer, so look at it".into()
        }
    };
    Ok(format!("{} {found}", device.display()))
}

/// A display that shows the latest `Scene` it was given, whenever its panel is there.
pub struct Display<Scene> {
    scenes: Sender<Scene>,
    thread: JoinHandle<()>,
}

impl<Scene: Send + 'static> Display<Scene> {
    /// Starts the display. `paint` draws a scene on a frame of whatever shape the panel has.
    pub fn spawn(
        settings: Settings,
        paint: impl FnMut(&Scene, &mut Frame) + Send + 'static,
    ) -> Self {
        let (scenes, inbox) = mpsc::channel();
        let thread = thread::spawn(move || match settings.kind {
            Kind::None => inbox.iter().for_each(drop),
            _ => serve(&inbox, || open(&settings), paint),
        });
        Self { scenes, thread }
    }

    /// Replaces what is shown. Never waits.
    pub fn show(&self, scene: Scene) {
        let _ = self.scenes.send(scene);
    }

    /// Whether drawing has crashed, which leaves an old picture on the panel.
    pub fn has_stopped(&self) -> bool {
        self.thread.is_finished()
    }

    /// Gives the last scene a moment to reach the panel.
    pub fn close(self) {
        drop(self.scenes);
        let deadline = Instant::now() + CHECK_EVERY;
        while !self.thread.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
    }
}

fn serve<Scene>(
    inbox: &Receiver<Scene>,
    mut open: impl FnMut() -> io::Result<Box<dyn Panel>>,
    mut paint: impl FnMut(&Scene, &mut Frame),
) {
    let Ok(mut scene) = inbox.recv() else { return };
    let mut outage = Outage::of("display".into());
    let mut showing: Option<(Box<dyn Panel>, Frame)> = None;
    let mut is_stale = true;
    loop {
        // Scenes that came while the panel was busy are out of date.
        if let Some(newer) = inbox.try_iter().last() {
            (scene, is_stale) = (newer, true);
        }
        let checked = showing.take().and_then(|(mut panel, frame)| {
            (is_stale || panel.check(&frame).is_ok()).then_some((panel, frame))
        });
        showing = match checked {
            Some(unchanged) if !is_stale => Some(unchanged),
            checked => {
                let shown = checked
                    .map_or_else(&mut open, |(panel, _)| Ok(panel))
                    .and_then(|mut panel| {
                        let mut frame = Frame::new(panel.shape());
                        paint(&scene, &mut frame);
                        panel.show(&frame).map(|()| (panel, frame))
                    });
                shown
                    .inspect(|_| outage.end())
                    .map_err(|error| outage.begin(error))
                    .ok()
            }
        };
        match inbox.recv_timeout(CHECK_EVERY) {
            Ok(newer) => (scene, is_stale) = (newer, true),
            Err(RecvTimeoutError::Timeout) => is_stale = false,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// The drivers' errors implement only `Debug`.
fn driver_error(error: impl std::fmt::Debug) -> io::Error {
    io::Error::other(format!("{error:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Reporting(Sender<Vec<String>>);

    impl Panel for Reporting {
        fn shape(&self) -> Shape {
            Shape::OLED
        }

        fn show(&mut self, frame: &Frame) -> io::Result<()> {
            self.0
                .send(frame.captions.clone())
                .map_err(io::Error::other)
        }
    }

    #[test]
    fn a_panel_that_appears_late_gets_the_latest_scene_unasked() {
        let (scenes, inbox) = mpsc::channel();
        let (report, shown) = mpsc::channel();
        scenes.send("old").unwrap();
        scenes.send("new").unwrap();
        thread::spawn(move || {
            let mut panels = [
                Err(io::ErrorKind::NotFound.into()),
                Ok(Box::new(Reporting(report)) as _),
            ]
            .into_iter();
            serve(
                &inbox,
                || panels.next().unwrap(),
                |scene, frame| frame.captions.push(scene.to_string()),
            );
        });
        assert_eq!(
            shown.recv_timeout(Duration::from_secs(30)).unwrap(),
            ["new"]
        );
    }
}

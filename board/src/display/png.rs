//! The screen as files: `screen.png`, and its words in `screen.txt`.

use std::io::{self, Write};
use std::path::PathBuf;

use fovea_common::files::{create_private_folder, write_durably};
use image::ImageFormat;

use super::{Frame, Panel, Settings, Shape};

pub(super) struct Png {
    folder: PathBuf,
    shape: Shape,
}

impl Png {
    pub(super) fn open(settings: &Settings) -> io::Result<Self> {
        let folder = settings.device().to_owned();
        create_private_folder(&folder)?;
        let (width, height) = settings.size.unwrap_or((320, 240));
        Ok(Self {
            folder,
            shape: Shape {
                has_colour: settings.colour,
                ..Shape::colour(width.into(), height.into())
            },
        })
    }
}

impl Panel for Png {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn show(&mut self, frame: &Frame) -> io::Result<()> {
        let encode = |file: &mut _| {
            frame
                .image
                .write_to(file, ImageFormat::Png)
                .map_err(io::Error::other)
        };
        write_durably(&self.folder.join("screen.png"), encode)?;
        write_durably(&self.folder.join("screen.txt"), |file| {
            writeln!(file, "{}", frame.captions.join("\n"))
        })
    }
}

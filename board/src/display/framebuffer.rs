//! A Linux framebuffer, in whatever pixel format it has at the moment.

use std::ffi::c_ulong;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::ioctl::{Getter, Opcode, ioctl};

use super::{Frame, Panel, Shape};

const FBIOGET_VSCREENINFO: Opcode = 0x4600;
const FBIOGET_FSCREENINFO: Opcode = 0x4602;

/// `struct fb_bitfield` of `linux/fb.h`.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
struct Channel {
    offset: u32,
    length: u32,
    msb_right: u32,
}

/// `struct fb_var_screeninfo`.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
struct Mode {
    size: [u32; 2],
    virtual_size: [u32; 2],
    pan: [u32; 2],
    bits_per_pixel: u32,
    grayscale: u32,
    rgba: [Channel; 4],
    timings: [u32; 20],
}

/// `struct fb_fix_screeninfo`.
#[repr(C)]
struct Fixed {
    id: [u8; 16],
    memory_start: c_ulong,
    memory_length_and_types: [u32; 4],
    pan_steps: [u16; 3],
    line_length: u32,
    registers_start: c_ulong,
    registers_length_and_accelerator: [u32; 2],
    capabilities: [u16; 3],
}

const _: () = assert!(
    size_of::<Mode>() == 160
        && size_of::<Fixed>() == if size_of::<c_ulong>() == 8 { 80 } else { 68 }
);

#[derive(Clone, Copy, PartialEq)]
struct Layout {
    mode: Mode,
    line_length: u32,
}

impl Layout {
    #[allow(unsafe_code, reason = "sysfs does not give the order of the channels")]
    fn of(device: &File) -> io::Result<Self> {
        // SAFETY: the request fills one `fb_var_screeninfo`, which `Mode` mirrors in integers.
        let mode = unsafe { ioctl(device, Getter::<FBIOGET_VSCREENINFO, Mode>::new()) }?;
        // SAFETY: the request fills one `fb_fix_screeninfo`, which `Fixed` mirrors in integers.
        let fixed = unsafe { ioctl(device, Getter::<FBIOGET_FSCREENINFO, Fixed>::new()) }?;
        let fits = |channel: &Channel| channel.length <= 16 && channel.offset < 32;
        if !matches!(mode.bits_per_pixel, 16 | 24 | 32) || !mode.rgba.iter().all(fits) {
            return Err(io::Error::other(format!(
                "{} bits a pixel is not supported",
                mode.bits_per_pixel
            )));
        }
        Ok(Self {
            mode,
            line_length: fixed.line_length,
        })
    }

    /// A large screen shows a small frame enlarged, so that the words are large on it too.
    fn zoom(&self) -> u32 {
        let [width, height] = self.mode.size;
        (width.min(height) / 240).max(1)
    }

    fn pack(&self, [red, green, blue]: [u8; 3]) -> u32 {
        let levels = [red, green, blue, u8::MAX].into_iter().zip(self.mode.rgba);
        levels.fold(0, |pixel, (level, channel)| {
            pixel | (u32::from(level) * 257) >> (16 - channel.length) << channel.offset
        })
    }

    fn write(&self, frame: &Frame, device: &File) -> io::Result<()> {
        let ([width, height], [left, top]) = (self.mode.size, self.mode.pan);
        let (zoom, pixel_bytes) = (self.zoom(), self.mode.bits_per_pixel / 8);
        let pitch = self.line_length as usize;
        let (mut line, mut lines) = (Vec::new(), Vec::with_capacity(pitch * height as usize));
        for y in 0..height {
            if y % zoom == 0 {
                line.clear();
                for x in 0..width {
                    let colour = frame
                        .image
                        .get_pixel_checked(x / zoom, y / zoom)
                        .map_or([0; 3], |pixel| pixel.0);
                    line.extend(&self.pack(colour).to_le_bytes()[..pixel_bytes as usize]);
                }
            }
            lines.resize(pitch * y as usize, 0);
            lines.extend(&line);
        }
        // All at once: a DRM driver's framebuffer takes a write of one whole line to change nothing,
        // and goes on showing the last picture.
        let start = u64::from(top) * u64::from(self.line_length) + u64::from(left * pixel_bytes);
        device.write_all_at(&lines, start)
    }
}

pub(super) struct Framebuffer {
    path: PathBuf,
    layout: Layout,
}

impl Framebuffer {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let device = File::options().write(true).open(path);
        let layout = device.and_then(|device| Layout::of(&device));
        let layout =
            layout.map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        Ok(Self {
            path: path.to_owned(),
            layout,
        })
    }

    /// The firmware's framebuffer gives way to the kernel driver's during boot, often in another format.
    fn reopen(&self) -> io::Result<File> {
        let device = File::options().write(true).open(&self.path)?;
        if Layout::of(&device)? == self.layout {
            Ok(device)
        } else {
            Err(io::Error::other("the video mode changed"))
        }
    }
}

impl Panel for Framebuffer {
    fn shape(&self) -> Shape {
        let [width, height] = self.layout.mode.size.map(|side| side / self.layout.zoom());
        Shape::colour(width, height)
    }

    fn show(&mut self, frame: &Frame) -> io::Result<()> {
        self.layout.write(frame, &self.reopen()?)
    }

    fn check(&mut self, _: &Frame) -> io::Result<()> {
        self.reopen().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(bits_per_pixel: u32, rgba: [(u32, u32); 4]) -> Layout {
        let rgba = rgba.map(|(offset, length)| Channel {
            offset,
            length,
            msb_right: 0,
        });
        Layout {
            mode: Mode {
                bits_per_pixel,
                rgba,
                ..Mode::default()
            },
            line_length: 0,
        }
    }

    #[test]
    fn channels_go_where_the_driver_says() {
        let orange = [0xff, 0x80, 0x00];
        assert_eq!(
            layout(16, [(11, 5), (5, 6), (0, 5), (0, 0)]).pack(orange),
            0xfc00
        );
        assert_eq!(
            layout(16, [(0, 5), (5, 6), (11, 5), (0, 0)]).pack(orange),
            0x041f
        );
        assert_eq!(
            layout(32, [(16, 8), (8, 8), (0, 8), (24, 8)]).pack(orange),
            0xffff_8000
        );
        assert_eq!(
            layout(32, [(0, 8), (8, 8), (16, 8), (0, 0)]).pack(orange),
            0x0000_80ff
        );
    }

    #[test]
    fn a_large_screen_gets_the_frame_enlarged_on_padded_lines() {
        let mut layout = layout(16, [(11, 5), (5, 6), (0, 5), (0, 0)]);
        (layout.mode.size, layout.line_length) = ([640, 480], 2048);
        let mut frame = Frame::new(Shape::colour(320, 240));
        frame.image.put_pixel(1, 1, [255; 3].into());
        let device = tempfile::NamedTempFile::new().unwrap();
        layout.write(&frame, device.as_file()).unwrap();
        let bytes = std::fs::read(device.path()).unwrap();
        let lit: Vec<_> = (0..bytes.len())
            .step_by(2)
            .filter(|&at| bytes[at] != 0)
            .collect();
        assert_eq!(
            lit,
            [2 * 2048 + 4, 2 * 2048 + 6, 3 * 2048 + 4, 3 * 2048 + 6]
        );
    }
}

//! An error handler that makes libjpeg stop at damage.
//!
//! Left alone, libjpeg treats a cut or corrupt file as a warning and fills the rest with grey.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::panic::{UnwindSafe, catch_unwind, resume_unwind};

use mozjpeg_sys as ffi;

/// Encoders write about ten scans; thousands would keep a board busy for minutes.
const MAX_SCANS: u8 = 100;

thread_local! {
    static SKIPPED: Cell<usize> = const { Cell::new(0) };
}

/// Why libjpeg stopped.
pub(super) enum Stop {
    Truncated,
    Unsupported(String),
    Damaged(String),
}

/// Runs calls into a decoder that was built with [`strict_errors`].
pub(super) fn attempt<T>(
    calls: impl FnOnce() -> std::io::Result<T> + UnwindSafe,
) -> Result<T, Stop> {
    match catch_unwind(calls) {
        Ok(result) => result.map_err(|error| Stop::Damaged(error.to_string())),
        Err(payload) => Err(*payload
            .downcast()
            .unwrap_or_else(|other| resume_unwind(other))),
    }
}

/// As [`attempt`], and gives how many bytes the decoder passed over between its scans' parts.
pub(super) fn count_skipped_bytes(
    calls: impl FnOnce() -> std::io::Result<()> + UnwindSafe,
) -> Result<usize, Stop> {
    SKIPPED.set(0);
    attempt(calls).map(|()| SKIPPED.get())
}

pub(super) fn strict_errors() -> ffi::jpeg_error_mgr {
    // SAFETY: the struct holds integers, raw pointers and optional functions, all valid as zeros,
    // and `jpeg_std_error` only fills it in.
    let mut errors = unsafe {
        let mut errors = std::mem::zeroed();
        ffi::jpeg_std_error(&mut errors);
        errors
    };
    errors.error_exit = Some(stop);
    errors.emit_message = Some(on_message);
    errors
}

extern "C-unwind" fn on_message(decoder: &mut ffi::jpeg_common_struct, level: c_int) {
    // SAFETY: libjpeg reached this function through `err`, which outlives the decoder.
    let errors = unsafe { &mut *decoder.err };
    // With its own handler replaced, libjpeg leaves this counter to us.
    let scans = &mut errors.num_warnings;
    let harmless = match errors.msg_code as ffi::J_MESSAGE_CODE {
        ffi::JTRC_SOS => {
            *scans += 1;
            if *scans > MAX_SCANS.into() {
                resume_unwind(Box::new(Stop::Unsupported(format!(
                    "more than {MAX_SCANS} scans"
                ))));
            }
            true
        }
        // Untidy headers, which some cameras always write.
        ffi::JWRN_JFIF_MAJOR | ffi::JWRN_NOT_SEQUENTIAL => true,
        ffi::JWRN_EXTRANEOUS_DATA => {
            SKIPPED.update(|skipped| skipped + errors.msg_parm._bindgen_data_[0] as usize);
            true
        }
        _ => level >= 0,
    };
    if !harmless {
        stop(decoder);
    }
}

extern "C-unwind" fn stop(decoder: &mut ffi::jpeg_common_struct) {
    // SAFETY: as in `on_message`.
    let errors = unsafe { &*decoder.err };
    let why = match errors.msg_code as ffi::J_MESSAGE_CODE {
        ffi::JWRN_JPEG_EOF => Stop::Truncated,
        ffi::JERR_ARITH_NOTIMPL | ffi::JERR_BAD_PRECISION | ffi::JERR_SOF_UNSUPPORTED => {
            Stop::Unsupported(message(decoder))
        }
        _ => Stop::Damaged(message(decoder)),
    };
    // Unlike `panic!`, this prints nothing.
    resume_unwind(Box::new(why));
}

fn message(decoder: &mut ffi::jpeg_common_struct) -> String {
    /// `JMSG_LENGTH_MAX` in jpeglib.h. The binding declares a shorter, immutable buffer.
    const CAPACITY: usize = 200;
    type Format = unsafe extern "C-unwind" fn(&mut ffi::jpeg_common_struct, *mut u8);
    let mut text = [0; CAPACITY];
    // SAFETY: `Format` is the C function's real signature, and it writes at most `CAPACITY` bytes.
    unsafe {
        if let Some(format) = (*decoder.err).format_message {
            std::mem::transmute::<*const (), Format>(format as *const ())(
                decoder,
                text.as_mut_ptr(),
            );
        }
    }
    CStr::from_bytes_until_nul(&text)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

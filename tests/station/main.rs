//! Camp days played against the real binary.

mod camp;
mod doctor;
#[path = "../screen/encode.rs"]
#[allow(dead_code, reason = "the screening tests use the rest")]
mod encode;
mod exports;
mod harness;
mod intake;
mod pack;
mod photos;
mod ports;
mod power;
mod records;
mod screens;
mod shared;
mod wire;

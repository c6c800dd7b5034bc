//! Camp days played against the real binary.

mod browser;
mod camera;
mod camp;
mod chair;
mod damage;
mod dirt;
mod doctor;
#[path = "../screen/encode.rs"]
#[allow(dead_code, reason = "the screening tests use the rest")]
mod encode;
mod exports;
mod grading;
mod halves;
mod harness;
mod identity;
mod intake;
mod matching;
mod month;
mod office;
mod pack;
mod photos;
mod ports;
mod power;
mod receipt;
mod records;
mod referrals;
#[path = "../screen/reported.rs"]
mod reported;
mod retina;
mod screens;
mod sealed;
mod shared;
mod slips;
mod truth;
mod upgrade;
mod vessels;
mod wire;

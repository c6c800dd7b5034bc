//! `fovea screen`, driven as a user would.

mod close_look;
mod command;
mod damage;
mod encode;
mod explain;
mod field;
mod formats;
mod frames;
mod harness;
mod kinds;
mod packs;
mod pixels;
mod reported;
mod sample;
mod shared;
mod spotter;

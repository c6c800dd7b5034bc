//! `fovea screen`, driven as a user would.

mod command;
mod damage;
mod encode;
mod field;
mod harness;
mod kinds;
mod packs;
mod sample;
mod shared;

//! The real binary, on its own synthetic month. The station's tests cover sticks and sealing.

mod desk;
mod follow_up;
mod grades;
mod import;
mod keys;
mod released;

//! Trains, quantizes and evaluates Fovea's models.

pub mod labels;
pub mod prepare;
pub mod quantize;
pub mod recipe;
pub mod work;

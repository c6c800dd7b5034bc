//! Trains, quantizes and evaluates Fovea's models.

pub mod quantize;

//! Trains, quantizes and evaluates Fovea's models.

pub mod evaluate;
pub mod labels;
pub mod metrics;
pub mod pack;
pub mod prepare;
pub mod quantize;
pub mod recipe;
pub mod scored;
pub mod train;
pub mod trainer;
pub mod tune;
pub mod work;

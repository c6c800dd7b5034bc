//! Trains, quantizes and evaluates Fovea's models. It is the inside of the `fovea-lab` program,
//! whose commands and files are the interface that is kept stable.

pub mod adapt;
pub mod evaluate;
pub mod explain;
pub mod extends;
pub mod import;
pub mod labels;
pub mod metrics;
pub mod pack;
pub mod prepare;
pub mod quantize;
pub mod recipe;
pub mod regression;
pub mod scored;
pub mod table;
pub mod train;
pub mod trainer;
pub mod tune;
pub mod work;

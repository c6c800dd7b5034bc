//! Trains, quantizes and evaluates Fovea's models.

pub mod adapt;
pub mod evaluate;
pub mod explain;
pub mod import;
pub mod labels;
mod lineage;
pub mod method;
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

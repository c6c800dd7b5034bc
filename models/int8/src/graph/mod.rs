//! The layers as tract operators: storing them, fusing them, and running the result.

mod fuse;
mod fused;
mod layer_op;
mod network;
mod nnef;

pub use layer_op::LayerOp;
pub use network::Network;
pub use nnef::{read, write};

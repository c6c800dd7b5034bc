//! The operators of a loaded graph. Their tensors are bytes of `[height, width, pitch]`, laid out
//! as the kernels want them.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tract_core::internal::*;

use super::layer_op::dequantize;
use crate::Shape;
use crate::engine::{Chain, Source};
use crate::layer::{Element, Operand};

/// What the operators of one network share.
#[derive(Default)]
pub(super) struct Shared {
    /// Tensors that earlier runs have finished with, so that a photograph allocates none.
    pool: Mutex<Vec<Tensor>>,
    /// Runs under way. They divide the threads among them.
    pub running: AtomicUsize,
}

impl Shared {
    pub fn pool(&self) -> MutexGuard<'_, Vec<Tensor>> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A tensor of bytes, holding whatever it held before.
    pub fn take(&self, shape: &[usize]) -> TractResult<Tensor> {
        let mut pool = self.pool();
        match pool.iter().rposition(|tensor| tensor.shape() == shape) {
            Some(index) => Ok(pool.remove(index)),
            None => {
                drop(pool);
                Tensor::zero_aligned::<u8>(shape, 64)
            }
        }
    }

    fn recycle(&self, values: impl IntoIterator<Item = TValue>) {
        let unshared = values.into_iter().filter(TValue::is_exclusive);
        self.pool().extend(unshared.map(TValue::into_tensor));
    }
}

pub(super) enum Operation {
    /// Into a tensor of its own, with this pitch.
    Chain(Chain, usize),
    /// Into the spare channels of its input: a concatenation that copies nothing.
    Append(Chain),
    Dequantize {
        affine: Vec<[f32; 2]>,
        input: Operand,
        sign_flip: u8,
    },
}

#[derive(Clone)]
pub(super) struct FusedOp {
    pub label: String,
    pub operation: Arc<Operation>,
    pub shared: Arc<Shared>,
}

impl fmt::Debug for FusedOp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.label)
    }
}

impl PartialEq for FusedOp {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.operation, &other.operation)
    }
}

impl Eq for FusedOp {}

impl Op for FusedOp {
    fn name(&self) -> StaticName {
        self.label.clone().into()
    }

    op_as_typed_op!();
}

impl EvalOp for FusedOp {
    not_out_of_plan!();

    fn eval(&self, _: &EvalContext, mut inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let running = self.shared.running.load(Ordering::Relaxed).max(1);
        let bands = rayon::current_num_threads().div_ceil(running);
        let output = match &*self.operation {
            Operation::Chain(chain, pitch) => {
                let Shape { height, width, .. } = chain.output_shape();
                let mut output = self.shared.take(&[height, width, *pitch])?;
                let second = inputs.get(1).map(|second| second.as_bytes());
                chain.run(
                    Source::Separate(inputs[0].as_bytes()),
                    second,
                    output.as_bytes_mut(),
                    bands,
                )?;
                output
            }
            Operation::Append(chain) => {
                let mut output = inputs.remove(0).into_tensor();
                chain.run(Source::InPlace, None, output.as_bytes_mut(), bands)?;
                output
            }
            Operation::Dequantize {
                affine,
                input,
                sign_flip,
            } => dequantize(affine, *input, inputs[0].as_bytes(), *sign_flip)?,
        };
        self.shared.recycle(inputs);
        Ok(tvec![output.into()])
    }
}

impl TypedOp for FusedOp {
    as_op!();

    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        Ok(tvec![match &*self.operation {
            Operation::Chain(chain, pitch) => {
                let Shape { height, width, .. } = chain.output_shape();
                u8::fact([height, width, *pitch])
            }
            Operation::Append(_) => inputs[0].without_value(),
            Operation::Dequantize { input, .. } =>
                super::layer_op::fact_of((Element::Float, input.1)),
        }])
    }
}

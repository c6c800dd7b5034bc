//! Pieces of a pack's graph. Whatever is fitted becomes one, and runs only as that, so the lab
//! and the device cannot compute different things.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Range, Sub};

use anyhow::Result;
use faer::MatRef;
use fovea_lab_core::quantize::LEAST_PROBABILITY;
use rayon::prelude::*;
use tract_core::internal::{AxisOp, ToDim, TypedOp};
use tract_core::ops::array::{Gather, Slice, Topk, TypedConcat};
use tract_core::ops::binary::TypedBinOp;
use tract_core::ops::change_axes::wire_with_rank_broadcast;
use tract_core::ops::einsum::EinSum;
use tract_core::ops::nn::{Reduce, Reducer, Softmax, SoftmaxKind};
use tract_core::ops::{cast::cast, logic, math};
use tract_core::prelude::*;

const FITS: &str = "a stage's shapes follow from what it was fitted to";

/// A graph of one input and one output.
pub struct Stage(pub TypedModel);

/// A tensor in a stage that is being built. Arithmetic broadcasts as NumPy's does.
#[derive(Clone, Copy)]
pub struct Wire<'a> {
    model: &'a RefCell<TypedModel>,
    outlet: OutletId,
}

impl Stage {
    /// A stage that takes one row of `width` features.
    pub fn of_row(width: usize, build: impl FnOnce(Wire) -> Wire) -> Self {
        Self::new(f32::fact([1, width]), build)
    }

    /// A stage that takes a square RGB picture.
    pub fn of_picture(size: u32, build: impl FnOnce(Wire) -> Wire) -> Self {
        Self::new(u8::fact([1, size as usize, size as usize, 3]), build)
    }

    fn new(input: TypedFact, build: impl FnOnce(Wire) -> Wire) -> Self {
        let model = RefCell::new(TypedModel::default());
        let outlet = model.borrow_mut().add_source("pixels", input).expect(FITS);
        let output = build(Wire {
            model: &model,
            outlet,
        })
        .outlet;
        model.borrow_mut().outputs = vec![output];
        Self(model.into_inner())
    }

    /// Runs a stage of rows on each row.
    pub fn run(&self, rows: &[impl AsRef<[f32]> + Sync]) -> Result<Vec<Vec<f32>>> {
        let plan = self.0.clone().into_optimized()?.into_runnable()?;
        let run = |row: &[f32]| {
            let input = Tensor::from_shape(&[1, row.len()], row)?;
            values(&plan.run(tvec![input.into()])?[0])
        };
        rows.par_iter().map(|row| run(row.as_ref())).collect()
    }
}

/// An `f32` tensor's numbers.
pub fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(tensor.to_plain_array_view()?.iter().copied().collect())
}

impl<'a> Wire<'a> {
    fn at(self, outlet: OutletId) -> Self {
        Self { outlet, ..self }
    }

    fn name(self) -> String {
        format!("n{}", self.model.borrow().nodes().len())
    }

    fn wire(self, op: impl Into<Box<dyn TypedOp>>, inputs: &[OutletId]) -> TVec<OutletId> {
        let name = self.name();
        self.model
            .borrow_mut()
            .wire_node(name, op, inputs)
            .expect(FITS)
    }

    /// Applies any operator of one input.
    pub fn op(self, op: impl Into<Box<dyn TypedOp>>) -> Self {
        self.at(self.wire(op, &[self.outlet])[0])
    }

    fn with(self, op: TypedBinOp, other: impl Operand<'a>) -> Self {
        let inputs = [self.outlet, other.beside(self).outlet];
        let name = self.name();
        let made = wire_with_rank_broadcast(name, &mut self.model.borrow_mut(), op, &inputs);
        self.at(made.expect(FITS)[0])
    }

    /// A constant in the same stage.
    pub fn constant(self, value: Tensor) -> Self {
        let name = self.name();
        self.at(self.model.borrow_mut().add_const(name, value).expect(FITS))
    }

    /// A constant matrix in the same stage.
    pub fn matrix(self, matrix: MatRef<f64>) -> Self {
        let single = |place| matrix[place] as f32;
        self.constant(tract_ndarray::Array2::from_shape_fn(matrix.shape(), single).into())
    }

    /// Feeds a copy of another stage.
    pub fn through(self, Stage(other): &Stage) -> Self {
        let mut outlets = HashMap::from([(other.inputs[0], self.outlet)]);
        for node in other
            .eval_order()
            .expect(FITS)
            .into_iter()
            .map(|id| other.node(id))
        {
            if node.id != other.inputs[0].node {
                let inputs: Vec<_> = node.inputs.iter().map(|input| outlets[input]).collect();
                let made = self.wire(node.op.clone(), &inputs).into_iter().enumerate();
                outlets.extend(made.map(|(slot, outlet)| (OutletId::new(node.id, slot), outlet)));
            }
        }
        self.at(outlets[&other.outputs[0]])
    }

    /// The same numbers in another shape.
    pub fn reshape(self, shape: &[usize]) -> Self {
        let from = self
            .model
            .borrow()
            .outlet_fact(self.outlet)
            .expect(FITS)
            .shape
            .to_tvec();
        self.op(AxisOp::Reshape(
            0,
            from,
            shape.iter().map(ToDim::to_dim).collect(),
        ))
    }

    /// Part of the second axis.
    pub fn columns(self, range: Range<usize>) -> Self {
        self.op(Slice::new(1, range.start, range.end))
    }

    /// Rows joined end to end.
    pub fn joined(rows: &[Self]) -> Self {
        let outlets: Vec<_> = rows.iter().map(|row| row.outlet).collect();
        match rows {
            [only] => *only,
            _ => rows[0].at(rows[0].wire(TypedConcat::new(1), &outlets)[0]),
        }
    }

    /// The matrix product.
    pub fn times(self, matrix: MatRef<f64>) -> Self {
        let product = EinSum::new("mk,kn->mn".parse().expect(FITS), DatumType::F32);
        self.at(self.wire(product, &[self.outlet, self.matrix(matrix).outlet])[0])
    }

    /// The entries at `indices` along an axis.
    pub fn gather(self, axis: usize, indices: Self) -> Self {
        self.at(self.wire(Gather::new(axis), &[self.outlet, indices.outlet])[0])
    }

    /// Whole numbers as indices.
    pub fn indices(self) -> Self {
        self.op(cast(DatumType::I64))
    }

    /// The indices of a row's `count` smallest entries.
    pub fn smallest(self, count: usize) -> Self {
        let op = Topk::new(1, false, count.to_dim());
        let wanted = self.constant(tensor0(count as i64)).outlet;
        self.at(self.wire(op, &[self.outlet, wanted])[1])
            .reshape(&[count])
    }

    /// 1 where this is greater, and otherwise 0.
    pub fn exceeds(self, other: impl Operand<'a>) -> Self {
        self.with(TypedBinOp(logic::comp_gt(), None), other)
            .op(cast(DatumType::F32))
    }

    /// The sum along an axis, which is kept.
    pub fn sum(self, axis: usize) -> Self {
        self.op(Reduce::new(tvec![axis], Reducer::Sum))
    }

    /// A row's largest entry.
    pub fn largest(self) -> Self {
        self.op(Reduce::new(tvec![1], Reducer::Max))
    }

    /// For each of `rows`, the sum of this row's squared differences from it, each times its weight.
    pub fn squared_distances(self, rows: MatRef<f64>, weights: impl Operand<'a>) -> Self {
        let squares = (self - self.matrix(rows)).op(math::square());
        (squares * weights).sum(1).reshape(&[1, rows.nrows()])
    }

    /// A row of logits as probabilities.
    pub fn softmax(self) -> Self {
        self.op(Softmax::new(tvec![1], None, SoftmaxKind::Softmax))
    }

    /// Probabilities as the finite log-odds that a pack's graph must give.
    pub fn log_odds(self) -> Self {
        let log = |share: Self| share.with(math::max(), LEAST_PROBABILITY).op(math::ln());
        log(self) - log(self * -1.0 + 1.0)
    }
}

/// What arithmetic takes on its right: a wire, a number or a row of numbers.
pub trait Operand<'a> {
    /// Itself, in the stage of `other`.
    fn beside(self, other: Wire<'a>) -> Wire<'a>;
}

impl<'a> Operand<'a> for Wire<'a> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a> Operand<'a> for f32 {
    fn beside(self, other: Wire<'a>) -> Wire<'a> {
        other.constant(tensor0(self))
    }
}

impl<'a> Operand<'a> for &Vec<f64> {
    fn beside(self, other: Wire<'a>) -> Wire<'a> {
        other.matrix(MatRef::from_row_major_slice(self, 1, self.len()))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $name:ident),*) => { $(
        impl<'a, Right: Operand<'a>> $operator<Right> for Wire<'a> {
            type Output = Self;

            fn $name(self, other: Right) -> Self {
                self.with(math::$name(), other)
            }
        }
    )* };
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

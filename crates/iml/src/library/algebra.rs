//! Linear algebra, on nalgebra's decompositions.

use maser_functions::{Unfinished, aside};
use maser_syntax::tree::iml::Reduction::{Max, Sum};
use nalgebra::{DMatrix, Schur, SymmetricEigen};

use super::build::{identity, square};
use super::{Arguments, Builtin, DONE};
use crate::error::ensure;
use crate::heap::Heap;
use crate::machine::Machine;
use crate::operators::elementwise::mismatch;
use crate::operators::product::{multiply, require_present};
use crate::operators::reduce::{self, total};
use crate::value::{Value, View, finite};
use crate::{Error, Result};

type Dense = DMatrix<f64>;

/// A decomposition that may take more steps than this runs aside, so that a cancel need not wait for it.
const LONG_STEPS: usize = 30_000_000;
/// The iterations that a decomposition may take for each row.
const ITERATIONS: usize = 1_000;

pub(super) static BUILTINS: &[Builtin] = &[
    Builtin::function("inv", 1..=1, |m, a| inverse(m.heap, square(a)?.0)),
    Builtin::function("solve", 2..=2, |m, a| solve(m.heap, square(a)?.0, a.numbers(1)?)),
    Builtin::function("det", 1..=1, |m, a| {
        decompose(m.heap, square(a)?.0, |_, dense| Ok(finite(dense.lu().determinant()).into()))
    }),
    Builtin::function("trace", 1..=1, |_, a| {
        let (matrix, order) = square(a)?;
        Ok(finite(matrix.iter().step_by(order + 1).sum()).into())
    }),
    Builtin::function("root", 1..=1, |m, a| root(m.heap, square(a)?.0)),
    Builtin::function("half", 1..=1, |m, a| root(m.heap, square(a)?.0)),
    Builtin::function("ginv", 1..=1, generalized_inverse),
    Builtin::function("norm", 1..=2, norm),
    Builtin::function("eigval", 1..=1, eigenvalues),
    Builtin::function("eigvec", 1..=1, |m, a| Ok(eigen(m.heap, square(a)?.0)?.1)),
    Builtin::routine("eigen", 2, 3..=3, |m, a| {
        let (values, vectors) = eigen(m.heap, a.numbers(2)?)?;
        a.put(0, values);
        a.put(1, vectors);
        DONE
    }),
    Builtin::routine("svd", 3, 4..=4, |m, a| {
        svd(m.heap, a.numbers(3)?)?.into_iter().enumerate().for_each(|(position, part)| a.put(position, part));
        DONE
    }),
    Builtin::function("sweep", 1..=2, sweep),
    Builtin::function("distance", 1..=2, |m, a| {
        let (from, to) = (a.numbers(0)?, a.numbers(usize::from(a.has(1)))?);
        if from.columns != to.columns {
            return Err(mismatch(from.shape(), to.shape()));
        }
        m.heap.generate(from.rows, to.rows, |at| {
            let squares = from.row(at / to.rows).iter().zip(to.row(at % to.rows)).map(|(a, b)| (a - b) * (a - b));
            Ok(finite(squares.sum::<f64>().sqrt()))
        })
    }),
];

/// Runs `work` on a copy of a matrix. After a cancel, long work ends unseen, and its memory counts until then.
fn decompose<T: Send + 'static>(
    heap: &Heap,
    matrix: View<f64>,
    work: impl FnOnce(&Heap, Dense) -> Result<T> + Send + 'static,
) -> Result<T> {
    decompose_in_passes(heap, matrix, matrix.rows.min(matrix.columns), work)
}

/// As [`decompose`], for work that may go over the matrix so many times.
fn decompose_in_passes<T: Send + 'static>(
    heap: &Heap,
    matrix: View<f64>,
    passes: usize,
    work: impl FnOnce(&Heap, Dense) -> Result<T> + Send + 'static,
) -> Result<T> {
    require_present(matrix)?;
    let charge = heap.charge::<[f64; 4]>(matrix.len())?;
    let dense = Dense::from_row_slice(matrix.rows, matrix.columns, &matrix);
    if matrix.len().saturating_mul(passes) < LONG_STEPS {
        return work(heap, dense);
    }
    let own_heap = heap.clone();
    aside(&|| heap.resources.is_cancelled(), charge, move |_| work(&own_heap, dense)).map_err(
        |reason| match reason {
            Unfinished::Cancelled => Error::cancelled(),
            other => Error::new(other.to_string()),
        },
    )?
}

/// A matrix of nalgebra's, which lies column by column.
fn value_of(heap: &Heap, dense: &Dense) -> Result<Value> {
    let rows =
        (0..dense.nrows()).flat_map(|row| (0..dense.ncols()).map(move |column| finite(dense[(row, column)] + 0.0)));
    heap.collect(dense.nrows(), dense.ncols(), rows)
}

fn not_converged() -> Error {
    Error::new("the decomposition did not converge")
}

pub(crate) fn inverse(heap: &Heap, matrix: View<f64>) -> Result<Value> {
    solve(heap, matrix, identity(heap, matrix.rows)?.numbers()?)
}

/// The power of two that brings the largest of some values near 1. Scaling by it loses no bit.
fn scale_for(largest: f64) -> f64 {
    libm::ldexp(1.0, -libm::frexp(largest).1.clamp(-1000, 1000))
}

fn solve(heap: &Heap, matrix: View<f64>, right: View<f64>) -> Result<Value> {
    if right.rows != matrix.rows {
        return Err(mismatch(matrix.shape(), right.shape()));
    }
    require_present(right)?;
    let (charge, mut solution) =
        (heap.charge::<f64>(right.len())?, Dense::from_row_slice(right.rows, right.columns, &right));
    decompose_in_passes(heap, matrix, matrix.rows + right.columns, move |heap, mut dense| {
        // With rows and columns of one size, a small pivot means a singular matrix and not just small units.
        for (mut row, mut right) in dense.row_iter_mut().zip(solution.row_iter_mut()) {
            let scale = scale_for(row.amax());
            row *= scale;
            right *= scale;
        }
        let scales: Vec<f64> = dense.column_iter().map(|column| scale_for(column.amax())).collect();
        dense.column_iter_mut().zip(&scales).for_each(|(mut column, scale)| column *= *scale);
        let (order, factors) = (dense.nrows(), dense.lu());
        let is_regular = factors.u().diagonal().amin() > order as f64 * f64::EPSILON;
        if !is_regular || !factors.solve_mut(&mut solution) {
            return Err(Error::new("the matrix is singular").with_help("GINV gives a generalized inverse"));
        }
        solution.row_iter_mut().zip(scales).for_each(|(mut row, scale)| row *= scale);
        value_of(heap, &solution).inspect(|_| drop(charge))
    })
}

fn is_symmetric(matrix: View<f64>) -> bool {
    let agrees = |row: usize, column: usize| {
        let (a, b) = (matrix.at(row, column), matrix.at(column, row));
        let scale = (matrix.at(row, row).abs().sqrt() * matrix.at(column, column).abs().sqrt()).max(a.abs());
        (a - b).abs() <= 1e-10 * scale
    };
    matrix.rows == matrix.columns && (0..matrix.rows).all(|row| (0..row).all(|column| agrees(row, column)))
}

/// The upper triangular U for which U`*U is the matrix.
pub(super) fn root(heap: &Heap, matrix: View<f64>) -> Result<Value> {
    require_present(matrix)?;
    ensure!(is_symmetric(matrix), "the matrix is not symmetric");
    decompose(heap, matrix, |heap, dense| {
        let factor = dense.cholesky().ok_or_else(|| Error::new("the matrix is not positive definite"))?;
        value_of(heap, &factor.unpack().transpose())
    })
}

/// The sign that makes a vector's largest element positive, since either sign would do.
fn sign_of<'a>(vector: impl Iterator<Item = &'a f64>) -> f64 {
    vector
        .fold(0.0_f64, |largest, next| if next.abs() > largest.abs() * (1.0 + 1e-10) { *next } else { largest })
        .signum()
}

/// The eigenvalues in descending order, and their vectors.
fn eigen(heap: &Heap, matrix: View<f64>) -> Result<(Value, Value)> {
    require_present(matrix)?;
    ensure!(is_symmetric(matrix), "eigenvectors are supported only for a symmetric matrix");
    decompose(heap, matrix, |heap, dense| {
        let order = dense.nrows();
        let SymmetricEigen { eigenvalues, eigenvectors } =
            SymmetricEigen::try_new(dense, f64::EPSILON, ITERATIONS * order).ok_or_else(not_converged)?;
        let mut columns: Vec<usize> = (0..order).collect();
        columns.sort_by(|a, b| eigenvalues[*b].total_cmp(&eigenvalues[*a]));
        let mut vectors = eigenvectors.select_columns(&columns);
        vectors.column_iter_mut().for_each(|mut vector| vector *= sign_of(vector.iter()));
        Ok((
            heap.collect(order, 1, columns.iter().map(|column| finite(eigenvalues[*column])))?,
            value_of(heap, &vectors)?,
        ))
    })
}

/// Those of a matrix that is not symmetric have two columns: the real parts and the imaginary ones.
fn eigenvalues(machine: &mut Machine, arguments: &mut Arguments) -> Result<Value> {
    let (matrix, order) = square(arguments)?;
    if is_symmetric(matrix) {
        return Ok(eigen(machine.heap, matrix)?.0);
    }
    decompose_in_passes(machine.heap, matrix, ITERATIONS * order, move |heap, dense| {
        let schur = Schur::try_new(dense, f64::EPSILON, ITERATIONS * order).ok_or_else(not_converged)?;
        let mut values: Vec<[f64; 2]> = schur.complex_eigenvalues().iter().map(|value| [value.re, value.im]).collect();
        values.sort_by(|a, b| b[0].total_cmp(&a[0]).then(b[1].total_cmp(&a[1])));
        heap.collect(order, 2, values.into_iter().flatten().map(finite))
    })
}

/// U, the singular values in descending order, and V.
fn svd(heap: &Heap, matrix: View<f64>) -> Result<[Value; 3]> {
    decompose(heap, matrix, |heap, dense| {
        let scale = scale_for(dense.amax());
        let (mut u, values, mut v) = super::singular::decomposed(heap, dense * scale)?;
        for (mut left, mut right) in u.column_iter_mut().zip(v.column_iter_mut()) {
            let sign = sign_of(right.iter());
            left *= sign;
            right *= sign;
        }
        let values = heap.collect(values.len(), 1, values.iter().map(|value| finite(value / scale)))?;
        Ok([value_of(heap, &u)?, values, value_of(heap, &v)?])
    })
}

fn generalized_inverse(machine: &mut Machine, arguments: &mut Arguments) -> Result<Value> {
    let (heap, matrix) = (machine.heap, arguments.numbers(0)?);
    let [u, values, v] = svd(heap, matrix)?;
    let (values, v) = (values.numbers()?, v.numbers()?);
    let least = values[0] * matrix.rows.max(matrix.columns) as f64 * f64::EPSILON;
    let scaled =
        v.iter().zip(values.iter().cycle()).map(|(cell, value)| if *value > least { cell / value } else { 0.0 });
    multiply(
        heap,
        heap.matrix(v.rows, v.columns, scaled)?.view(),
        crate::operators::shape::transpose(heap, u)?.numbers()?,
    )
}

fn norm(machine: &mut Machine, arguments: &mut Arguments) -> Result<Value> {
    let (heap, matrix) = (machine.heap, arguments.numbers(0)?);
    require_present(matrix)?;
    let is_vector = matrix.rows == 1 || matrix.columns == 1;
    let sizes = heap.matrix(matrix.rows, matrix.columns, matrix.iter().map(|cell| cell.abs()))?;
    let largest = |sums: Value| sums.numbers().map(|sums| reduce::all(Max, &sums));
    let norm = match (arguments.choice(1, &["frobenius", "l1", "l2", "linf", "spectral"])?, is_vector) {
        ("l1", true) => reduce::all(Sum, &sizes),
        ("l1", false) => largest(reduce::each_column(heap, Sum, sizes.view())?)?,
        ("linf", true) => reduce::all(Max, &sizes),
        ("linf", false) => largest(reduce::each_row(heap, Sum, sizes.view())?)?,
        ("l2" | "spectral", false) => svd(heap, matrix)?[1].numbers()?[0],
        _ => {
            let scale = scale_for(reduce::all(Max, &sizes));
            total(&sizes, |size| (size * scale) * (size * scale)).0.sqrt() / scale
        }
    };
    Ok(finite(norm).into())
}

/// Sweeps on each pivot. One that has all but vanished zeroes its row and column, as in a regression that is not of full rank.
fn sweep(machine: &mut Machine, arguments: &mut Arguments) -> Result<Value> {
    let (heap, matrix) = (machine.heap, arguments.numbers(0)?);
    require_present(matrix)?;
    let (order, width) = (matrix.rows.min(matrix.columns), matrix.columns);
    let pivots =
        arguments.optional(1, |pivots| pivots.indexes(order, "pivot"))?.unwrap_or_else(|| (0..order).collect());
    let mut swept = heap.matrix(matrix.rows, width, matrix.iter().copied())?;
    for pivot in pivots {
        heap.check()?;
        let divisor = swept[pivot * width + pivot];
        let inverse = if divisor.abs() > 1e-12 * matrix.at(pivot, pivot).abs().min(1.0) { 1.0 / divisor } else { 0.0 };
        swept[pivot * width + pivot] = 1.0;
        let line = heap.matrix(1, width, swept.view().row(pivot).iter().map(|cell| cell * inverse))?;
        for row in swept.chunks_exact_mut(width) {
            let factor = std::mem::take(&mut row[pivot]);
            row.iter_mut().zip(line.iter()).for_each(|(cell, own)| *cell = finite(*cell - factor * own));
        }
        swept[pivot * width..][..width].copy_from_slice(&line);
    }
    Ok(swept.into())
}

//! The moments of many short lists, with one list in each lane of a vector.
//!
//! A list's values are added in their order, exactly as [`Sums::add`] does, so its bits depend neither on its
//! neighbours nor on the width of a vector. No lanes are ever added to each other.

use arrow::array::ArrayRef;
use fearless_simd::{Level, dispatch, f64x4, i64x4, mask64x4, prelude::*};

use super::moments::{Moments, Sums};
use super::prefetch::prefetch;
use super::{Statistic, stretch};
use crate::arrays::numbers::numbers;
use crate::parallel;

/// The most lists in a batch, whose moments stay in the nearest cache.
const BATCH_LISTS: usize = 128;

/// A longer list would keep the other lanes waiting, and is summed on its own.
const LONGEST: usize = 64;

/// With more, the sums no longer fit AVX2's registers.
const LANES: usize = 4;

/// The values of each list that one turn of the loop takes.
const STEP: usize = 4;

/// How many values ahead memory is asked for. The processor does not foresee reads that leap from list to list.
const AHEAD: usize = 384;

/// A column for each statistic, with a row for each partition and variable. Partitions lie between two `starts`.
pub fn summarize_partitions<const SQUARES: bool>(
    statistics: &[Statistic],
    variables: &[ArrayRef],
    starts: &[u32],
) -> Vec<ArrayRef> {
    let partitions = starts.len() - 1;
    let mut columns: Vec<Vec<f64>> =
        statistics.iter().map(|_| Vec::with_capacity(partitions * variables.len())).collect();
    let (mut batch, mut figures) = (MomentsBatch::new(), [0.0; BATCH_LISTS]);
    for (variable, array) in variables.iter().enumerate() {
        let values = numbers(array);
        for lists in parallel::ranges(0..partitions, BATCH_LISTS) {
            // The sums keep a core busy, and leave memory idle for what is needed next.
            let meanwhile = |list: usize| {
                let row = (lists.start + list) * variables.len() + variable;
                columns.iter().for_each(|column| prefetch(column, row));
            };
            batch.fill::<SQUARES>(&values, &starts[lists.start..=lists.end], meanwhile);
            for (&statistic, column) in statistics.iter().zip(&mut columns) {
                column.resize(column.len().max(lists.end * variables.len()), 0.0);
                let rows = &mut column[lists.start * variables.len()..lists.end * variables.len()];
                if variables.len() == 1 {
                    batch.write(statistic, rows);
                } else {
                    batch.write(statistic, &mut figures[..lists.len()]);
                    rows.chunks_exact_mut(variables.len()).zip(&figures).for_each(|(row, &own)| row[variable] = own);
                }
            }
        }
    }
    statistics.iter().zip(columns).map(|(statistic, figures)| statistic.stored(figures)).collect()
}

/// The fields of some lists' [`Moments`], each in an array of its own, so that formulas over them become vector code.
#[repr(align(64))]
struct MomentsBatch {
    present: [u32; BATCH_LISTS],
    missing: [u32; BATCH_LISTS],
    origin: [f64; BATCH_LISTS],
    offset: [f64; BATCH_LISTS],
    sum: [f64; BATCH_LISTS],
    uss: [f64; BATCH_LISTS],
    css: [f64; BATCH_LISTS],
    min: [f64; BATCH_LISTS],
    max: [f64; BATCH_LISTS],
}

impl MomentsBatch {
    fn new() -> Self {
        let (present, missing) = ([0; BATCH_LISTS], [0; BATCH_LISTS]);
        let [origin, offset, sum, uss, css, min, max] = [[0.0; BATCH_LISTS]; 7];
        Self { present, missing, origin, offset, sum, uss, css, min, max }
    }

    /// Finds the moments of up to [`BATCH_LISTS`] stretches of `values`, none empty, each between two `starts`. They
    /// have the sum of squares about zero only if `SQUARES`. Every few lists, `meanwhile` is given the number of the next.
    fn fill<const SQUARES: bool>(&mut self, values: &[f64], starts: &[u32], meanwhile: impl Fn(usize)) {
        let lists = starts.len() - 1;
        dispatch!(Level::new(), simd => for first in (0..lists).step_by(LANES) {
            // Each lane may read on past its own list.
            let bounds = starts[first..].first_chunk().filter(|bounds| bounds[LANES] as usize + LONGEST <= values.len());
            if let Some(bounds) = bounds {
                meanwhile(first);
                if self.fill_lanes::<_, SQUARES>(simd, first, values, bounds) {
                    continue;
                }
            }
            for list in first..lists.min(first + LANES) {
                let own = &values[starts[list] as usize..starts[list + 1] as usize];
                if bounds.is_none() || own.len() > LONGEST {
                    self.fill_one::<SQUARES>(list, own);
                }
            }
        });
    }

    /// Writes a statistic of the first lists.
    fn write(&self, statistic: Statistic, figures: &mut [f64]) {
        dispatch!(Level::new(), _ => {
            // This spares the loop its checks of bounds.
            assert!(figures.len() <= BATCH_LISTS);
            statistic.write(figures, #[inline(always)] |list| self.moments(list));
        });
    }

    #[inline(always)]
    fn moments(&self, list: usize) -> Moments {
        Moments {
            present: self.present[list].into(),
            missing: self.missing[list].into(),
            origin: self.origin[list],
            offset: self.offset[list],
            sum: self.sum[list],
            uss: self.uss[list],
            css: self.css[list],
            min: self.min[list],
            max: self.max[list],
        }
    }

    #[inline(never)]
    fn fill_one<const SQUARES: bool>(&mut self, list: usize, values: &[f64]) {
        let Moments { present, missing, origin, offset, sum, uss, css, min, max } = if values.len() > LONGEST {
            stretch::moments::<SQUARES>(values)
        } else {
            let mut sums = Sums::EMPTY;
            values.iter().for_each(|&value| sums.add(value));
            sums.moments()
        };
        (self.present[list], self.missing[list]) = (present as u32, missing as u32);
        (self.origin[list], self.offset[list], self.sum[list]) = (origin, offset, sum);
        (self.uss[list], self.css[list], self.min[list], self.max[list]) = (uss, css, min, max);
    }

    /// Fills in the lists from `first` on that lie between `bounds`, and tells whether all were short enough for that.
    #[inline(always)]
    fn fill_lanes<S: Simd, const SQUARES: bool>(
        &mut self,
        simd: S,
        first: usize,
        values: &[f64],
        bounds: &[u32; LANES + 1],
    ) -> bool {
        let (mut lengths, mut windows, mut are_short) = ([0; LANES], [&[0.0; LONGEST]; LANES], true);
        for lane in 0..LANES {
            let length = (bounds[lane + 1] - bounds[lane]) as usize;
            are_short &= length <= LONGEST;
            lengths[lane] = if length > LONGEST { 0 } else { length };
            windows[lane] = values[bounds[lane] as usize..].first_chunk().expect("there is room to read on");
        }
        let mut origin = f64x4::from_fn(simd, |lane| windows[lane][0]);
        if origin.is_nan().any_true() {
            origin = f64x4::from_fn(simd, |lane| first_present(&windows[lane][..lengths[lane]]));
        }

        let mut lanes = Lanes::new(simd, origin);
        let rows = i64x4::from_fn(simd, |lane| lengths[lane] as i64);
        let mut left = rows;
        for step in 0..lengths.into_iter().fold(0, usize::max).div_ceil(STEP).min(LONGEST / STEP) {
            // A step takes two cache lines' worth of values.
            let ahead = bounds[0] as usize + AHEAD + step * STEP * LANES;
            prefetch(values, ahead);
            prefetch(values, ahead + STEP * LANES / 2);
            for row in 0..STEP {
                let values = f64x4::from_fn(simd, |lane| windows[lane][step * STEP + row]);
                lanes.add::<SQUARES>(values, left.simd_gt(row as i64) & values.simd_eq(values));
            }
            left -= STEP as i64;
        }
        self.store(first, &lanes, rows);
        are_short
    }

    /// What [`Sums::moments`] does, in each lane.
    #[inline(always)]
    fn store<S: Simd>(&mut self, first: usize, lanes: &Lanes<S>, rows: i64x4<S>) {
        let offset = lanes.distances / lanes.present.to_float::<f64x4<S>>();
        let css = lanes.squared_distances - lanes.distances * offset;
        let lists = first..first + LANES;
        for (field, counts) in [(&mut self.present, lanes.present), (&mut self.missing, rows - lanes.present)] {
            let [a, b, c, d] = counts.to_array();
            field[lists.clone()].copy_from_slice(&[a as u32, b as u32, c as u32, d as u32]);
        }
        lanes.origin.store_slice(&mut self.origin[lists.clone()]);
        offset.store_slice(&mut self.offset[lists.clone()]);
        lanes.sum.store_slice(&mut self.sum[lists.clone()]);
        lanes.squares.store_slice(&mut self.uss[lists.clone()]);
        css.simd_lt(0.0).select(f64x4::splat(css.simd, 0.0), css).store_slice(&mut self.css[lists.clone()]);
        (lanes.min + 0.0).store_slice(&mut self.min[lists.clone()]);
        (lanes.max + 0.0).store_slice(&mut self.max[lists]);
    }
}

fn first_present(values: &[f64]) -> f64 {
    values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0)
}

/// The [`Sums`] of a list in each lane.
struct Lanes<S: Simd> {
    origin: f64x4<S>,
    present: i64x4<S>,
    sum: f64x4<S>,
    squares: f64x4<S>,
    distances: f64x4<S>,
    squared_distances: f64x4<S>,
    min: f64x4<S>,
    max: f64x4<S>,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn new(simd: S, origin: f64x4<S>) -> Self {
        let (present, zero) = (i64x4::splat(simd, 0), f64x4::splat(simd, 0.0));
        let [sum, squares, distances, squared_distances] = [zero; 4];
        Self { origin, present, sum, squares, distances, squared_distances, min: origin, max: origin }
    }

    #[inline(always)]
    fn add<const SQUARES: bool>(&mut self, values: f64x4<S>, counted: mask64x4<S>) {
        // As an integer, a lane of the mask is -1 or 0.
        let ones = counted.to_vector();
        self.present -= ones;
        let or_zero: f64x4<S> = (values.bitcast::<i64x4<S>>() & ones).bitcast();
        self.sum += or_zero;
        if SQUARES {
            self.squares += or_zero * or_zero;
        }
        let or_origin = counted.select(values, self.origin);
        let distances = or_origin - self.origin;
        self.distances += distances;
        self.squared_distances += distances * distances;
        self.min = self.min.min(or_origin);
        self.max = self.max.max(or_origin);
    }
}

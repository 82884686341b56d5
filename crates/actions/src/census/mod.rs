//! What PROC MEANS and PROC FREQ learn from the rows: their cells, and what is known of each.
//!
//! [`nodes`] has each node count its own rows in the same way, and then counts those nodes' cells as if they were rows.

mod nodes;
mod ranks;
mod sorted;
mod used_rows;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::ScalarBuffer;
use maser_engine::kernels::{Text, doubles, null_rows, numbers, try_map_in_order};
use maser_engine::partial::{Branches, Slices, is_on_nodes};
use maser_engine::spread::{FEW_ROWS, Registry};
use maser_engine::{Depth, Frame, Reservation, SlicedSample, Table, Tallies, Tally, TallySpans};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::classes::Cells;
use crate::runs::RUN;
use crate::{By, Context, Error, Placement, Result};
pub(crate) use ranks::Ranks;
pub(crate) use sorted::require as require_sorted;
use used_rows::UsedRows;
pub(crate) use used_rows::{Required, Usage};

pub(crate) fn register(registry: &mut Registry) {
    registry.question::<nodes::Count>();
    registry.question::<ranks::Rank>();
    registry.question::<sorted::Ends>();
}

/// The rows that a procedure uses, wherever they are.
pub(crate) struct Population<'a> {
    ctx: &'a Context,
    table: Table,
    usage: Usage,
    weighing: Weighing,
    /// The rows, unless the nodes that have them count them.
    here: Option<Weighed<'a>>,
}

/// The columns that say what a row counts for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Weighing {
    /// How many observations it stands for.
    pub(crate) frequency: Option<String>,
    /// Whether that may have a fraction, and must not be negative. Otherwise its whole part counts.
    pub(crate) is_fractional: bool,
    /// The weight of each of those. A negative one counts as 0.
    pub(crate) weight: Option<String>,
}

/// Rows on this node, with what each counts for.
struct Weighed<'a> {
    rows: UsedRows<'a>,
    frequencies: Option<Vec<ArrayRef>>,
    weights: Option<Vec<ArrayRef>>,
}

/// What is to be found out about a population.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inquiry {
    /// The columns that make the cells within each BY group.
    pub(crate) classes: Vec<String>,
    /// The columns to tally, each with how much of a tally is wanted.
    pub(crate) variables: Vec<(String, Depth)>,
    /// Columns whose highest values are wanted, or their lowest.
    pub(crate) ids: Vec<String>,
    pub(crate) lowest_ids: bool,
}

/// The answer to an [`Inquiry`].
pub(crate) struct Census {
    pub(crate) cells: Cells,
    /// Each cell's [`RUN`] if the nodes counted runs of rows, and otherwise no column.
    runs: Frame,
    /// Each cell's number of observations.
    pub(crate) sizes: ScalarBuffer<f64>,
    /// Each variable's tally in each cell.
    pub(crate) tallies: Vec<Tallies>,
    /// The distinct values of the ID variables, from the least to the most wanted.
    pub(crate) ids: Frame,
    /// Each cell's row of `ids`, if there are ID variables.
    pub(crate) best_ids: ScalarBuffer<u32>,
    /// That of the sizes and tallies.
    memory: Reservation,
}

impl<'a> Population<'a> {
    pub(crate) fn new(ctx: &'a Context, table: &'a Table, mut usage: Usage, weighing: Weighing) -> Result<Self> {
        let placement = Some(usage.by.placement).filter(|_| !usage.by.keys.is_empty());
        if !is_on_nodes(table) || placement == Some(Placement::Runs) && table.rows() <= FEW_ROWS {
            let here = Some(weighing.of(ctx, usage.rows(ctx, table)?)?);
            return Ok(Self { ctx, table: table.clone(), usage, weighing, here });
        }
        let mut table = table.clone();
        match placement {
            Some(Placement::Sorted) => sorted::require(ctx, &table, &usage.by)?,
            Some(Placement::Runs) => (table, usage.by) = usage.by.keyed_by_runs(ctx, &table)?,
            Some(Placement::Anywhere) | None => {}
        }
        usage.by = By { placement: Placement::Anywhere, ..usage.by };
        Ok(Self { ctx, table, usage, weighing, here: None })
    }

    pub(crate) fn count(&self, inquiry: &Inquiry) -> Result<Census> {
        let Some(here) = &self.here else { return self.count_on_nodes(inquiry)?.with_runs_apart(self.ctx) };
        let census = here.census(self.ctx, inquiry)?;
        let tallies = here.tallies(self.ctx, inquiry, &census.cells, &self.spans(&census))?;
        census.with_tallies(self.ctx, &self.weighing, tallies)
    }

    fn spans(&self, census: &Census) -> TallySpans {
        TallySpans::new(self.table.rows(), Slices::of(&self.table).all().len(), census.cells.count())
    }
}

impl Weighing {
    fn names(&self) -> impl Iterator<Item = &String> {
        self.frequency.iter().chain(&self.weight)
    }

    fn of<'a>(&self, ctx: &Context, rows: UsedRows<'a>) -> Result<Weighed<'a>> {
        let adjusted = |name: &String, adjust: fn(f64) -> f64| {
            let slices = rows.numeric(name)?;
            let of_slice = |array: ArrayRef| {
                let adjusted = doubles(numbers(&array).iter().copied().map(adjust).collect());
                ctx.budget().claim(&adjusted).map(|()| adjusted)
            };
            Ok(ctx.install(|| try_map_in_order(slices, of_slice))?)
        };
        let frequencies = |name: &String| {
            if !self.is_fractional {
                return adjusted(name, f64::trunc);
            }
            let slices = rows.numeric(name)?;
            let has_negative = slices.iter().any(|array| numbers(array).iter().any(|value| *value < 0.0));
            if has_negative { Err(Error::NegativeWeight(name.clone())) } else { Ok(slices) }
        };
        let frequencies = self.frequency.as_ref().map(frequencies).transpose()?;
        let weights = self.weight.as_ref().map(|name| adjusted(name, |weight| weight.max(0.0))).transpose()?;
        Ok(Weighed { rows, frequencies, weights })
    }
}

impl Weighed<'_> {
    /// All but the tallies, with each row as one observation.
    fn census(&self, ctx: &Context, inquiry: &Inquiry) -> Result<Census> {
        let cells = self.rows.cells(&inquiry.classes)?;
        let sizes = cells.of_rows.sizes();
        let sizes = ctx.install(|| sizes.par_iter().map(|&size| f64::from(size)).collect());
        Census::new(ctx, cells, sizes, &self.rows.sliced(&inquiry.ids)?.joined(ctx)?, inquiry.lowest_ids)
    }

    /// The cells' tallies of each variable, and then of the frequencies if there are such.
    fn tallies(
        &self,
        ctx: &Context,
        inquiry: &Inquiry,
        cells: &Cells,
        spans: &TallySpans,
    ) -> Result<Vec<Branches<Tallies>>> {
        let (frequencies, weights) = (self.frequencies.as_deref(), self.weights.as_deref());
        let (mut all, mut memory) = (Vec::new(), Vec::new());
        for (name, depth) in &inquiry.variables {
            let sample = SlicedSample { values: &self.rows.numeric(name)?, frequencies, weights };
            let branches = cells.of_rows.tally(ctx, &sample, *depth, spans)?;
            memory.push(ctx.budget().reserve(branches.iter().map(|(_, tallies)| tallies.bytes()).sum())?);
            all.push(branches);
        }
        if let Some(values) = frequencies {
            let sample = SlicedSample { values, frequencies: None, weights: None };
            all.push(cells.of_rows.tally(ctx, &sample, Depth::Sum, spans)?);
        }
        Ok(all)
    }
}

impl Census {
    /// With no tallies yet. `ids` has the ID variables of the rows that made the cells.
    fn new(ctx: &Context, cells: Cells, sizes: Vec<f64>, ids: &Frame, lowest_ids: bool) -> Result<Self> {
        let (ids, best_ids) = best_ids(ctx, ids, &cells, lowest_ids)?;
        let memory = ctx.budget().reserve(size_of_val(&sizes[..]))?;
        let runs = Frame::without_columns(cells.count());
        Ok(Self { cells, runs, sizes: sizes.into(), tallies: Vec::new(), ids, best_ids: best_ids.into(), memory })
    }

    /// Takes a [`RUN`] out of the BY variables.
    fn with_runs_apart(mut self, ctx: &Context) -> Result<Self> {
        let Cells { by_keys, by, .. } = &mut self.cells;
        if by_keys.columns().first().is_some_and(|column| column.name == RUN) {
            self.runs = by_keys.select(&[0]).take(ctx, by)?;
            *by_keys = by_keys.select(&Vec::from_iter(1..by_keys.columns().len()));
        }
        Ok(self)
    }

    /// Takes in what [`Weighed::tallies`] gives for all spans.
    fn with_tallies(mut self, ctx: &Context, weighing: &Weighing, tallies: Vec<Branches<Tallies>>) -> Result<Self> {
        self.tallies = tallies.into_iter().map(TallySpans::merged).collect();
        if let Some(frequencies) = self.tallies.pop_if(|_| weighing.frequency.is_some()) {
            self.sizes = frequencies.map(ctx, &Tally::sum).into();
        }
        let bytes = size_of_val(&self.sizes[..]) + self.tallies.iter().map(Tallies::bytes).sum::<usize>();
        ctx.budget().resize(&mut self.memory, bytes)?;
        Ok(self)
    }
}

/// The distinct values of the ID variables from the least to the most wanted, and the best of them in each cell.
fn best_ids(ctx: &Context, ids: &Frame, cells: &Cells, lowest: bool) -> Result<(Frame, Vec<u32>)> {
    if ids.columns().is_empty() {
        return Ok((Frame::without_columns(0), Vec::new()));
    }
    // Of equal values the plainest is the best, so that neither other cells nor the order of the rows decide.
    let mut tiebreaks: Vec<ScalarBuffer<u32>> = Vec::new();
    for own in (0..ids.columns().len()).filter_map(|column| oddities(ids.array(column).as_ref())) {
        tiebreaks.push(own.into_iter().map(|oddity| if lowest { oddity } else { !oddity }).collect());
    }
    let distinct = ids.clone().beside(&Frame::of_numbers(ids.rows(), &tiebreaks)).groups(ctx)?;
    let mut best = vec![0; cells.count()];
    let rank = |id: u32| if lowest { distinct.count() as u32 - 1 - id } else { id };
    for (&cell, &id) in cells.of_rows.numbering(ctx)?.of_row().iter().zip(distinct.of_row()) {
        best[cell as usize] = rank(id).max(best[cell as usize]);
    }
    let rows = (0..distinct.count() as u32).map(|id| distinct.first_rows()[rank(id) as usize]);
    Ok((ids.take(ctx, &rows.collect())?, best))
}

/// For each row, what tells it from values that are equal but not the same: its trailing blanks, the sign of its zero,
/// or being null. `None` if no row has any of those.
fn oddities(array: &dyn Array) -> Option<Vec<u32>> {
    let mut oddities: Vec<u32> = match Text::of(array) {
        Some(text) => (0..array.len()).map(|row| text.padding(row)).collect(),
        None if array.data_type().is_floating() => {
            numbers(array).iter().map(|value| u32::from(*value == 0.0 && value.is_sign_negative())).collect()
        }
        None => return None,
    };
    null_rows(array.nulls()).for_each(|row| oddities[row] = u32::MAX);
    oddities.iter().any(|&oddity| oddity > 0).then_some(oddities)
}

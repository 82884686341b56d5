//! What PROC MEANS and PROC FREQ learn from the rows: their cells, and what is known of each.
//!
//! [`nodes`] has each node count its own rows in the same way, and then counts those nodes' cells as if they were rows.

mod nodes;
mod ranks;
mod sorted;
mod used_rows;

use std::collections::HashMap;

use arrow::buffer::ScalarBuffer;
use maser_engine::partial::{Branches, is_on_nodes};
use maser_engine::spread::Registry;
use maser_engine::{Frame, Sample, Table, Tally, TallySpans};
use serde::{Deserialize, Serialize};

use crate::classes::Cells;
use crate::{By, Context, Error, Placement, Result};
pub(crate) use ranks::Ranks;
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
    table: &'a Table,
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
    frequencies: Option<ScalarBuffer<f64>>,
    weights: Option<ScalarBuffer<f64>>,
    /// The values of the variables that are read again and again.
    kept: HashMap<String, ScalarBuffer<f64>>,
}

/// What is to be found out about a population.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inquiry {
    /// The columns that make the cells within each BY group.
    pub(crate) classes: Vec<String>,
    /// The columns to tally.
    pub(crate) variables: Vec<String>,
    /// Columns whose highest values are wanted, or their lowest.
    pub(crate) ids: Vec<String>,
    pub(crate) lowest_ids: bool,
}

/// The answer to an [`Inquiry`].
pub(crate) struct Census {
    /// A row for each BY group.
    pub(crate) by_keys: Frame,
    pub(crate) cells: Cells,
    /// Each cell's number of observations.
    pub(crate) sizes: Vec<f64>,
    /// Each variable's tally in each cell.
    pub(crate) tallies: Vec<Vec<Tally>>,
    /// The distinct values of the ID variables, from the least to the most wanted.
    pub(crate) ids: Frame,
    /// Each cell's row of `ids`.
    pub(crate) best_ids: Vec<u32>,
}

impl<'a> Population<'a> {
    pub(crate) fn new(ctx: &'a Context, table: &'a Table, mut usage: Usage, weighing: Weighing) -> Result<Self> {
        // Groups that are runs of rows have no key by which the nodes' cells could be matched.
        if !is_on_nodes(table) || usage.by.placement == Placement::Runs && !usage.by.keys.is_empty() {
            let here = Some(weighing.of(usage.rows(ctx, table)?)?);
            return Ok(Self { ctx, table, usage, weighing, here });
        }
        if usage.by.placement == Placement::Sorted && !usage.by.keys.is_empty() {
            sorted::require(ctx, table, &usage.by)?;
        }
        usage.by = By { placement: Placement::Anywhere, ..usage.by };
        Ok(Self { ctx, table, usage, weighing, here: None })
    }

    /// Learns that a variable's [figures](Self::figures) will be wanted, so that its values are read only once.
    pub(crate) fn keep(&mut self, variable: &str) -> Result<()> {
        if let Some(here) = &mut self.here {
            here.kept.insert(variable.to_owned(), here.numbers(variable)?);
        }
        Ok(())
    }

    pub(crate) fn count(&self, inquiry: &Inquiry) -> Result<Census> {
        let Some(here) = &self.here else { return self.count_on_nodes(inquiry) };
        let census = here.census(self.ctx, inquiry)?;
        let spans = TallySpans::new(census.cells.of_rows.of_row().len(), census.sizes.len());
        let tallies = here.tallies(self.ctx, inquiry, &census.cells, &spans)?;
        Ok(census.with_tallies(&self.weighing, tallies))
    }
}

impl Weighing {
    fn names(&self) -> impl Iterator<Item = &String> {
        self.frequency.iter().chain(&self.weight)
    }

    fn of<'a>(&self, rows: UsedRows<'a>) -> Result<Weighed<'a>> {
        let frequencies = |name: &String| match rows.numbers(name)? {
            values if !self.is_fractional => Ok(values.iter().map(|value| value.trunc()).collect()),
            values if values.iter().any(|value| *value < 0.0) => Err(Error::NegativeWeight(name.clone())),
            values => Ok(values),
        };
        let weights =
            |name: &String| rows.numbers(name).map(|values| values.iter().map(|value| value.max(0.0)).collect());
        let frequencies = self.frequency.as_ref().map(frequencies).transpose()?;
        Ok(Weighed { frequencies, weights: self.weight.as_ref().map(weights).transpose()?, rows, kept: HashMap::new() })
    }
}

impl Weighed<'_> {
    fn numbers(&self, variable: &str) -> Result<ScalarBuffer<f64>> {
        self.kept.get(variable).map_or_else(|| self.rows.numbers(variable), |values| Ok(values.clone()))
    }

    fn sample<'s>(&'s self, values: &'s [f64]) -> Sample<'s> {
        Sample { values, frequencies: self.frequencies.as_deref(), weights: self.weights.as_deref() }
    }

    /// All but the tallies, with each row as one observation.
    fn census(&self, ctx: &Context, inquiry: &Inquiry) -> Result<Census> {
        let cells = Cells::find(ctx, &self.rows.by.groups, &self.rows.frame(&inquiry.classes)?)?;
        let sizes = cells.of_rows.sizes().iter().map(|&size| size.into()).collect();
        let (ids, best_ids) = best_ids(ctx, &self.rows.frame(&inquiry.ids)?, &cells, inquiry.lowest_ids)?;
        Ok(Census { by_keys: self.rows.by.keys.clone(), cells, sizes, tallies: Vec::new(), ids, best_ids })
    }

    /// The cells' tallies of each variable, and then of the frequencies if there are such.
    fn tallies(
        &self,
        ctx: &Context,
        inquiry: &Inquiry,
        cells: &Cells,
        spans: &TallySpans,
    ) -> Result<Vec<Branches<Vec<Tally>>>> {
        let _memory = ctx.budget().reserve(inquiry.variables.len() * cells.of_rows.count() * size_of::<Tally>())?;
        let of_variable = |name: &String| Ok(spans.tally(ctx, &self.sample(&self.numbers(name)?), &cells.of_rows)?);
        let of_frequencies = |values: &ScalarBuffer<f64>| {
            Ok(spans.tally(ctx, &Sample { values, frequencies: None, weights: None }, &cells.of_rows)?)
        };
        inquiry.variables.iter().map(of_variable).chain(self.frequencies.iter().map(of_frequencies)).collect()
    }
}

impl Census {
    /// Takes in what [`Weighed::tallies`] gives for all spans.
    fn with_tallies(mut self, weighing: &Weighing, tallies: Vec<Branches<Vec<Tally>>>) -> Self {
        self.tallies = tallies.into_iter().map(TallySpans::merged).collect();
        if let Some(frequencies) = self.tallies.pop_if(|_| weighing.frequency.is_some()) {
            self.sizes = frequencies.iter().map(Tally::sum).collect();
        }
        self
    }

    /// Each cell's BY variables and classes.
    fn keys(&self, ctx: &Context) -> Result<Frame> {
        Ok(self.by_keys.take(ctx, &self.cells.by)?.beside(&self.cells.values))
    }
}

/// The distinct values of the ID variables from the least to the most wanted, and the best of them in each cell.
fn best_ids(ctx: &Context, ids: &Frame, cells: &Cells, lowest: bool) -> Result<(Frame, Vec<u32>)> {
    let mut best = vec![0; cells.of_rows.count()];
    if ids.columns().is_empty() {
        return Ok((Frame::without_columns(1), best));
    }
    let distinct = ids.groups(ctx)?;
    let rank = |id: u32| if lowest { distinct.count() as u32 - 1 - id } else { id };
    for (&cell, &id) in cells.of_rows.of_row().iter().zip(distinct.of_row()) {
        best[cell as usize] = rank(id).max(best[cell as usize]);
    }
    let rows = (0..distinct.count() as u32).map(|id| distinct.first_rows()[rank(id) as usize]);
    Ok((ids.take(ctx, &rows.collect())?, best))
}

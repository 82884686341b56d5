//! Some of a source's columns, under new names.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Batch, ClaimedLayout, Source, ValueRange};
use crate::column::require_distinct_names;
use crate::spread::{Cargo, Delivery, Description, Recipe};
use crate::{Column, Context, Result, Table};

/// A source with columns kept, dropped or renamed. The others are never read.
pub struct Select {
    input: Arc<dyn Source>,
    positions: Vec<usize>,
    columns: Vec<Column>,
}

impl Select {
    /// The columns at these positions of `input`, under these names.
    ///
    /// # Panics
    /// If `input` has no column at one of the positions.
    pub fn new(input: Arc<dyn Source>, chosen: Vec<(usize, String)>) -> Result<Self> {
        let renamed =
            |(position, name): (usize, String)| (position, Column { name, ..input.columns()[position].clone() });
        Self::described(input.clone(), chosen.into_iter().map(renamed).collect())
    }

    /// The columns at these positions of `input`, with other names, lengths, formats and labels but the same types.
    pub fn described(input: Arc<dyn Source>, chosen: Vec<(usize, Column)>) -> Result<Self> {
        let typed = |(position, column): (usize, Column)| {
            (position, Column { data_type: input.columns()[position].data_type.clone(), ..column })
        };
        let (positions, columns): (Vec<usize>, Vec<Column>) = chosen.into_iter().map(typed).unzip();
        require_distinct_names(&columns, input.name())?;
        Ok(Self { input, positions, columns })
    }
}

impl Source for Select {
    crate::same_pieces_as!(input);

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        let claim = self.input.claimed_layout()?;
        let mut layout = claim.layout.bind(self.input.columns()).ok()?;
        // Without one of its order columns, a table is still ordered by those before it.
        let kept = layout.order.iter().take_while(|sort| self.positions.contains(&sort.column)).count();
        layout.order.truncate(kept);
        Some(ClaimedLayout { layout: layout.within(&self.positions)?.named(&self.columns), ..claim })
    }

    fn claimed_rule(&self) -> Option<String> {
        let mut names = self.positions.iter().zip(&self.columns);
        self.input.claimed_rule().filter(|_| names.all(|(&old, new)| self.input.columns()[old].name == new.name))
    }

    fn is_resident(&self) -> bool {
        self.input.is_resident()
    }

    fn is_stored(&self, column: usize) -> bool {
        self.input.is_stored(self.positions[column])
    }

    fn value_range(&self, piece: usize, column: usize) -> Option<ValueRange> {
        self.input.value_range(piece, self.positions[column])
    }

    fn describe(&self) -> Option<Description> {
        let chosen = self.positions.iter().copied().zip(self.columns.iter().cloned()).collect();
        Description::new(&SelectRecipe(chosen), Cargo::source(self.input.describe()?))
    }

    fn as_table(&self) -> Option<&Table> {
        self.input.as_table().filter(|table| self.positions.iter().copied().eq(0..table.columns().len()))
    }

    fn stored_columns(&self, columns: &[usize]) -> Option<(&Table, Vec<usize>)> {
        self.input.stored_columns(&Vec::from_iter(columns.iter().map(|&column| self.positions[column])))
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let positions: Vec<usize> = columns.iter().map(|&column| self.positions[column]).collect();
        self.input.read(ctx, piece, &positions, emit)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SelectRecipe(Vec<(usize, Column)>);

impl Recipe for SelectRecipe {
    const NAME: &'static str = "select";

    fn open(self, _: &Context, mut delivery: Delivery) -> Result<Arc<dyn Source>> {
        Ok(Arc::new(Select::described(delivery.sources.remove(0), self.0)?))
    }
}

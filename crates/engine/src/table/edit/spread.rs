//! An [`Edit`] of a spread table, which each owner carries out on its share.
//!
//! Choices wait until their outcome is asked for, and then go in one request. Between requests the workers keep the
//! edit's buckets as an unpartitioned table that shows the chosen rows.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder};
use arrow::buffer::BooleanBuffer;
use serde::{Deserialize, Serialize};

use super::{Bucket, Edit, NAME, Partitions, Run, Table};
use crate::build::intake::empty_batch;
use crate::layout::BoundLayout;
use crate::spread::{self, Answer, Cargo, Delivery, Description, Job, Kept, Node, garbled};
use crate::{Context, Layout, Result, Source, Stack, Subset};

/// What an edit of a spread table has in place of buckets.
#[derive(Clone, Default)]
pub(super) struct Remote {
    /// The buckets after the last request; `None` while they are the origin's.
    kept: Option<Table>,
    /// For [`Edit::narrow`], the bits of each piece, with its owner. They apply before `choices`.
    passing: Option<Vec<(Node, BooleanBuffer)>>,
    pub choices: Vec<Choice>,
}

/// Each is named for the method of [`Edit`] that it calls.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Choice {
    ChooseAll,
    ChooseMarked,
    ChooseOthers,
    RemoveColumn(usize),
}

/// The table that a request is to make.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Outcome {
    /// The edit's own buckets, for the next request.
    Buckets,
    View,
    Mark,
    Unmark,
    Purge,
    /// That of [`Edit::finish`], before any new layout.
    Values,
}

/// Goes on with the edit of a share. With it come the origin, any buckets that were kept, any bits, and any values.
#[derive(Serialize, Deserialize)]
pub struct EditShare {
    choices: Vec<Choice>,
    /// The rows of the values that are for this node's chosen rows.
    values: Vec<Range<usize>>,
    outcome: Outcome,
    /// This node's position among the owners, and their number.
    turn: (usize, usize),
}

impl Remote {
    pub fn is_untouched(&self) -> bool {
        self.kept.is_none() && self.passing.is_none() && self.choices.is_empty()
    }

    /// The chosen rows, once every choice has been carried out.
    pub fn source(&mut self, ctx: &Context, origin: &Table) -> Result<Arc<dyn Source>> {
        let is_as_scanned = self.kept.is_some() || !origin.has_tail();
        if self.passing.is_some() || !self.choices.is_empty() || !is_as_scanned {
            *self = Self { kept: Some(self.run(ctx, origin, None, Outcome::Buckets)?), ..Self::default() };
        }
        let rows = self.kept.as_ref().unwrap_or(origin).source(NAME);
        Ok(Arc::new(Stack::new(NAME, vec![rows])?.with_claim(None)))
    }

    pub fn narrow(&mut self, ctx: &Context, origin: &Table, passing: Vec<BooleanBuffer>) -> Result<()> {
        let rows = self.source(ctx, origin)?;
        assert_eq!(passing.len(), rows.pieces(), "each piece has its bits");
        self.passing = Some((0..rows.pieces()).filter_map(|piece| rows.home(piece)).zip(passing).collect());
        Ok(())
    }

    /// Gives the table that has the edit's columns now.
    pub fn set(&mut self, ctx: &Context, origin: &Table, values: &dyn Source) -> Result<&Table> {
        let rows = self.source(ctx, origin)?;
        let described = match values.describe() {
            Some(described) => Some(described),
            None => Table::build_on_workers(ctx, values, &Layout::default())?.source(values.name()).describe(),
        };
        let described = described.ok_or_else(|| garbled("new values cannot be sent"))?;
        let kept = self.run(ctx, origin, Some((&*rows, described)), Outcome::Buckets)?;
        Ok(self.kept.insert(kept))
    }

    /// `values` has a row for each of the chosen rows that come with it.
    pub fn run(
        &self,
        ctx: &Context,
        origin: &Table,
        values: Option<(&dyn Source, Description)>,
        outcome: Outcome,
    ) -> Result<Table> {
        let owners = origin.owners();
        let request = |(turn, node): (usize, &Node)| {
            let bits = self.passing.as_ref().map(|passing| {
                let mut own = BooleanBufferBuilder::new(0);
                passing.iter().filter(|(owner, _)| owner == node).for_each(|(_, bits)| own.append_buffer(bits));
                Arc::new(BooleanArray::new(own.finish(), None)) as ArrayRef
            });
            let cargo = Cargo {
                tables: [origin].into_iter().chain(&self.kept).cloned().collect(),
                sources: values.iter().map(|(_, described)| described.clone()).collect(),
                arrays: bits.into_iter().collect(),
            };
            let values = values.as_ref().map(|(rows, _)| rows_on(*rows, node)).unwrap_or_default();
            (
                node.clone(),
                EditShare { choices: self.choices.clone(), values, outcome, turn: (turn, owners.len()) },
                cargo,
            )
        };
        let table = spread::run(ctx, owners.iter().enumerate().map(request).collect())?.into_table()?;
        Ok(match outcome {
            Outcome::Buckets | Outcome::View => table,
            _ => table.with_derivation(origin.0.derivation.clone()),
        })
    }
}

/// The stretches of a source's rows that a node has.
fn rows_on(source: &dyn Source, node: &Node) -> Vec<Range<usize>> {
    let (mut stretches, mut end) = (Vec::<Range<usize>>::new(), 0);
    for piece in 0..source.pieces() {
        let start = end;
        end += source.piece_rows(piece);
        match stretches.last_mut() {
            _ if source.home(piece).as_ref() != Some(node) => {}
            Some(last) if last.end == start => last.end = end,
            _ => stretches.push(start..end),
        }
    }
    stretches
}

impl Job for EditShare {
    const NAME: &'static str = "edit";
    type Reply = ();

    fn run(self, ctx: &Context, Delivery { sources, tables, arrays }: Delivery) -> Result<Answer<()>> {
        let mut edit = Edit::for_view(&tables[0].share()?);
        if let Some(kept) = tables.get(1) {
            edit.resume(&kept.share()?)?;
        }
        if let Some(bits) = arrays.first() {
            let mut end = 0;
            let own = |bucket: &Bucket| {
                end += bucket.shown_rows();
                bits.as_boolean().values().slice(end - bucket.shown_rows(), bucket.shown_rows())
            };
            edit.narrow(ctx, edit.buckets.iter().map(own).collect())?;
        }
        for choice in self.choices {
            match choice {
                Choice::ChooseAll => edit.choose_all(),
                Choice::ChooseMarked => edit.choose_marked(),
                Choice::ChooseOthers => edit.choose_others(),
                Choice::RemoveColumn(position) => edit.remove_column(position),
            }
        }
        if let Some(values) = sources.first() {
            let stretch = |rows| Arc::new(Subset::range(Arc::clone(values), rows)) as Arc<dyn Source>;
            edit.set(ctx, &Stack::new(values.name(), self.values.into_iter().map(stretch).collect())?)?;
        }
        Ok(Answer::keeping(Kept::Share(match self.outcome {
            Outcome::Buckets => edit.suspended(self.turn)?,
            Outcome::View => edit.view(ctx)?,
            Outcome::Mark => edit.mark(ctx)?,
            Outcome::Unmark => edit.unmark(ctx)?,
            Outcome::Purge => edit.purge(ctx)?,
            Outcome::Values => edit.with_values(ctx)?,
        })))
    }
}

impl Edit {
    /// The buckets as a share of an unpartitioned table. Those of appended rows follow the main ones, and the owners
    /// take turns there so that no two use one number.
    fn suspended(self, (turn, owners): (usize, usize)) -> Result<Table> {
        let empty = Bucket::new(empty_batch(&self.columns)?, Partitions::none());
        let mut own = self.buckets.into_iter().map(|bucket| Bucket { partitions: Partitions::none(), ..bucket });
        let mut buckets: Vec<Bucket> = own.by_ref().take(self.origin.scan(&[]).buckets()).collect();
        for appended in own.filter(|bucket| bucket.rows() > 0) {
            buckets.extend((0..owners).map(|owner| if owner == turn { &appended } else { &empty }.clone()));
        }
        Ok(Table::of_runs(self.columns, BoundLayout::default(), vec![Arc::new(Run::of(0, buckets))]))
    }

    /// Takes up what [`Self::suspended`] made of an edit of the same share.
    fn resume(&mut self, kept: &Table) -> Result<()> {
        let with_rows: Vec<&Bucket> = kept.stored_buckets().filter(|bucket| bucket.rows() > 0).collect();
        let lost = || garbled("an edit has lost its buckets");
        let (empty, mut with_rows) = (with_rows.first().ok_or_else(lost)?.batch.slice(0..0), with_rows.iter());
        for bucket in &mut self.buckets {
            (bucket.batch, bucket.shown) = match bucket.rows() {
                0 => (empty.clone(), None),
                _ => with_rows.next().map(|kept| (kept.batch.clone(), kept.shown.clone())).ok_or_else(lost)?,
            };
        }
        self.columns = kept.columns().to_vec();
        Ok(())
    }
}

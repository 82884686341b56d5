//! Rows with the columns that they are to be grouped by.

use std::sync::Arc;

use maser_engine::spread::{self, Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, ClaimedLayout, Column, Layout, Source, find_column};
use maser_functions::Format;
use serde::{Deserialize, Serialize};

use super::given_formats;
use super::lowest::{Pieces, note_merge};
use super::nodes::{self, Mapping, SentFormat};
use crate::{Context, Result};

/// A source, with a derived column after its own for each key whose format merges values.
///
/// A derived column has its key's type, and the lowest raw value of each row's group.
pub(crate) struct FormattedKeys {
    input: Arc<dyn Source>,
    columns: Vec<Column>,
    derived: Vec<Derived>,
    /// For each key, the name of the column to group by.
    names: Vec<String>,
    formats: Vec<Option<Format>>,
    pub(super) claim: Option<ClaimedLayout>,
}

/// The values of a derived column.
enum Derived {
    Here(Pieces),
    /// They are worked out by whichever node reads a piece.
    Mapped(Mapping),
}

/// Prepares to group rows by the formatted values of `keys`, and notes each format that merges values.
///
/// `formats` are in place of the first keys' own, except where they are empty. No row is read for a key that was
/// given no format.
pub(crate) fn formatted_keys(
    ctx: &Context,
    source: Arc<dyn Source>,
    keys: &[String],
    formats: &[String],
) -> Result<FormattedKeys> {
    let positions = keys.iter().map(|key| find_column(source.columns(), key)).collect::<Result<Vec<_>, _>>()?;
    let formats = given_formats(ctx.formats(), positions.iter().map(|&key| &source.columns()[key]), formats)?;
    let mut keyed = FormattedKeys::new(source);
    for (position, format) in positions.into_iter().zip(formats) {
        keyed.add(ctx, position, format, false)?;
    }
    Ok(keyed)
}

impl FormattedKeys {
    pub(super) fn new(input: Arc<dyn Source>) -> Self {
        let (columns, claim) = (input.columns().to_vec(), input.claimed_layout());
        Self { input, columns, derived: Vec::new(), names: Vec::new(), formats: Vec::new(), claim }
    }

    /// For each key, the name of the column to group by: its own, or a derived one.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether any key has a derived column.
    pub fn has_derived(&self) -> bool {
        !self.derived.is_empty()
    }

    /// Adds the next key. With `always_derive`, one with a format gets a column even if that merges nothing.
    /// Says whether the format is sure to keep its values apart.
    pub(super) fn add(
        &mut self,
        ctx: &maser_engine::Context,
        position: usize,
        format: Option<Format>,
        always_derive: bool,
    ) -> maser_engine::Result<bool> {
        let Some(merging) = format.as_ref().filter(|format| format.merges_keys()) else {
            self.push(position, format, None);
            return Ok(true);
        };
        let is_for_workers = spread::is_spread(&*self.input) || ctx.coordinates() && !self.input.is_resident();
        let (are_apart, counts, derived) = if is_for_workers {
            let found = nodes::survey(ctx, &self.input, position, merging)?;
            (found.are_apart, found.counts, Derived::Mapped(found.mapping))
        } else {
            let raw = Pieces::read(ctx, self.input.as_ref(), position)?;
            let are_apart = raw.are_kept_apart(ctx, merging);
            let merged = if are_apart { None } else { raw.merge(ctx, merging)? };
            let counts = merged.as_ref().map(|merged| merged.counts);
            (are_apart, counts, Derived::Here(merged.map_or(raw, |merged| merged.lowest)))
        };
        if let Some(counts) = counts {
            note_merge(ctx, &self.columns[position].name, merging, counts);
        }
        self.push_derived(position, format, (always_derive || counts.is_some()).then_some(derived));
        Ok(are_apart)
    }

    /// Adds the next key, with its derived values if it is to have any.
    pub(super) fn push(&mut self, position: usize, format: Option<Format>, derived: Option<Pieces>) {
        self.push_derived(position, format, derived.map(Derived::Here));
    }

    fn push_derived(&mut self, position: usize, format: Option<Format>, derived: Option<Derived>) {
        let raw = &self.columns[position];
        match format.as_ref().zip(derived) {
            Some((format, derived)) => {
                let name = format!("{} ({})", raw.name, format.name());
                self.names.push(name.clone());
                self.columns.push(Column { name, ..raw.clone() });
                self.derived.push(derived);
            }
            None => self.names.push(raw.name.clone()),
        }
        self.formats.push(format);
    }

    /// For each key, the format that it is grouped by.
    pub fn formats(&self) -> &[Option<Format>] {
        &self.formats
    }
}

impl Source for FormattedKeys {
    maser_engine::same_pieces_as!(input);

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        self.claim.clone()
    }

    fn is_resident(&self) -> bool {
        self.input.is_resident() || self.has_derived()
    }

    fn describe(&self) -> Option<Description> {
        let (mut mappings, mut arrays) = (Vec::new(), Vec::new());
        for derived in &self.derived {
            let Derived::Mapped(Mapping { column, format, lowest, .. }) = derived else { return None };
            mappings.push((*column, SentFormat::of(format)));
            arrays.push(lowest.clone());
        }
        let own_claim = self.claim.as_ref().filter(|claim| claim.origin.is_none());
        let claim = own_claim.map(|claim| (claim.layout.clone(), claim.bucket_bits));
        Description::new(
            &Described { mappings, claim },
            Cargo { sources: vec![self.input.describe()?], arrays, ..Cargo::default() },
        )
    }

    fn read(
        &self,
        ctx: &maser_engine::Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> maser_engine::Result<()>,
    ) -> maser_engine::Result<()> {
        let first_derived = self.input.columns().len();
        let derived = |column: usize| column.checked_sub(first_derived).map(|derived| &self.derived[derived]);
        let read = |&column: &usize| match derived(column) {
            None => Some(column),
            Some(Derived::Mapped(mapping)) => Some(mapping.column),
            Some(Derived::Here(_)) => None,
        };
        let mut start = 0;
        self.input.read(ctx, piece, &Vec::from_iter(columns.iter().filter_map(read)), &mut |Batch { rows, arrays }| {
            let mut read = arrays.into_iter();
            let arrays = columns.iter().filter_map(|&column| match derived(column) {
                None => read.next().map(Ok),
                Some(Derived::Mapped(mapping)) => read.next().map(|raw| mapping.apply(ctx, &self.columns[column], raw)),
                Some(Derived::Here(pieces)) => Some(Ok(pieces.0[piece].slice(start, rows))),
            });
            let arrays = arrays.collect::<maser_engine::Result<_>>()?;
            start += rows;
            emit(Batch { rows, arrays })
        })
    }
}

/// [`FormattedKeys`] for another node. The arrays are each derived column's lowest values.
#[derive(Serialize, Deserialize)]
pub(super) struct Described {
    /// Each derived column's own, and its format.
    mappings: Vec<(usize, SentFormat)>,
    /// The layout and its bits, unless they are those of a table.
    claim: Option<(Layout, u32)>,
}

impl Recipe for Described {
    const NAME: &'static str = "formatted keys";

    fn open(self, _: &maser_engine::Context, mut delivery: Delivery) -> maser_engine::Result<Arc<dyn Source>> {
        let mut keys = FormattedKeys::new(delivery.sources.remove(0));
        for ((column, sent), lowest) in self.mappings.into_iter().zip(delivery.arrays) {
            let format = sent.format()?;
            keys.push_derived(
                column,
                Some(format.clone()),
                Some(Derived::Mapped(Mapping::new(column, format, lowest))),
            );
        }
        if let Some((layout, bucket_bits)) = self.claim {
            keys.claim = Some(ClaimedLayout { layout, bucket_bits, origin: None });
        }
        Ok(Arc::new(keys))
    }
}

//! Tables that are partitioned by formatted value.

use std::any::Any;
use std::sync::Arc;

use maser_engine::{
    Batches, ClaimedLayout, Column, Context, KeyRule, Layout, Select, Source, Stack, Table, find_column,
    partition_sizes, same_name,
};
use maser_functions::definition::Definition;
use maser_functions::{Format, Formats};
use serde::{Deserialize, Serialize};

use super::lowest::Pieces;
use super::{FormattedKeys, given_formats};
use crate::Result;

const NAME: &str = "the table";

/// A layout whose key has formats. They are fixed when the table is laid out: a later PROC FORMAT moves no rows.
#[derive(Clone)]
pub(crate) struct FormattedLayout {
    /// By the table's own columns.
    pub layout: Layout,
    /// One for each column of the key.
    pub formats: Vec<Option<Format>>,
    /// Whether the formats are sure to keep all keys of the table apart.
    pub keeps_apart: bool,
}

/// A [`FormattedLayout`] in a saved file, with all that it takes to derive the key in another session.
#[derive(Serialize, Deserialize)]
struct Saved {
    #[serde(flatten)]
    layout: Layout,
    /// Empty for a column without one.
    formats: Vec<String>,
    definitions: Vec<Definition>,
}

/// Reads rows into a layout, whose key goes by `formats` or else by its columns' own.
pub(crate) fn lay_out(
    ctx: &crate::Context,
    source: Arc<dyn Source>,
    layout: &Layout,
    formats: &[String],
) -> Result<Table> {
    let columns = source.columns();
    let key = layout.key.iter().map(|name| Ok(&columns[find_column(columns, name)?])).collect::<Result<Vec<_>>>()?;
    let formats = given_formats(ctx.formats(), key.iter().copied(), formats)?;
    if !formats.iter().flatten().any(Format::merges_keys) {
        return Ok(Table::build_on_workers(ctx, source.as_ref(), layout)?);
    }
    let layout = Layout { key: key.iter().map(|column| column.name.clone()).collect(), order: layout.order.clone() };
    Ok(FormattedLayout { layout, formats, keeps_apart: false }.build(ctx, source, false)?)
}

/// Reads rows into the layout that they have, or were saved with.
pub(crate) fn lay_out_as_claimed(ctx: &Context, source: Arc<dyn Source>) -> Result<Table> {
    Ok(match FormattedLayout::claimed_by(source.as_ref()) {
        Some(formatted) => formatted.build(ctx, source, true),
        None => Table::build_on_workers(
            ctx,
            source.as_ref(),
            &source.claimed_layout().map(|claim| claim.layout).unwrap_or_default(),
        ),
    }?)
}

impl FormattedLayout {
    pub fn of(table: &Table) -> Option<&Self> {
        table.rule().and_then(|rule| (rule as &dyn Any).downcast_ref())
    }

    /// `None` also if the claim makes no sense, as when another tool dropped a column of the key.
    fn claimed_by(source: &dyn Source) -> Option<Self> {
        Self::described(&source.claimed_rule()?, source.columns())
    }

    /// The rule that has this [description](KeyRule::describe), in a table of these columns.
    pub fn described(description: &str, columns: &[Column]) -> Option<Self> {
        let Saved { mut layout, formats, definitions } = serde_json::from_str(description).ok()?;
        let known = Formats::of(definitions, '.').ok()?;
        let find = |name: &String| find_column(columns, name).ok().map(|column| &columns[column]);
        let key: Vec<_> = layout.key.iter().map(find).collect::<Option<_>>()?;
        let format = |(column, name): (&_, &String)| match name.as_str() {
            "" => Some(None),
            name => super::given_format(&known, column, name).ok(),
        };
        let formats: Vec<_> = key.iter().copied().zip(&formats).map(format).collect::<Option<_>>()?;
        let kept = layout.order.iter().take_while(|sort| find(&sort.column).is_some()).count();
        layout.order.truncate(kept);
        (formats.len() == key.len() && !key.is_empty()).then_some(Self { layout, formats, keeps_apart: false })
    }

    /// With `is_in_order`, the rows are expected to be in this layout already.
    fn build(mut self, ctx: &Context, source: Arc<dyn Source>, is_in_order: bool) -> maser_engine::Result<Table> {
        let mut keys = FormattedKeys::new(Arc::clone(&source));
        self.keeps_apart = true;
        for (name, format) in self.layout.key.iter().zip(&self.formats) {
            // Days can be in order within their month, but no column can be both the key and the order.
            let is_ordered = self.layout.order.iter().any(|sort| same_name(&sort.column, name));
            self.keeps_apart &= keys.add(ctx, find_column(source.columns(), name)?, format.clone(), is_ordered)?;
        }
        let layout = Layout { key: keys.names().to_vec(), order: self.layout.order.clone() };
        if is_in_order && keys.has_derived() {
            keys.claim = keys.claim.take().map(|claim| ClaimedLayout { layout: layout.clone(), origin: None, ..claim });
        }
        Ok(self.over(&Table::build_on_workers(ctx, &keys, &layout)?, source.columns().len()))
    }

    /// The table that users see, of one whose columns after the first `shown` are derived.
    pub fn over(&self, keyed: &Table, shown: usize) -> Table {
        keyed.under_rule(Arc::new(self.clone()), shown)
    }

    /// The table with more rows, unless those change a key that it has: by a lower value in one of its groups, or
    /// by being the first that a format merges.
    fn extended(&self, ctx: &Context, table: &Table, rows: Arc<dyn Source>) -> maser_engine::Result<Option<Table>> {
        let (keyed, shown) = (table.keyed(), table.columns().len());
        let (mut keys, mut keeps_apart) = (FormattedKeys::new(Arc::clone(&rows)), self.keeps_apart);
        for (part, (name, format)) in self.layout.key.iter().zip(&self.formats).enumerate() {
            let position = find_column(table.columns(), name)?;
            let is_derived = find_column(keyed.columns(), &keyed.layout().key[part])? >= shown;
            let Some(merging) = format.as_ref().filter(|format| format.merges_keys()) else {
                keys.push(position, format.clone(), None);
                continue;
            };
            let mut added = Pieces::read(ctx, rows.as_ref(), position)?;
            if !(self.keeps_apart && added.are_kept_apart(ctx, merging)) {
                keeps_apart = false;
                let old = Select::new(partition_sizes(ctx, keyed)?.source(NAME), vec![(part, name.clone())])?;
                let mut both = Pieces::read(ctx, &old, 0)?;
                both.0.extend(added.0.iter().cloned());
                if let Some(mut merged) = both.merge(ctx, merging)? {
                    if !is_derived || merged.changed[..old.pieces()].contains(&true) {
                        return Ok(None);
                    }
                    added.0 = merged.lowest.0.split_off(old.pieces());
                }
            }
            keys.push(position, format.clone(), is_derived.then_some(added));
        }
        Ok(Some(Self { keeps_apart, ..self.clone() }.over(&keyed.append(ctx, Arc::new(keys))?, shown)))
    }
}

impl KeyRule for FormattedLayout {
    fn append(&self, ctx: &Context, table: &Table, rows: Arc<dyn Source>) -> maser_engine::Result<Table> {
        let no_rows = Arc::new(Batches::of(NAME, table.columns().to_vec(), []));
        let added = Stack::new(rows.name(), vec![no_rows, Arc::clone(&rows)])?;
        let keeps_types = added.columns().iter().zip(table.columns()).all(|(new, old)| new.data_type == old.data_type);
        match keeps_types.then(|| self.extended(ctx, table, Arc::new(added))).transpose()?.flatten() {
            Some(table) => Ok(table),
            None => self.clone().build(ctx, Arc::new(Stack::new(NAME, vec![table.source(NAME), rows])?), false),
        }
    }

    fn stated_layout(&self) -> &Layout {
        &self.layout
    }

    fn lay_out(&self, ctx: &Context, rows: Arc<dyn Source>) -> maser_engine::Result<Table> {
        self.clone().build(ctx, rows, false)
    }

    fn describe(&self) -> String {
        let formats = self.formats.iter().map(|format| format.as_ref().map_or("", Format::name).to_owned()).collect();
        let definitions = self.formats.iter().flatten().flat_map(Format::definitions).cloned().collect();
        let saved = Saved { layout: self.layout.clone(), formats, definitions };
        serde_json::to_string(&saved).expect("a layout has no map and no value that JSON lacks")
    }
}

//! A table's key and order columns, and whether SQL would group and sort their values as the table did.
//!
//! The table ignores trailing blanks, and takes blank text for null, NaN for null and -0 for 0. SQL does not, but
//! takes the special missing values, which the table keeps apart, for one null. So the two agree on a column only if
//! it has no such values, which one pass over it shows.

use std::sync::{Arc, OnceLock};

use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use maser_engine::kernels::value_type;
use maser_engine::{Column, Context, Kind};

use super::probe::{Probe, Test};
use super::scan::TableScan;

/// A column's place in its table's layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Key(usize),
    Order(usize),
}

#[derive(Clone)]
pub(super) struct Stored {
    pub(super) role: Role,
    scan: Arc<TableScan>,
    /// Its position in the table.
    position: usize,
    agrees: Arc<OnceLock<bool>>,
}

impl Stored {
    /// `None` unless the table's column is part of its layout.
    pub(super) fn of(scan: &Arc<TableScan>, position: usize) -> Option<Self> {
        let (layout, name) = (scan.table.layout(), &scan.table.columns()[position].name);
        let as_key = layout.key.iter().position(|key| key == name).map(Role::Key);
        let role = as_key.or(layout.order.iter().position(|sort| &sort.column == name).map(Role::Order))?;
        Some(Self { role, scan: scan.clone(), position, agrees: Arc::default() })
    }

    pub(super) fn key_part(&self) -> Option<usize> {
        if let Role::Key(part) = self.role { Some(part) } else { None }
    }

    /// The number of columns in its table's key.
    pub(super) fn key_length(&self) -> usize {
        self.scan.table.layout().key.len()
    }

    pub(super) fn agrees_with_sql(&self, ctx: &Context) -> bool {
        *self.agrees.get_or_init(|| match self.column().kind() {
            Kind::Text => self.always(ctx, Test::PlainText),
            _ if self.data_type().is_floating() => self.always(ctx, Test::PlainFloats),
            _ => true,
        })
    }

    /// Whether this order column ascends or descends as `wanted`, with any nulls where that puts them.
    pub(super) fn is_sorted(&self, ctx: &Context, wanted: SortOptions) -> bool {
        let Role::Order(rank) = self.role else { return false };
        let has_lowest_nulls = wanted.nulls_first != wanted.descending;
        self.scan.table.layout().order[rank].descending == wanted.descending
            && self.agrees_with_sql(ctx)
            && (has_lowest_nulls || self.always(ctx, Test::NoNulls))
    }

    /// Whether a cast keeps every value the number that it is, and so keeps its hash.
    pub(super) fn survives_cast(&self, ctx: &Context, to: &DataType) -> bool {
        let from = self.data_type();
        let is_wider = from.primitive_width() < to.primitive_width();
        match to {
            DataType::Float64 if from.is_integer() && !is_wider => self.always(ctx, Test::ExactAsDoubles),
            DataType::Float64 => from.is_integer() || from.is_floating(),
            _ => {
                is_wider
                    && (from.is_integer() && to.is_signed_integer() || from.is_unsigned_integer() && to.is_integer())
            }
        }
    }

    fn column(&self) -> &Column {
        &self.scan.table.columns()[self.position]
    }

    fn data_type(&self) -> &DataType {
        value_type(&self.column().data_type)
    }

    /// Whether the column passes a test in every bucket. If it cannot be read, the query will say why.
    fn always(&self, ctx: &Context, test: Test) -> bool {
        self.scan.probe(ctx, Probe::Fails(self.position, test)).is_ok_and(|fails| fails == 0)
    }
}

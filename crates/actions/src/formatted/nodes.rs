//! Formatted keys of rows that are on other nodes. Only the lowest value of each group crosses between them.

use std::sync::Arc;

use ahash::AHashMap;
use arrow::array::ArrayRef;
use maser_engine::kernels::{Intake, concat, take};
use maser_engine::partial::{Asked, Parcel, Question, Slices, ask};
use maser_engine::{Batch, Column, Context, Error, Frame, Layout, Result, Select, Source, Table, Tabulation};
use maser_functions::definition::Definition;
use maser_functions::{Format, Formats};
use serde::{Deserialize, Serialize};

use super::lowest::{Coded, Pieces};
use crate::Values;

/// A format, with all that another node needs to know it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SentFormat {
    name: String,
    definitions: Vec<Definition>,
    missing: char,
}

impl SentFormat {
    pub fn of(format: &Format) -> Self {
        Self {
            name: format.name().to_owned(),
            definitions: format.definitions().into_iter().cloned().collect(),
            missing: format.missing(),
        }
    }

    pub fn format(&self) -> Result<Format> {
        let known = Formats::of(self.definitions.clone(), self.missing);
        known.and_then(|known| known.format(&self.name)).map_err(|error| Error::Settings(error.to_string()))
    }
}

/// Whether a format is sure to keep the values of a table's one column apart, or else the lowest of each group.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Survey {
    AreApart(SentFormat),
    Lowest(SentFormat),
}

impl Question for Survey {
    const NAME: &'static str = "formatted values";
    type Answer = bool;

    fn answer(&self, ctx: &Context, Asked { table, parts, .. }: Asked<'_>) -> Result<Parcel<bool>> {
        let values = Pieces(Slices::of(table).by_column(ctx, &[0], parts)?.remove(0));
        Ok(match self {
            Self::AreApart(sent) => Parcel::of(values.are_kept_apart(ctx, &sent.format()?)),
            Self::Lowest(sent) => Parcel { head: false, arrays: vec![values.lowest_of_groups(ctx, &sent.format()?)?] },
        })
    }
}

/// Replaces values by the lowest of their groups, which are known.
pub(super) struct Mapping {
    /// The position of the column.
    pub column: usize,
    pub format: Format,
    pub lowest: ArrayRef,
    /// The row of `lowest` that has each text.
    rows: AHashMap<String, usize>,
}

/// What a format does to a column.
pub(super) struct Surveyed {
    pub are_apart: bool,
    /// How many distinct values there were and how many are left, if that is fewer.
    pub counts: Option<[usize; 2]>,
    pub mapping: Mapping,
}

/// Has the workers read a column.
pub(super) fn survey(ctx: &Context, source: &Arc<dyn Source>, column: usize, format: &Format) -> Result<Surveyed> {
    let described = source.columns()[column].clone();
    let none = Intake::new(std::slice::from_ref(&described))
        .store(Batch { rows: 0, arrays: vec![arrow::array::new_empty_array(&described.data_type)] })?;
    let unchanged = |are_apart| Surveyed {
        are_apart,
        counts: None,
        mapping: Mapping::new(column, format.clone(), none.arrays[0].clone()),
    };

    let alone = Select::described(Arc::clone(source), vec![(column, described)])?;
    let table = Table::build_on_workers(ctx, &alone, &Layout::default())?;
    let asked = |survey: Survey| ask(ctx, &table, Slices::of(&table).buckets(), &survey, &[]);
    if asked(Survey::AreApart(SentFormat::of(format)))?.iter().all(|answer| answer.head) {
        return Ok(unchanged(true));
    }
    let candidates = asked(Survey::Lowest(SentFormat::of(format)))?.into_iter().flat_map(|answer| answer.arrays);
    let lowest = Pieces(candidates.collect()).lowest_of_groups(ctx, format)?;
    let distinct = Tabulation { variables: &[0], ..Tabulation::default() }.distinct(ctx, &table)?;
    let counts = [Frame::of(ctx, &distinct, &[0])?.numbers(ctx, 0)?[0] as usize, lowest.len()];
    if counts[0] == counts[1] {
        return Ok(unchanged(false));
    }
    Ok(Surveyed { are_apart: false, counts: Some(counts), mapping: Mapping::new(column, format.clone(), lowest) })
}

/// Calls `each` with the row and the text of each value that the format puts in a group.
fn each_text(array: &ArrayRef, format: &Format, mut each: impl FnMut(usize, &str)) {
    let (values, mut text) = (Values::new(array).expect("only numbers and text have formats"), String::new());
    for row in 0..array.len() {
        text.clear();
        if format.write_key(values.get(row), &mut text) {
            each(row, text.trim_end_matches(' '));
        }
    }
}

impl Mapping {
    pub fn new(column: usize, format: Format, lowest: ArrayRef) -> Self {
        let mut rows = AHashMap::new();
        each_text(&lowest, &format, |row, text| {
            rows.insert(text.to_owned(), row);
        });
        Self { column, format, lowest, rows }
    }

    /// Some values of the column, each replaced unless it has no group.
    pub fn apply(&self, ctx: &Context, column: &Column, values: ArrayRef) -> Result<ArrayRef> {
        let batch = Batch { rows: values.len(), arrays: vec![values] };
        let values = Intake::new(std::slice::from_ref(column)).store(batch)?.arrays.remove(0);
        if self.rows.is_empty() {
            return Ok(values);
        }
        let Coded { distinct, codes } = Coded::new(ctx, &values)?;
        let (mut moved, mut found) = (Vec::from_iter(0..distinct.len() as u32), Vec::new());
        each_text(&distinct, &self.format, |code, text| {
            if let Some(&row) = self.rows.get(text) {
                moved[code] = (distinct.len() + found.len()) as u32;
                found.push(row as u32);
            }
        });
        let choices = concat(vec![distinct, take(&self.lowest, &found.into())?])?;
        take(&choices, &codes.iter().map(|&code| moved[code as usize]).collect())
    }
}

//! Percentiles and modes, which need each group's values together.

use std::sync::Arc;

use arrow::array::ArrayRef;
use maser_engine::kernels::{concat, numbers};
use maser_engine::partial::{Asked, Parcel, Question, Slices, ask};
use maser_engine::{
    Arranged, Frame, Grouping, Layout, Numbering, Sample, Select, SortKey, Source, Table, find_column, percentiles,
    same_name,
};
use serde::{Deserialize, Serialize};

use super::nodes::{arrays, own_rows, positions, stacked};
use super::{Census, Population, Usage, Weighed, Weighing};
use crate::formatted::formatted_keys;
use crate::{By, Context, Placement, Result};

/// What is wanted of one variable.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ranks {
    pub(crate) variable: String,
    pub(crate) percents: Vec<f64>,
    pub(crate) mode: bool,
}

/// Those figures, group after group.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub(crate) percentiles: Vec<f64>,
    /// Empty unless they are wanted.
    pub(crate) modes: Vec<f64>,
}

impl Weighed<'_> {
    fn figures(&self, ctx: &Context, groups: &Numbering, wanted: &[Ranks]) -> Result<Vec<Figures>> {
        let arranged = Arranged::new(ctx, groups)?;
        let lists = 1 + self.frequencies.iter().chain(&self.weights).count();
        let _whole = ctx.budget().reserve(lists * groups.of_row().len() * size_of::<f64>())?;
        let whole = |slices: Vec<ArrayRef>| ctx.install(|| concat(slices).map(|all| numbers(&all)));
        let (frequencies, weights) =
            (self.frequencies.clone().map(whole).transpose()?, self.weights.clone().map(whole).transpose()?);
        let of_variable = |Ranks { variable, percents, mode }: &Ranks| {
            let values = whole(self.rows.numeric(variable)?)?;
            let sample = Sample { values: &values, frequencies: frequencies.as_deref(), weights: weights.as_deref() };
            let modes = if *mode { arranged.modes(ctx, &sample)? } else { Vec::new() };
            Ok(Figures { percentiles: arranged.percentiles(ctx, &sample, percents)?, modes })
        };
        wanted.iter().map(of_variable).collect()
    }
}

/// How many BY groups some slices have, and their figures. The arrays are a row of each.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rank {
    /// Without BY variables, all slices are one part.
    usage: Usage,
    weighing: Weighing,
    wanted: Vec<Ranks>,
    /// The columns of the arrays.
    shown: Vec<String>,
}

impl Rank {
    fn names(&self) -> impl Iterator<Item = &String> {
        let variables = self.wanted.iter().map(|ranks| &ranks.variable);
        self.usage.names().chain(self.weighing.names()).chain(variables).chain(&self.shown)
    }
}

impl Question for Rank {
    const NAME: &'static str = "percentiles and modes";
    type Answer = (usize, Vec<Figures>);

    fn answer(&self, ctx: &maser_engine::Context, asked: Asked<'_>) -> maser_engine::Result<Parcel<Self::Answer>> {
        let ctx = &Context::of_job(ctx);
        let slices = if self.usage.by.keys.is_empty() { Slices::of(asked.table).all() } else { asked.parts };
        let table = own_rows(ctx, asked.table, self.names(), slices)?;
        let own = self.weighing.of(ctx, self.usage.rows(ctx, &table)?)?;
        let cells = own.rows.cells(&[])?;
        let groups = cells.of_rows.numbering(ctx)?;
        let shown = own.rows.sliced(&self.shown)?.joined(ctx)?.take(ctx, groups.first_rows())?;
        Ok(Parcel { head: (groups.count(), own.figures(ctx, groups, &self.wanted)?), arrays: arrays(&shown) })
    }
}

impl Population<'_> {
    /// The figures of some `groups` of a census's cells, which are those of the BY variables and the formatted values
    /// of these of its classes. Without `groups`, each cell is one.
    pub(crate) fn figures(
        &self,
        census: &Census,
        (groups, classes): (Option<&Numbering>, &[String]),
        wanted: &[Ranks],
    ) -> Result<Vec<Figures>> {
        if wanted.is_empty() || census.cells.count() == 0 {
            return Ok(wanted.iter().map(|_| Figures::default()).collect());
        }
        if let Some(here) = &self.here {
            let cells = census.cells.of_rows.numbering(self.ctx)?;
            let joined = groups.map(|groups| cells.joined(self.ctx, groups));
            return here.figures(self.ctx, joined.as_ref().unwrap_or(cells), wanted);
        }
        let is_every_row = self.usage.names().chain(self.weighing.names()).chain(classes).next().is_none();
        if is_every_row && wanted.iter().all(|ranks| !ranks.mode) {
            return wanted.iter().map(|ranks| self.of_every_row(ranks)).collect();
        }
        let cells = census.runs.clone().beside(&census.cells.keys(self.ctx)?);
        let shown = cells.columns().iter().map(|column| column.name.clone()).collect();
        let mut rank =
            Rank { usage: self.usage.clone(), weighing: self.weighing.clone(), wanted: wanted.to_vec(), shown };
        let table = self.laid_out(&mut rank, classes)?;
        let slices = Slices::of(&table);
        let homes = if rank.usage.by.keys.is_empty() { &slices.buckets()[..1] } else { slices.buckets() };
        let answers = ask(self.ctx, &table, homes, &rank, &[])?;

        // Among the cells followed by a row of each group, that row is equal to one of the group's cells.
        let (own, rows) = (arrays(&cells), cells.rows() + answers.iter().map(|answer| answer.head.0).sum::<usize>());
        let parts: Vec<_> = [&own[..]].into_iter().chain(answers.iter().map(|answer| &answer.arrays[..])).collect();
        let alike = stacked(self.ctx, &self.table, rank.shown.iter(), (rows, &parts))?.groups(self.ctx)?;
        let group = |&number: &u32| {
            let cell = alike.first_rows()[number as usize] as usize;
            groups.map_or(cell, |groups| groups.of_row()[cell] as usize)
        };
        let places: Vec<usize> = alike.of_row()[cells.rows()..].iter().map(group).collect();
        let of_variable = |variable: usize| {
            let all = |list: fn(&Figures) -> &[f64]| {
                placed(
                    &Vec::from_iter(answers.iter().flat_map(|answer| list(&answer.head.1[variable])).copied()),
                    &places,
                )
            };
            Figures { percentiles: all(|figures| &figures.percentiles), modes: all(|figures| &figures.modes) }
        };
        Ok((0..wanted.len()).map(of_variable).collect())
    }

    fn of_every_row(&self, ranks: &Ranks) -> Result<Figures> {
        let variable = std::slice::from_ref(&ranks.variable);
        let result = percentiles(self.ctx, &self.table, variable, &Grouping::All, &ranks.percents)?;
        let values =
            Frame::of(self.ctx, &result, &[find_column(result.columns(), "_Value_")?])?.numbers(self.ctx, 0)?;
        Ok(Figures { percentiles: values.to_vec(), modes: Vec::new() })
    }

    /// A table in which one node has all rows of a group, and whose groups become the BY groups of `rank`.
    fn laid_out(&self, rank: &mut Rank, classes: &[String]) -> Result<Table> {
        // The log has been told what the formats merge.
        let keys =
            formatted_keys(&self.ctx.with_engine(self.ctx.quiet()), self.table.source("the table"), classes, &[])?;
        let key = positions(keys.columns(), self.usage.by.names().iter().chain(keys.names()))?;
        let key: Vec<String> = key.into_iter().map(|column| keys.columns()[column].name.clone()).collect();
        rank.usage.by = By { keys: key.iter().map(SortKey::ascending).collect(), placement: Placement::Anywhere };

        let own = &self.table.layout().key;
        let holds_key = !own.is_empty() && own.iter().all(|own| key.iter().any(|name| same_name(name, own)));
        if key.is_empty() || holds_key && !keys.has_derived() {
            return Ok(self.table.clone());
        }
        let chosen = positions(keys.columns(), rank.names())?;
        let chosen = chosen.into_iter().map(|column| (column, keys.columns()[column].clone())).collect();
        Ok(Table::build(self.ctx, &Select::described(Arc::new(keys), chosen)?, &Layout { key, order: Vec::new() })?)
    }
}

/// Equally many figures for each group, with each group moved to its place.
fn placed(figures: &[f64], places: &[usize]) -> Vec<f64> {
    let (width, mut moved) = (figures.len() / places.len(), figures.to_vec());
    for (own, place) in figures.chunks(width.max(1)).zip(places) {
        moved[place * width..][..width].copy_from_slice(own);
    }
    moved
}

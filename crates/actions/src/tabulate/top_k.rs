//! TOPK: the highest and lowest distinct values.

use std::sync::Arc;

use arrow::array::StringArray;
use maser_engine::kernels::{from_codes, numbers, take_all};
use maser_engine::{Column, Ends, GroupRows, Kind, Picked, Table, Tabulation};
use serde::{Deserialize, Serialize};

use super::Ranking;
use super::listing::{Listing, integers, names_array, stacked};
use crate::building::{count_column, text_column};
use crate::each_group::GroupWork;
use crate::grouped::{Classified, Grouped};
use crate::statistics::with_last_headings;
use crate::{Context, Report, Result, Scope};

/// Each group's and column's highest distinct values from the top down, and then its lowest from the bottom up.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TopK {
    /// The columns and groups.
    pub scope: Scope,
    /// How many of the highest; by default 1.
    pub top: usize,
    /// How many of the lowest; by default 1.
    pub bottom: usize,
    /// How many more each list may have that tie with its last by frequency or weight.
    pub ties: usize,
    /// What ranks the values. They are formatted ones, unless it is [`Ranking::Value`] and there are no `formats`.
    pub order: Ranking,
    /// Formats in place of the first columns' own, except where they are empty.
    pub formats: Vec<String>,
    /// Ranks missing values too.
    pub missing: bool,
}

impl Default for TopK {
    fn default() -> Self {
        let (scope, order) = (Scope::default(), Ranking::Value);
        Self { scope, top: 1, bottom: 1, ties: 0, order, formats: Vec::new(), missing: false }
    }
}

impl TopK {
    /// The group columns, `_Column_`, `_Rank_` from 1 in each list, `_Fmtvar_`, `_Numvar_` or `_Charvar_`, `_Score_`,
    /// which is the weight's statistic or else the count, and `_List_`, which is `Top` or `Bottom`.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let names = self.scope.listed(table, |column| column.kind() == Kind::Number)?;
        let mut grouped;
        if self.order == Ranking::Value && self.formats.is_empty() {
            grouped = self.scope.grouped(ctx, table, (&[], &[]), &names)?;
            for name in &names {
                let position = grouped.position(name)?;
                grouped.classes.push(Classified { position, column: grouped.table.columns()[position].clone() });
            }
        } else {
            let weight = if let Ranking::Weight(weight) = &self.order { vec![weight.column.clone()] } else { vec![] };
            grouped = self.scope.grouped(ctx, table, (&names, &self.formats), &weight)?;
        }
        let listing = Listing::of(grouped.classes.iter().map(|class| &class.column));
        let results = grouped.classes.iter().map(|class| self.of_variable(ctx, &grouped, &listing, class));
        let result = stacked(ctx, results.collect::<Result<_>>()?)?;

        let mut headings = vec![Some("Column"), Some("Rank"), Some("Value")];
        headings.extend(listing.columns().skip(1).map(|_| None));
        headings.push(Some(if matches!(self.order, Ranking::Weight(_)) { "Score" } else { "Frequency" }));
        headings.push(Some("List"));
        Ok(with_last_headings(grouped.report(ctx, "Top and bottom values", result)?, headings))
    }

    fn of_variable(&self, ctx: &Context, grouped: &Grouped<'_>, listing: &Listing, of: &Classified) -> Result<Table> {
        let ties = if matches!(self.order, Ranking::Frequency | Ranking::Weight(_)) { self.ties } else { 0 };
        let [top, bottom] = [self.top, self.bottom].map(|size| if size > 0 { size.saturating_add(ties) } else { 0 });
        let weight = if let Ranking::Weight(weight) = &self.order { Some(weight.bound(grouped)?) } else { None };
        let tabulation =
            Tabulation { groups: &grouped.groups, variables: &[of.position], weight, skip_missing: !self.missing };
        let levels = match self.order.by() {
            Some(by) => tabulation.candidates(ctx, &grouped.table, Ends { by, top, bottom })?,
            None => tabulation.levels(ctx, &grouped.table)?,
        };
        let score = Column::new("_Score_", levels.columns()[levels.columns().len() - 1].data_type.clone());
        let mut columns = vec![text_column("_Column_", ""), count_column("_Rank_", "")];
        columns.extend(listing.columns().chain([score, text_column("_List_", "")]));

        let lists = Lists {
            order: self.order.clone(),
            column: of.column.clone(),
            listing: listing.clone(),
            wanted: [self.top, self.bottom],
            picked: [top, bottom],
        };
        lists.on_each_group(ctx, &levels, columns)
    }
}

/// Picks and formats a variable's top and bottom levels.
#[derive(Serialize, Deserialize)]
pub(super) struct Lists {
    order: Ranking,
    column: Column,
    listing: Listing,
    /// The lengths of the two lists, and the most that ties may make of them.
    wanted: [usize; 2],
    picked: [usize; 2],
}

impl GroupWork for Lists {
    const NAME: &'static str = "rows of TOPK";

    fn make(&self, ctx: &Context, levels: GroupRows) -> Result<GroupRows> {
        let Self { ref order, ref column, ref listing, wanted, picked: [top, bottom] } = *self;
        let picked = order.pick(ctx, &levels, &[column], [top, bottom])?;
        let sizes = levels.groups().flat_map(|group| [group.len().min(top), group.len().min(bottom)]).collect();
        let (picked, sizes) = if wanted == [top, bottom] { (picked, sizes) } else { self.tied(&levels, picked, sizes) };
        let sizes = || sizes.iter().copied();
        let lists = sizes().zip([0, 1].into_iter().cycle()).flat_map(|(size, list)| std::iter::repeat_n(list, size));
        let lists = from_codes(lists.collect(), None, Arc::new(StringArray::from(vec!["Top", "Bottom"])));
        let mut arrays = vec![names_array(column, lists.len()), integers(sizes().flat_map(|size| 1..=size))];
        let mut levels = take_all(&levels.arrays, &picked.rows.into())?;
        arrays.extend(listing.arrays(ctx, column, &levels[0])?);
        arrays.extend(levels.pop().into_iter().chain([lists]));
        Ok(GroupRows { starts: picked.starts.into(), arrays })
    }
}

impl Lists {
    /// Cuts each list, of which `sizes` has two for each group, after the values that tie with its last wanted one.
    fn tied(&self, levels: &GroupRows, picked: Picked, mut sizes: Vec<usize>) -> (Picked, Vec<usize>) {
        let (scores, mut rest) = (numbers(&levels.arrays[levels.arrays.len() - 1]), &picked.rows[..]);
        let (mut rows, mut starts) = (Vec::new(), vec![0]);
        for lists in sizes.chunks_mut(2) {
            for (size, wanted) in lists.iter_mut().zip(self.wanted) {
                let list;
                (list, rest) = rest.split_at(*size);
                let is_tied = |row: &&u32| scores[**row as usize] == scores[list[wanted - 1] as usize];
                *size = wanted.min(*size) + list.iter().skip(wanted).take_while(is_tied).count();
                rows.extend_from_slice(&list[..*size]);
            }
            starts.push(rows.len() as u32);
        }
        (Picked { rows, starts }, sizes)
    }
}

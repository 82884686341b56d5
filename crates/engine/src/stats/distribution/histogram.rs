//! Counts of values in bins.

use std::borrow::Cow;

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::edges::{Cover, Edges};
use super::job::{Groupwise, Subject};
use super::rows::Rows;
use super::{require, require_count, require_range};
use crate::stats::Grouping;
use crate::stats::group::{Extent, Group, Pass, add_each};
use crate::stats::percentile::Percentiles;
use crate::{Column, Context, Level, Result, Table};

const MAX_BINS: usize = 10_000;
const EQUAL_SHARES: usize = 10;

/// How a histogram's bins are chosen. By default they are equally wide, with round edges, and cover all values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Binning {
    /// The number of bins, up to 10,000.
    pub bins: Option<usize>,
    /// The lower edge of the first bin.
    pub min: Option<f64>,
    /// The upper edge of the last bin.
    pub max: Option<f64>,
    /// The lower edge of every bin, in ascending order.
    pub lower_edges: Vec<f64>,
    /// Puts the edges at each group's percentiles, so that its bins hold equal shares as far as ties allow.
    pub equal_frequency: bool,
    /// Divides the range of the values as it is, without moving edges to round numbers.
    pub exact_range: bool,
    /// Leaves out empty bins at the ends, and joins any other to the next one that has values.
    pub skip_empty: bool,
}

/// A row for each group, column and bin, with `_Bin_`, `_Min_`, `_Mid_`, `_Max_`, `_Frequency_` and `_Percent_`.
///
/// All groups have the same bins, unless those are of equal frequency. A bin has its lower edge, and the last has
/// both. Values outside the bins are noted in the log, and do not count for the percents.
pub fn histograms(
    ctx: &Context,
    table: &Table,
    columns: &[String],
    grouping: &Grouping,
    binning: &Binning,
) -> Result<Table> {
    binning.check()?;
    let subject = Subject::new(table, columns, grouping)?;
    let shares = binning.bins.unwrap_or(EQUAL_SHARES);
    let percents: Vec<f64> = (0..=shares).map(|share| 100.0 * share as f64 / shares as f64).collect();
    let bins = match binning.equal_frequency {
        true => Bins::AtPercentiles(Percentiles::new(&percents), shares),
        false => {
            Bins::Shared(subject.survey(ctx, |all| Ok(binning.edges(all.extent(ctx, binning.min, binning.max)?)))?)
        }
    };
    let (result, outside) = subject.describe(ctx, Histogram { binning: binning.clone(), bins })?;
    for (name, outside) in subject.names().iter().zip(outside) {
        match outside {
            0 => {}
            1 => ctx.log(Level::Note, &format!("1 value of {name} lies outside the bins.")),
            count => ctx.log(Level::Note, &format!("{count} values of {name} lie outside the bins.")),
        }
    }
    Ok(result)
}

impl Binning {
    fn check(&self) -> Result<()> {
        require_count("NBINS=", self.bins, 1..=MAX_BINS)?;
        require_range(self.min, self.max)?;
        let edges = &self.lower_edges;
        let (Some(&first), Some(&last)) = (edges.first(), edges.last()) else { return Ok(()) };
        require_count("the number of BINVALS=", Some(edges.len()), 1..=MAX_BINS)?;
        let ascends = first.is_finite() && last.is_finite() && edges.is_sorted_by(|a, b| a < b);
        require(ascends, "BINVALS= must be finite numbers, each higher than the one before")?;
        require(!self.equal_frequency, "BINVALS= and EQUALFREQ exclude each other")?;
        let is_counted = self.bins.is_none_or(|bins| bins == edges.len());
        require(is_counted, format!("NBINS= must be the number of BINVALS=, which is {}", edges.len()))?;
        require(self.min.is_none_or(|min| min == first), format!("MIN= must be the first of BINVALS=, {first}"))?;
        require(self.max.is_none_or(|max| max > last), format!("MAX= must be above the last of BINVALS=, {last}"))
    }

    /// The bins for all of a variable's values, if anything says where they lie.
    fn edges(&self, values: Extent) -> Option<Edges> {
        if let Some(&last) = self.lower_edges.last() {
            let end = self.max.unwrap_or(values.high.max(last));
            return Some(Edges::strictly(self.lower_edges.iter().copied().chain([end]).collect()));
        }
        let (low, high) = (self.min.unwrap_or(values.low), self.max.unwrap_or(values.high));
        let cover = Cover { low, high, low_is_fixed: self.min.is_some(), high_is_fixed: self.max.is_some() };
        // The Rice rule, within what a screen shows.
        let usual = ((2.0 * libm::cbrt(values.count as f64)).ceil() as usize).clamp(5, 30);
        (low <= high).then(|| match self.bins {
            bins if self.exact_range => Edges::even(low, high, bins.unwrap_or(usual)),
            Some(bins) => cover.with_bins(bins),
            None => cover.with_about(usual, values.is_whole),
        })
    }
}

#[derive(Serialize, Deserialize)]
enum Bins {
    /// Each variable's, for all groups.
    Shared(Vec<Option<Edges>>),
    /// The percentiles that make so many bins.
    AtPercentiles(Percentiles, usize),
}

/// It notes the values that are in no bin.
#[derive(Serialize, Deserialize)]
pub struct Histogram {
    binning: Binning,
    bins: Bins,
}

impl Histogram {
    fn equal_shares(&self, ctx: &Context, group: &Group<'_>, at: &Percentiles, bins: usize) -> Result<Option<Edges>> {
        let Binning { min, max, .. } = self.binning;
        let mut edges = at.of_group(ctx, group, Some(min.unwrap_or(f64::MIN)..=max.unwrap_or(f64::MAX)))?;
        Ok((!edges[0].is_nan()).then(|| {
            (edges[0], edges[bins]) = (min.unwrap_or(edges[0]), max.unwrap_or(edges[bins]));
            Edges::new(edges)
        }))
    }

    fn add_rows(&self, variable: usize, edges: &Edges, counts: &[u64], rows: &mut Rows) {
        let (total, mut last_end) = (counts.iter().sum::<u64>() as f64, None);
        let shown = counts.iter().enumerate().filter(|&(_, &count)| count > 0 || !self.binning.skip_empty);
        for (number, (bin, &count)) in (1u32..).zip(shown) {
            let ((low, high), count) = (edges.of_bin(bin), count as f64);
            let start = last_end.replace(high).unwrap_or(low);
            rows.push(variable, [number.into(), start, low.midpoint(high), high, count, 100.0 * count / total]);
        }
    }
}

impl Groupwise for Histogram {
    const NAME: &'static str = "histograms by partition";

    fn columns(&self) -> Vec<Column> {
        use DataType::{Float64, Int64};
        let columns = [
            ("_Bin_", Int64),
            ("_Min_", Float64),
            ("_Mid_", Float64),
            ("_Max_", Float64),
            ("_Frequency_", Int64),
            ("_Percent_", Float64),
        ];
        columns.map(|(name, data_type)| Column::new(name, data_type)).into()
    }

    fn most_rows(&self) -> usize {
        match &self.bins {
            Bins::Shared(variables) => variables.iter().flatten().map(Edges::bins).max().unwrap_or(0),
            Bins::AtPercentiles(_, bins) => *bins,
        }
    }

    fn describe(&self, ctx: &Context, variable: usize, group: &Group<'_>, rows: &mut Rows) -> Result<()> {
        let own;
        let edges = match &self.bins {
            Bins::Shared(variables) => variables[variable].as_ref(),
            Bins::AtPercentiles(percentiles, bins) => {
                own = self.equal_shares(ctx, group, percentiles, *bins)?;
                own.as_ref()
            }
        };
        let bins = edges.map_or(0, Edges::bins);
        let counts = group.reduce(ctx, &BinCounts(edges.map(Cow::Borrowed)))?;
        if counts[bins] > 0 {
            rows.note(variable, counts[bins]);
        }
        if let Some(edges) = edges {
            self.add_rows(variable, edges, &counts[..bins], rows);
        }
        Ok(())
    }
}

/// Counts the values in each bin, and then those outside them all.
#[derive(Clone, Serialize, Deserialize)]
pub struct BinCounts<'a>(Option<Cow<'a, Edges>>);

impl Pass for BinCounts<'_> {
    const NAME: &'static str = "counts in bins";
    type Partial = Vec<u64>;

    fn partial(&self, _: &Context, variables: &[&[f64]]) -> Result<Vec<u64>> {
        let edges = self.0.as_deref();
        let bins = edges.map_or(0, Edges::bins);
        let mut counts = vec![0; bins + 1];
        for &value in variables[0].iter().filter(|value| !value.is_nan()) {
            counts[edges.and_then(|edges| edges.find(value)).unwrap_or(bins)] += 1;
        }
        Ok(counts)
    }

    fn merge(&self, all: &mut Vec<u64>, more: Vec<u64>) {
        add_each(all, more);
    }
}

//! Rows in BY order: checking it, bringing it about, and finding where the groups change.

use std::ops::Range;

use arrow::array::{ArrayRef, StringViewArray};
use arrow::buffer::ScalarBuffer;
use maser_engine::kernels::{Intake, Ordinals, Text, concat, numbers, run_starts, take, take_all, try_map_tasks};
use maser_engine::{Batch, Bucket, Context, Layout, Table, fetch};
use maser_functions::{Format, Value};

use super::{Reading, Rows, all_columns, stored};
use crate::{Error, Result};

/// The level between two rows of one group.
pub const NO_CHANGE: u8 = u8::MAX;

/// For each row, and for the end, the first of `keys` that differs from the row before.
pub fn levels(keys: &[ArrayRef], rows: usize) -> Result<Vec<u8>> {
    let mut levels = vec![NO_CHANGE; rows + 1];
    mark_changes(&mut levels, keys, 0..keys.len())?;
    Ok(levels)
}

/// The same for a bucket, in which each partition starts at level 0 and only the columns `ordered` need a look.
pub fn levels_in_partitions(bucket: &Bucket, ordered: Range<usize>) -> Result<ScalarBuffer<u8>> {
    let mut levels = vec![NO_CHANGE; bucket.rows() + 1];
    mark_changes(&mut levels, bucket.arrays(), ordered)?;
    bucket.partitions().for_each(|rows| levels[rows.start] = 0);
    levels[bucket.rows()] = 0;
    Ok(levels.into())
}

fn mark_changes(levels: &mut [u8], arrays: &[ArrayRef], keys: Range<usize>) -> Result<()> {
    for level in keys.rev() {
        run_starts(&arrays[level..=level])?.into_iter().for_each(|row| levels[row as usize] = level as u8);
    }
    Ok(())
}

/// The first row of each run of equal keys, followed by the row count, and those rows' keys.
pub fn groups(keys: &[ArrayRef]) -> Result<(ScalarBuffer<u32>, Vec<ArrayRef>)> {
    let starts: ScalarBuffer<u32> = run_starts(keys)?.into();
    let firsts = take_all(keys, &starts.slice(0, starts.len() - 1))?;
    Ok((starts, firsts))
}

/// What the BY columns of an unpartitioned table show, a bucket at a time, so that none need be held whole.
#[derive(Default)]
struct Survey {
    buckets: Vec<Surveyed>,
    /// The BY columns in the first and the last row of each bucket.
    ends: Vec<ArrayRef>,
}

struct Surveyed {
    rows: usize,
    /// The first row that belongs before the one above it.
    fall: Option<usize>,
    /// The first row but its very first at which a task may start, with the level there.
    cut: Option<(usize, u8)>,
}

impl Reading<'_> {
    pub(super) fn descending(&self) -> Vec<bool> {
        self.sort_keys().iter().map(|sort| sort.descending).collect()
    }

    /// The [`levels`] of some rows of the only input, by formatted values under GROUPFORMAT.
    pub(super) fn group_levels(&self, arrays: &[ArrayRef]) -> Result<Vec<u8>> {
        let formats = self.reader.by.iter().flat_map(|by| &by.keys).map(|key| key.format.as_ref());
        let keys = arrays
            .iter()
            .zip(formats)
            .map(|(key, format)| format.map_or(Ok(key.clone()), |format| formatted(key, format)));
        levels(&keys.collect::<Result<Vec<_>>>()?, arrays[0].len())
    }

    /// An input, unpartitioned and in BY order.
    pub(super) fn sorted(&self, ctx: &Context, number: usize) -> Result<Table> {
        Ok(self.sorted_and_surveyed(ctx, number, NO_CHANGE)?.0)
    }

    fn sorted_and_surveyed(&self, ctx: &Context, number: usize, cut_level: u8) -> Result<(Table, Survey)> {
        let by = self.reader.by.as_ref().expect("the statement has a BY");
        let source = &self.inputs[number].source;
        let table = stored(ctx, &**source, &Layout::default())?;
        let survey = self.survey(ctx, &table, !by.not_sorted, cut_level)?;
        let Some(bucket) = survey.buckets.iter().position(|bucket| bucket.fall.is_some()) else {
            return Ok((table, survey));
        };
        if !self.reader.tables[number].sorts_itself {
            let before: usize = survey.buckets[..bucket].iter().map(|bucket| bucket.rows).sum();
            let row = before + survey.buckets[bucket].fall.unwrap_or(0) + 1;
            let message =
                format!("{} is not sorted as BY says: row {row} belongs before the one above it", source.name());
            return Err(
                Error::at(&by.span, message).with_help("PROC SORT sorts it, and NOTSORTED takes the rows as they come")
            );
        }
        let table = fetch(ctx, &table, &all_columns(&table), &self.sort_keys(), 0..usize::MAX)?;
        let survey = self.survey(ctx, &table, false, cut_level)?;
        Ok((table, survey))
    }

    /// For a table that was just built, and so has no empty bucket.
    fn survey(&self, ctx: &Context, table: &Table, checks_order: bool, cut_level: u8) -> Result<Survey> {
        if table.rows() == 0 {
            return Ok(Survey::default());
        }
        let (scan, descending) = (table.scan(&Vec::from_iter(0..self.keys())), self.descending());
        let intake = Intake::new(&table.columns()[..self.keys()]);
        let codes = |keys: &[ArrayRef]| match checks_order {
            true => Ordinals::of_sort(keys, &descending).map(|ordinals| ordinals.codes),
            false => Ok(Vec::new()),
        };
        let survey_one = |bucket: usize| {
            ctx.check()?;
            let bucket = scan.read(bucket)?;
            let (rows, (starts, firsts)) = (bucket.rows(), groups(bucket.arrays())?);
            let fall =
                codes(&firsts)?.windows(2).position(|pair| pair[0] > pair[1]).map(|run| starts[run + 1] as usize);
            let levels = if cut_level == NO_CHANGE { Vec::new() } else { self.group_levels(&firsts)? };
            let inner = levels.into_iter().zip(&starts[..starts.len() - 1]).skip(1);
            let cut = inner.map(|(level, &row)| (row as usize, level)).find(|&(_, level)| level <= cut_level);
            // Stored anew, two rows of text do not keep that of the whole bucket alive.
            let ends = intake
                .store(Batch { rows: 2, arrays: take_all(bucket.arrays(), &vec![0, rows as u32 - 1].into())? })?;
            Result::<_>::Ok((Surveyed { rows, fall, cut }, ends.arrays))
        };
        let surveyed = try_map_tasks((0..scan.buckets()).collect(), survey_one)?;
        let (mut buckets, ends): (Vec<Surveyed>, Vec<Vec<ArrayRef>>) = surveyed.into_iter().unzip();
        let column = |key: usize| concat(ends.iter().map(|ends| ends[key].clone()).collect());
        let ends: Vec<ArrayRef> = (0..self.keys()).map(column).collect::<Result<_, _>>()?;
        let codes = codes(&ends)?;
        for first in (2..codes.len()).step_by(2).filter(|&first| codes[first - 1] > codes[first]) {
            buckets[first / 2].fall = Some(0);
        }
        Ok(Survey { buckets, ends })
    }

    /// Pieces in BY order. With one input, a piece starts soon after each bucket does at a change up to `cut_level`.
    /// Several are cut at the same values of the first BY variable.
    pub(super) fn in_by_order(&mut self, ctx: &Context, cut_level: u8) -> Result<()> {
        if self.inputs.len() == 1 {
            let (table, survey) = self.sorted_and_surveyed(ctx, 0, cut_level)?;
            self.inputs[0].hold(table);
            return self.cut_one(&survey, cut_level);
        }
        self.read_all(ctx)?;
        if !self.stream(ctx, None)? {
            for number in 0..self.inputs.len() {
                let table = self.sorted(ctx, number)?;
                self.inputs[number].hold(table);
            }
            if !self.stream(ctx, None)? {
                return Err(Error::Internal("sorted rows are out of order".to_owned()));
            }
        }
        Ok(())
    }

    fn cut_one(&mut self, Survey { buckets, ends }: &Survey, cut_level: u8) -> Result<()> {
        if buckets.is_empty() {
            return Ok(());
        }
        let (at_ends, mut reads) = (self.group_levels(ends)?, 0);
        for (bucket, surveyed) in buckets.iter().enumerate() {
            let (mut start, mut level) = (0, at_ends[2 * bucket]);
            let cut = surveyed.cut.filter(|_| level > cut_level);
            for (end, level_after) in cut.into_iter().chain([(surveyed.rows, at_ends[2 * bucket + 2])]) {
                self.push(Rows::Grouped { bucket, rows: start..end, level_after }, level, &mut reads, end - start);
                (start, level) = (end, level_after);
            }
        }
        Ok(())
    }
}

/// A column as the text that a format shows, which is written once for each run of equal values.
fn formatted(key: &ArrayRef, format: &Format) -> Result<ArrayRef> {
    let (starts, firsts) = groups(std::slice::from_ref(key))?;
    let (texts, numbers) = (Text::of(&firsts[0]), (!format.is_text()).then(|| numbers(&firsts[0])));
    let show = |run: usize| {
        let text = texts.map(|texts| String::from_utf8_lossy(texts.key(run))).unwrap_or_default();
        let mut shown = String::new();
        let value = numbers.as_ref().map_or(Value::Text(&text), |numbers| Value::Number(numbers[run]));
        // BEST, and a width that a value overflows, merge no groups.
        if format.merges_keys() && format.write_key(value, &mut shown) { shown } else { format!("\0{run}") }
    };
    let shown = StringViewArray::from_iter_values((0..starts.len() - 1).map(show));
    let runs =
        (0..).zip(starts.windows(2)).flat_map(|(run, pair)| std::iter::repeat_n(run, (pair[1] - pair[0]) as usize));
    Ok(take(&shown, &runs.collect())?)
}

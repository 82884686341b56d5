//! Replacing each value of a column by the lowest that a format writes alike.

use ahash::AHashMap;
use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::ScalarBuffer;
use maser_engine::kernels::{Intake, Ordinals, concat, require_sortable, sorted_rows, take};
use maser_engine::{Batch, Context, Level, Result, Source};
use maser_functions::Format;
use rayon::prelude::*;

use crate::Values;

/// How many distinct values one task formats.
const TASK_VALUES: usize = 1 << 12;

/// A generous measure of what it takes to sort and look up one distinct value, beside its text.
const BYTES_PER_VALUE: usize = 96;

/// One column of a source: an array for each piece.
pub(super) struct Pieces(pub Vec<ArrayRef>);

/// What a format did to a column in which it merged values.
pub(super) struct Merged {
    pub lowest: Pieces,
    /// For each piece, whether a value of it was replaced.
    pub changed: Vec<bool>,
    /// How many distinct values there were, and how many are left.
    pub counts: [usize; 2],
}

/// An array as its distinct values, and for each row which of them it has.
pub(super) struct Coded {
    pub distinct: ArrayRef,
    pub codes: ScalarBuffer<u32>,
}

impl Pieces {
    pub fn read(ctx: &Context, source: &dyn Source, column: usize) -> Result<Self> {
        let described = &source.columns()[column..=column];
        let intake = Intake::new(described);
        let read = |piece: usize| {
            ctx.check()?;
            let mut arrays = Vec::new();
            source.read(ctx, piece, &[column], &mut |batch| {
                arrays.extend(intake.store(batch)?.arrays);
                Ok(())
            })?;
            if arrays.is_empty() {
                let none = arrow::array::new_empty_array(&described[0].data_type);
                arrays = intake.store(Batch { rows: 0, arrays: vec![none] })?.arrays;
            }
            let array = concat(arrays)?;
            ctx.budget().claim(&array).map(|()| array)
        };
        ctx.install(|| (0..source.pieces()).into_par_iter().map(read).collect::<Result<_>>().map(Self))
    }

    /// Whether one quick pass shows that the format merges nothing here, as with ids that have the format `8.`.
    pub fn are_kept_apart(&self, ctx: &Context, format: &Format) -> bool {
        let test = |array: &ArrayRef| {
            Values::new(array).is_none_or(|values| (0..array.len()).all(|row| format.keeps_apart(values.get(row))))
        };
        !format.merges_keys() || ctx.install(|| self.0.par_iter().all(test))
    }

    /// Each piece's distinct values, those of all in ascending order, and for each of those the lowest in its group.
    /// Each distinct value is formatted once. Call on the context's threads.
    fn groups(&self, ctx: &Context, format: &Format) -> Result<(Vec<Coded>, Coded, Vec<u32>)> {
        let coded: Vec<Coded> = self.0.par_iter().map(|array| Coded::new(ctx, array)).collect::<Result<_>>()?;
        let candidates: usize = coded.iter().map(|piece| piece.distinct.len()).sum();
        require_sortable(candidates)?;
        let _scratch = ctx.budget().reserve(candidates * (BYTES_PER_VALUE + format.width().unwrap_or(0)))?;
        let all = Coded::ascending(&concat(coded.iter().map(|piece| piece.distinct.clone()).collect())?)?;
        let lowest = lowest_alike(ctx, &all.distinct, format)?;
        Ok((coded, all, lowest))
    }

    /// The lowest value of each group, ascending. There must be a value.
    pub fn lowest_of_groups(&self, ctx: &Context, format: &Format) -> Result<ArrayRef> {
        ctx.install(|| {
            let (_, all, lowest) = self.groups(ctx, format)?;
            take(
                &all.distinct,
                &(0..).zip(lowest).filter(|(value, lowest)| value == lowest).map(|(value, _)| value).collect(),
            )
        })
    }

    /// `None` if the format writes no two of the values alike.
    pub fn merge(&self, ctx: &Context, format: &Format) -> Result<Option<Merged>> {
        if self.0.iter().all(|array| array.is_empty()) {
            return Ok(None);
        }
        ctx.install(|| {
            let (coded, all, lowest) = self.groups(ctx, format)?;
            let groups = count_groups(&lowest);
            if groups == lowest.len() {
                return Ok(None);
            }

            let mut rest = &all.codes[..];
            let own: Vec<&[u32]> = coded.iter().filter_map(|piece| rest.split_off(..piece.distinct.len())).collect();
            let changed = own.iter().map(|own| own.iter().any(|&value| lowest[value as usize] != value)).collect();
            let replace = |(piece, own): (Coded, &[u32])| {
                ctx.check()?;
                let by_code: Vec<u32> = own.iter().map(|&value| lowest[value as usize]).collect();
                let array = take(&all.distinct, &piece.codes.iter().map(|&code| by_code[code as usize]).collect())?;
                ctx.budget().claim(&array).map(|()| array)
            };
            let pieces = coded.into_par_iter().zip(own).map(replace).collect::<Result<_>>()?;
            Ok(Some(Merged { lowest: Self(pieces), changed, counts: [lowest.len(), groups] }))
        })
    }
}

impl Coded {
    /// With the distinct values as they turn up.
    pub fn new(ctx: &Context, array: &ArrayRef) -> Result<Self> {
        ctx.check()?;
        require_sortable(array.len())?;
        if array.is_empty() {
            return Ok(Self { distinct: array.clone(), codes: Vec::new().into() });
        }
        let (mut known, mut firsts) = (AHashMap::new(), Vec::new());
        let code = |(row, ordinal)| {
            *known.entry(ordinal).or_insert_with(|| {
                firsts.push(row);
                firsts.len() as u32 - 1
            })
        };
        let codes = UInt32Array::from_iter_values((0..).zip(ordinals(array)?.codes).map(code));
        ctx.budget().claim(&codes)?;
        Ok(Self { distinct: take(array, &firsts.into())?, codes: codes.into_parts().1 })
    }

    /// With the distinct values in ascending order.
    fn ascending(array: &ArrayRef) -> Result<Self> {
        let ordinals = ordinals(array)?;
        let (mut firsts, mut codes) = (Vec::new(), vec![0; array.len()]);
        for alike in sorted_rows(&ordinals).chunk_by(|&a, &b| ordinals.codes[a as usize] == ordinals.codes[b as usize])
        {
            alike.iter().for_each(|&row| codes[row as usize] = firsts.len() as u32);
            firsts.push(alike[0]);
        }
        Ok(Self { distinct: take(array, &firsts.into())?, codes: codes.into() })
    }
}

fn ordinals(array: &ArrayRef) -> Result<Ordinals> {
    Ordinals::of_key(std::slice::from_ref(array))
}

/// Tells the log that a format made so many groups of so many values.
pub(crate) fn note_merge(ctx: &Context, column: &str, format: &Format, [values, groups]: [usize; 2]) {
    let (format, plural) = (format.name(), if groups == 1 { "" } else { "s" });
    ctx.log(
        Level::Note,
        &format!("The format {format} puts the {values} values of {column} in {groups} group{plural}."),
    );
}

/// How many groups the result of [`lowest_alike`] has.
pub(crate) fn count_groups(lowest: &[u32]) -> usize {
    (0..).zip(lowest).filter(|&(value, &lowest)| value == lowest).count()
}

/// For each of some ascending values, the position of the first that is written as it is. Call on the context's
/// threads.
pub(crate) fn lowest_alike(ctx: &Context, ascending: &ArrayRef, format: &Format) -> Result<Vec<u32>> {
    let values = Values::new(ascending).expect("only numbers and text have formats");
    // A task gives the text of all its values, and where each one's is if it makes a group.
    let write = |start: usize| {
        ctx.check()?;
        let mut text = String::new();
        let place = |row| {
            let start = text.len();
            format.write_key(values.get(row), &mut text).then_some(start..text.len())
        };
        let places: Vec<_> = (start..ascending.len().min(start + TASK_VALUES)).map(place).collect();
        Ok((text, places))
    };
    let written: Vec<_> =
        (0..ascending.len()).into_par_iter().step_by(TASK_VALUES).map(write).collect::<Result<_>>()?;
    let texts = written
        .iter()
        .flat_map(|(text, places)| places.iter().map(|place| Some(text[place.clone()?].trim_end_matches(' '))));
    let mut firsts = AHashMap::new();
    Ok((0..).zip(texts).map(|(value, text)| text.map_or(value, |text| *firsts.entry(text).or_insert(value))).collect())
}

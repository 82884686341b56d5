use maser_engine::kernels::{claimed, join, run_starts, take_all, try_map_in_order};
use maser_engine::spread::{Answer, Delivery, Job, Kept, in_morsels};
use maser_engine::{Batch, Frame, SortKey, Table, find_column};
use serde::{Deserialize, Serialize};

use crate::{Context, Result};

/// Which of the sorted rows are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    /// Every row.
    #[default]
    All,
    /// The first row of each key.
    FirstOfKey,
    /// Each row that differs, in any column, from the one before it.
    ChangedRows,
    /// The rows whose key another row has too.
    RepeatedKeys,
}

/// A stable sort of a whole table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sort {
    /// The key.
    pub order: Vec<SortKey>,
    /// The rows to keep.
    pub keep: Keep,
    /// Whether the other rows are wanted as well.
    pub with_rest: bool,
}

/// The result of a [`Sort`]. Its tables are not partitioned.
#[derive(Clone, Debug)]
pub struct Sorted {
    /// The rows that were kept.
    pub kept: Table,
    /// The others, in order too, if they were asked for.
    pub rest: Option<Table>,
}

impl Sort {
    /// Sorts the table.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Sorted> {
        let all: Vec<usize> = (0..table.columns().len()).collect();
        let sorted = maser_engine::fetch(ctx, table, &all, &self.order, 0..usize::MAX)?;
        if self.keep == Keep::All && !self.with_rest {
            return Ok(Sorted { kept: sorted, rest: None });
        }
        let key = self.order.iter().map(|key| find_column(table.columns(), &key.column));
        let key = key.collect::<maser_engine::Result<Vec<_>>>()?;
        if sorted.is_spread() {
            let compared = if self.keep == Keep::ChangedRows { all } else { key };
            let divided = sorted.run(ctx, &Divide { keep: self.keep, compared, with_rest: self.with_rest })?.tables;
            drop(sorted);
            let mut tables = divided.into_iter().map(|table| in_morsels(ctx, &table));
            let kept = tables.next().expect("every node keeps rows")?;
            return Ok(Sorted { kept, rest: tables.next().transpose()? });
        }
        let frame = Frame::of(ctx, &sorted, &all)?;
        drop(sorted);
        let compared = frame.select(if self.keep == Keep::ChangedRows { &all } else { &key });
        let (kept, rest) = self.keep.divide(&compared.run_starts(ctx)?);
        let table = |rows: Vec<u32>| frame.take(ctx, &rows.into())?.into_table();
        Ok(Sorted { kept: table(kept)?, rest: self.with_rest.then(|| table(rest)).transpose()? })
    }
}

impl Keep {
    /// The rows that are kept and the others, given where each run of equals starts.
    fn divide(self, starts: &[u32]) -> (Vec<u32>, Vec<u32>) {
        let (mut kept, mut rest) = (Vec::new(), Vec::new());
        for run in starts.windows(2).map(|pair| pair[0]..pair[1]) {
            let boundary = match self {
                Self::RepeatedKeys if run.len() == 1 => run.start,
                Self::All | Self::RepeatedKeys => run.end,
                Self::FirstOfKey | Self::ChangedRows => run.start + 1,
            };
            kept.extend(run.start..boundary);
            rest.extend(boundary..run.end);
        }
        (kept, rest)
    }
}

/// Parts a node's share of a sorted table into the rows that are kept and the rest.
#[derive(Serialize, Deserialize)]
pub(crate) struct Divide {
    keep: Keep,
    compared: Vec<usize>,
    with_rest: bool,
}

impl Job for Divide {
    const NAME: &'static str = "divide";
    type Reply = ();

    fn run(self, ctx: &maser_engine::Context, delivery: Delivery) -> maser_engine::Result<Answer<()>> {
        let table = &delivery.tables[0];
        let (whole, compared) = (table.scan(&Vec::from_iter(0..table.columns().len())), table.scan(&self.compared));
        let divide = |bucket: usize| {
            ctx.check()?;
            // A row's fate depends on its two neighbours alone, and no bucket is empty.
            let last_row = |bucket: usize| compared.bucket_rows(bucket) - 1..compared.bucket_rows(bucket);
            let before = bucket.checked_sub(1).map(|before| (before, last_row(before)));
            let after = (bucket + 1 < whole.buckets()).then_some((bucket + 1, 0..1));
            let (first, own) = (u32::from(before.is_some()), whole.read(bucket)?);
            let parts = before.into_iter().chain([(bucket, 0..own.rows())]).chain(after);
            let parts = parts.map(|(bucket, rows)| compared.read_rows(bucket, rows));
            let (kept, rest) = self.keep.divide(&run_starts(&join(parts.collect::<Result<_, _>>()?)?.arrays)?);
            let piece = |rows: Vec<u32>| {
                let rows = rows.into_iter().filter_map(|row| row.checked_sub(first));
                let rows: Vec<u32> = rows.filter(|&row| (row as usize) < own.rows()).collect();
                let batch = Batch { rows: rows.len(), arrays: take_all(own.arrays(), &rows.into())? };
                Ok(((bucket, 0), claimed(ctx, batch)?))
            };
            [kept].into_iter().chain(self.with_rest.then_some(rest)).map(piece).collect()
        };
        let own = (0..whole.buckets()).filter(|&bucket| table.owner(bucket).as_ref() == ctx.node()).collect();
        let divided: Vec<Vec<_>> = ctx.install(|| try_map_in_order(own, divide))?;
        let output = |output: usize| Kept::Pieces {
            columns: table.columns().to_vec(),
            pieces: divided.iter().map(|pieces| pieces[output].clone()).collect(),
        };
        Ok(Answer { kept: (0..=usize::from(self.with_rest)).map(output).collect(), ..Answer::of(()) })
    }
}

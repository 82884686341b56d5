//! Making one table of the shares that the nodes have kept.

use std::sync::Arc;

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::{Holding, Map, Slot, Spread};
use crate::build::intake::{self, Intake};
use crate::layout::BoundLayout;
use crate::spread::{self, Answer, Cargo, Delivery, Job, Kept, Key, Lease, Node, Place, garbled};
use crate::table::bucket::hashes_of;
use crate::table::{Bucket, Run, Table};
use crate::{Batch, Batches, Column, Context, Layout, Result, Source, Stack, parallel};

/// What a node says of a share that it has kept.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// With any derived key.
    columns: Vec<Column>,
    layout: Layout,
    /// The number of columns in sight, if the share has a rule.
    ruled: Option<usize>,
    bits: u32,
    /// For each bucket that stores rows: its place in the table, its number in the share, and the rows that it shows.
    buckets: Vec<(Place, usize, usize)>,
    marked: usize,
    hides_rows: bool,
    main_rows: usize,
    tail_rows: usize,
    bytes: usize,
    partitions: Option<usize>,
}

impl Receipt {
    /// The share to store, and its receipt.
    pub fn of(ctx: &Context, kept: Kept) -> Result<(Table, Self)> {
        let (table, places) = match kept {
            Kept::Share(table) => (table.share()?, None),
            Kept::Pieces { columns, pieces } => {
                let (places, batches): (Vec<Place>, Vec<Batch>) = pieces.into_iter().unzip();
                let batches = batches.into_iter().map(|batch| intake::claimed(ctx, batch)).collect::<Result<_>>()?;
                (
                    Table::of_runs(columns, BoundLayout::default(), vec![Arc::new(Run::unpartitioned(batches))]),
                    Some(places),
                )
            }
        };
        let (keyed, scan) = (table.keyed(), table.scan(&[]));
        let (main, tail) = keyed.0.runs.split_first().expect("a table has a main run");
        let stores_rows = |&bucket: &usize| {
            let is_appended_to =
                |run: &Arc<Run>| run.find(hashes_of(bucket, main.bits)).any(|(_, found)| !found.is_empty());
            main.buckets[bucket].rows() > 0 || tail.iter().any(is_appended_to)
        };
        let entry = |bucket: usize| {
            (places.as_ref().map_or((bucket, 0), |places| places[bucket]), bucket, scan.bucket_rows(bucket))
        };
        let stored_rows = |run: &Arc<Run>| run.buckets.iter().map(Bucket::rows).sum::<usize>();
        let receipt = Self {
            columns: keyed.columns().to_vec(),
            layout: keyed.layout().clone(),
            ruled: table.rule().map(|_| table.columns().len()),
            bits: main.bits,
            buckets: (0..main.buckets.len()).filter(stores_rows).map(entry).collect(),
            marked: table.marked_rows(),
            hides_rows: table.hides_rows(),
            main_rows: stored_rows(main),
            tail_rows: tail.iter().map(stored_rows).sum(),
            bytes: keyed.bytes(),
            partitions: keyed.is_settled().then_some(main.partitions),
        };
        Ok((keyed.clone(), receipt))
    }
}

/// The table of these shares, of which there is at least one. If they had a rule, it gets that of `ruled`.
pub fn assemble(
    ctx: &Context,
    key: Key,
    lease: Lease,
    mut shares: Vec<(Node, Receipt)>,
    ruled: Option<&Table>,
) -> Result<Table> {
    shares.sort_by_key(|(_, share)| share.buckets.iter().map(|&(place, ..)| place).min().ok_or(()));
    let with_rows = shares.iter().filter(|(_, share)| !share.buckets.is_empty()).count();
    shares.truncate(with_rows.max(1));
    let (shown, marked) = (shares[0].1.ruled, shares.iter().map(|(_, share)| share.marked).sum());
    let columns = common_columns(&shares)?;
    let bits = shares.iter().map(|(_, share)| share.bits).max().unwrap_or(0);
    let bound = shares[0].1.layout.bind(&columns)?;

    let keyed = if with_rows == 0 {
        Table::empty(columns, bound, bits)?
    } else {
        conform(ctx, &Conform { key, columns: columns.clone(), bits }, &mut shares)?;
        let map = map_of(key, bits, !bound.key.is_empty(), shares)?;
        Table::of_spread(columns, bound, Spread::new(ctx, map, Some(lease))?)
    };
    let table = match shown.zip(ruled) {
        Some((shown, ruled)) => ruled.with_rule_of_own(keyed, shown),
        None => keyed,
    };
    Ok(table.kept_up(marked, None))
}

fn map_of(key: Key, bits: u32, is_partitioned: bool, shares: Vec<(Node, Receipt)>) -> Result<Map> {
    let mut placed = Vec::new();
    for (owner, (_, share)) in shares.iter().enumerate() {
        placed.extend(share.buckets.iter().map(|&(place, stored, rows)| (place, Slot(owner, stored, rows))));
    }
    placed.sort_unstable_by_key(|&(place, _)| place);
    if !placed.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(garbled("two nodes have rows of one bucket"));
    }
    let mut buckets: Vec<Slot> = Vec::new();
    // An empty bucket has the owner of its neighbour.
    let fill_to = |buckets: &mut Vec<Slot>, end: usize| {
        let owner = buckets.last().map_or(0, |slot| slot.0);
        buckets.extend((buckets.len()..end).filter(|_| is_partitioned).map(|bucket| Slot(owner, bucket, 0)));
    };
    for (_, slot) in placed {
        fill_to(&mut buckets, slot.1);
        buckets.push(slot);
    }
    fill_to(&mut buckets, 1 << bits);

    let each = || shares.iter().map(|(_, share)| share);
    let holding = |(node, share): &(Node, Receipt)| Holding {
        node: node.clone(),
        rows: share.buckets.iter().map(|&(.., rows)| rows).sum(),
        marked: share.marked,
        bytes: share.bytes,
        partitions: share.partitions,
    };
    Ok(Map {
        key,
        bits,
        holdings: shares.iter().map(holding).collect(),
        buckets,
        hides_rows: each().any(|share| share.hides_rows),
        main_rows: each().map(|share| share.main_rows).sum(),
        tail_rows: each().map(|share| share.tail_rows).sum(),
    })
}

/// The columns that hold the values of all shares.
fn common_columns(shares: &[(Node, Receipt)]) -> Result<Vec<Column>> {
    let mut columns = shares[0].1.columns.clone();
    for (node, share) in &shares[1..] {
        if share.columns.len() != columns.len() {
            return Err(garbled(format!("worker {node} made other columns than the others")));
        }
        for (column, other) in columns.iter_mut().zip(&share.columns).filter(|(column, other)| *column != *other) {
            *column = match (&column.data_type, &other.data_type) {
                // One share's values outgrew the codes.
                (DataType::Dictionary(ours, _), DataType::Dictionary(theirs, _)) if ours != theirs => {
                    if **ours == DataType::Int32 { &*column } else { other }.clone()
                }
                _ => stacked(column, other, Vec::new())?.columns()[0].clone(),
            };
        }
    }
    Ok(columns)
}

/// Batches of one column, in a type that also holds the values of `other`.
fn stacked(other: &Column, column: &Column, batches: Vec<Batch>) -> Result<Stack> {
    let source = |name: &str, column: &Column, batches| -> Arc<dyn Source> {
        Arc::new(Batches::resident(name, vec![column.clone()], batches, None))
    };
    Stack::new("the table", vec![source("the other rows", other, Vec::new()), source("the table", column, batches)])
}

/// Has those shares changed that differ from what the whole is to have.
fn conform(ctx: &Context, job: &Conform, shares: &mut [(Node, Receipt)]) -> Result<()> {
    let differs = |share: &Receipt| {
        share.bits != job.bits || share.columns.iter().zip(&job.columns).any(|(a, b)| a.data_type != b.data_type)
    };
    let differing: Vec<_> = shares.iter_mut().filter(|(_, share)| differs(share)).collect();
    if differing.is_empty() {
        return Ok(());
    }
    let nodes: Vec<Node> = differing.iter().map(|(node, _)| node.clone()).collect();
    for ((_, share), (new, _)) in
        differing.into_iter().zip(spread::run_on(ctx, &nodes, job, &Cargo::default())?.replies)
    {
        share.bytes = new.bytes;
        if share.bits != new.bits {
            share.buckets = new.buckets;
        }
    }
    Ok(())
}

/// Gives a share that no table has yet wider types and finer buckets.
#[derive(Serialize, Deserialize)]
pub struct Conform {
    key: Key,
    columns: Vec<Column>,
    bits: u32,
}

impl Job for Conform {
    const NAME: &'static str = "conform";
    type Reply = Receipt;

    fn run(self, ctx: &Context, _: Delivery) -> Result<Answer<Receipt>> {
        let share = ctx.host()?.stored(self.key)?;
        let mut runs = share.0.runs.clone();
        for (position, (own, wider)) in share.columns().iter().zip(&self.columns).enumerate() {
            if own.data_type != wider.data_type {
                ctx.install(|| {
                    runs.iter_mut().try_for_each(|run| widen(ctx, Arc::make_mut(run), position, own, wider))
                })?;
            }
        }
        let share = Table::of_runs(self.columns, share.0.bound.clone(), runs).cut_finer(ctx, self.bits)?;
        ctx.host()?.keep(ctx, self.key, Kept::Share(share)).map(Answer::of)
    }
}

fn widen(ctx: &Context, run: &mut Run, position: usize, own: &Column, wider: &Column) -> Result<()> {
    let values = stacked(wider, own, run.buckets.iter().map(|bucket| bucket.project(&[position]).batch).collect())?;
    let intake = Intake::new(values.columns());
    let widen_bucket = |(piece, bucket): (usize, &mut Bucket)| {
        values.read(ctx, piece, &[0], &mut |batch| {
            bucket.batch.arrays[position] = intake::claimed(ctx, intake.store(batch)?)?.arrays.remove(0);
            Ok(())
        })
    };
    parallel::try_map_in_order(run.buckets.iter_mut().enumerate().collect(), widen_bucket).map(drop)
}

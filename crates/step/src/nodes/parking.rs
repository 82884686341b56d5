//! What a step writes on the coordinator waits on the workers, so that the coordinator never holds much of it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::ArrayRef;
use maser_engine::spread::{self, Answer, Cargo, Delivery, Job, Kept, Node};
use maser_engine::{Batch, Column, Context, Overflow, Result, Spilled, Table};
use serde::{Deserialize, Serialize};

/// Batches leave once the coordinator has this much memory in use.
const HELD_BYTES: usize = 32 << 20;

pub struct Parking {
    ctx: Context,
    workers: Vec<Node>,
    turn: AtomicUsize,
    /// One for each batch.
    tables: Mutex<Vec<Table>>,
}

impl Parking {
    /// If there are workers: an overflow, and the bytes in use, at most `bytes`, from which on it takes batches.
    pub fn within(ctx: &Context, bytes: usize) -> Option<(Arc<dyn Overflow>, usize)> {
        // With no worker left, it is storing the output that fails.
        let workers = ctx.workers().ok().filter(|workers| !workers.is_empty())?;
        let parking = Self { ctx: ctx.clone(), workers, turn: AtomicUsize::new(0), tables: Mutex::default() };
        Some((Arc::new(parking), bytes.min(HELD_BYTES)))
    }

    fn tables(&self) -> MutexGuard<'_, Vec<Table>> {
        self.tables.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Overflow for Parking {
    fn push(&self, batch: &Batch) -> Result<Spilled> {
        let node = self.workers[self.turn.fetch_add(1, Ordering::Relaxed) % self.workers.len()].clone();
        let cargo = Cargo { arrays: batch.arrays.clone(), ..Cargo::default() };
        let table = spread::run(&self.ctx, vec![(node, Park { rows: batch.rows }, cargo)])?.into_table()?;
        let (bytes, mut tables) = (table.bytes(), self.tables());
        tables.push(table);
        Ok(Spilled { offset: tables.len() as u64 - 1, length: bytes, bytes, rows: batch.rows })
    }

    fn read(&self, spilled: Spilled) -> Result<Batch> {
        let table = self.tables()[spilled.offset as usize].clone();
        Ok(table.scan(&Vec::from_iter(0..table.columns().len())).read(0)?.batch().clone())
    }
}

/// Keeps the stored arrays that come with it as a table of one bucket.
#[derive(Serialize, Deserialize)]
pub struct Park {
    rows: usize,
}

impl Job for Park {
    const NAME: &'static str = "park";
    type Reply = ();

    fn run(self, _: &Context, Delivery { arrays, .. }: Delivery) -> Result<Answer<()>> {
        let column = |(number, array): (usize, &ArrayRef)| Column::new(number.to_string(), array.data_type().clone());
        let columns = arrays.iter().enumerate().map(column).collect();
        Ok(Answer::keeping(Kept::Pieces { columns, pieces: vec![((0, 0), Batch { rows: self.rows, arrays })] }))
    }
}

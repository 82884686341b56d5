//! Typed requests, whose results either come back or stay on the workers as spread tables.

use arrow::array::ArrayRef;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cargo::Packed;
use super::{Cargo, Delivery, Key, Lease, Message, Node, garbled};
use crate::table::{Receipt, assemble};
use crate::{Batch, Column, Context, Result, Table};

/// A request that a worker runs.
pub trait Job: Serialize + DeserializeOwned {
    /// Its name in the [`Registry`](super::Registry).
    const NAME: &'static str;

    /// What comes back.
    type Reply: Serialize + DeserializeOwned;

    /// Does a node's part of the work. As an action does, it starts outside the context's threads.
    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<Self::Reply>>;
}

/// What one node makes of a [`Job`].
pub struct Answer<R> {
    /// Goes back to the caller.
    pub reply: R,
    /// These go back too.
    pub arrays: Vec<ArrayRef>,
    /// The node's part of each table that the job makes.
    pub kept: Vec<Kept>,
}

/// A node's part of a new spread table.
pub enum Kept {
    /// A table in which no bucket has rows that has any on another node. If it is not partitioned, its buckets must be
    /// numbered as those of the whole. It may hide rows, and have appended ones.
    Share(Table),
    /// Buckets of an unpartitioned table. Empty ones are left out.
    Pieces {
        /// The table's columns.
        columns: Vec<Column>,
        /// Batches in stored form, each with a key. Those of all nodes come in the order of their keys.
        pieces: Vec<((usize, usize), Batch)>,
    },
}

/// What all nodes made of a [`Job`].
pub struct Outcome<R> {
    /// The reply and the arrays of each, in the order of the requests.
    pub replies: Vec<(R, Vec<ArrayRef>)>,
    /// A table for each part that they kept; none if they kept unequally many.
    pub tables: Vec<Table>,
}

impl<R> Answer<R> {
    /// Only a reply.
    pub fn of(reply: R) -> Self {
        Self { reply, arrays: Vec::new(), kept: Vec::new() }
    }
}

impl Answer<()> {
    /// Only a part of one table.
    pub fn keeping(kept: Kept) -> Self {
        Self { kept: vec![kept], ..Self::of(()) }
    }
}

impl<R> Outcome<R> {
    /// The table of a job that makes one.
    pub fn into_table(mut self) -> Result<Table> {
        self.tables.pop().ok_or_else(|| garbled("the workers kept no table"))
    }
}

/// The start of a request's head. The job follows it.
#[derive(Serialize, Deserialize)]
pub(super) struct Heading {
    pub job: String,
    /// The number under which to keep tables.
    pub call: u64,
    pub cargo: Packed,
}

/// Runs a job on each of some nodes, all at once. What they keep shows only if all succeed.
///
/// Shares that differ in their bucket bits get the most of any, and columns that differ in type widen as in a
/// [`Stack`](crate::Stack). Where the shares have a [rule](Table::rule), the table gets the first one in the cargo.
pub fn run<J: Job>(ctx: &Context, requests: Vec<(Node, J, Cargo)>) -> Result<Outcome<J::Reply>> {
    run_each(ctx, requests.iter().map(|(node, job, cargo)| (node, job, cargo)).collect())
}

/// As [`run`], with one request for all nodes.
pub fn run_on<J: Job>(ctx: &Context, nodes: &[Node], job: &J, cargo: &Cargo) -> Result<Outcome<J::Reply>> {
    run_each(ctx, nodes.iter().map(|node| (node, job, cargo)).collect())
}

fn run_each<J: Job>(ctx: &Context, requests: Vec<(&Node, &J, &Cargo)>) -> Result<Outcome<J::Reply>> {
    ctx.check()?;
    let nodes: Vec<Node> = requests.iter().map(|&(node, ..)| node.clone()).collect();
    let lease = Lease::on_call(ctx, nodes.clone())?;
    let message = |&(node, job, cargo): &(&Node, &J, &Cargo)| {
        let mut arrays = Vec::new();
        let heading = Heading { job: J::NAME.to_owned(), call: lease.call(), cargo: cargo.pack(ctx, &mut arrays)? };
        Ok((node.clone(), Message { head: encode(&heading, job)?, arrays }))
    };
    let answers = ctx.require_network()?.call(ctx, requests.iter().map(message).collect::<Result<_>>()?)?;
    let (mut replies, mut receipts) = (Vec::new(), Vec::new());
    for Message { head, arrays } in answers {
        let (kept, reply): (Vec<Receipt>, J::Reply) = decode(&head)?;
        replies.push((reply, arrays));
        receipts.push(kept);
    }

    let outputs = receipts.first().map_or(0, Vec::len);
    if receipts.iter().any(|kept| kept.len() != outputs) {
        return Ok(Outcome { replies, tables: Vec::new() });
    }
    let ruled = requests.iter().flat_map(|(.., cargo)| &cargo.tables).find(|table| table.rule().is_some());
    let table = |(output, lease): (usize, Lease)| {
        let key = Key { call: lease.call(), output };
        let shares = nodes.iter().cloned().zip(receipts.iter_mut().map(|kept| kept.remove(0)));
        assemble(ctx, key, lease, shares.collect(), ruled)
    };
    let tables = lease.divide(outputs).into_iter().enumerate().map(table).collect::<Result<_>>()?;
    Ok(Outcome { replies, tables })
}

/// The request for a job that takes only arrays and keeps no table.
pub(crate) fn errand<J: Job>(job: &J, arrays: Vec<ArrayRef>) -> Result<Message> {
    let mut cargo = Packed::default();
    cargo.arrays = 0..arrays.len();
    Ok(Message { head: encode(&Heading { job: J::NAME.to_owned(), call: 0, cargo }, job)?, arrays })
}

/// The reply and the arrays in the answer to an [`errand`].
pub(crate) fn errand_reply<J: Job>(answer: Message) -> Result<(J::Reply, Vec<ArrayRef>)> {
    let (_, reply): (Vec<Receipt>, J::Reply) = decode(&answer.head)?;
    Ok((reply, answer.arrays))
}

/// Two values in a row, so that the first can be read without knowing the type of the second.
pub(super) fn encode(first: &impl Serialize, second: &impl Serialize) -> Result<Vec<u8>> {
    let mut head = rmp_serde::to_vec_named(first).map_err(garbled)?;
    rmp_serde::encode::write_named(&mut head, second).map_err(garbled)?;
    Ok(head)
}

fn decode<A: DeserializeOwned, B: DeserializeOwned>(mut head: &[u8]) -> Result<(A, B)> {
    Ok((rmp_serde::from_read(&mut head).map_err(garbled)?, rmp_serde::from_slice(head).map_err(garbled)?))
}

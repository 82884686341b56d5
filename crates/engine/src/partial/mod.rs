//! The two ways in which a statistic reaches a table's rows, wherever those are.
//!
//! A [`Task`] makes a table of each node's partitions, and leaves it there. A [`Question`] is about numbered parts of
//! the table, and each node answers for the parts that lie with it. On a table that is not spread, both are plain calls.

mod slices;
pub mod tree;

use std::ops::Range;

use arrow::array::ArrayRef;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use slices::{Rows, slices};
pub use slices::{Slices, whole_result};
pub use tree::Branches;

use crate::build::bucket_bits;
use crate::spread::{self, Answer, Cargo, Delivery, Job, Kept, Node, Registry};
use crate::{Context, Result, Table, parallel};

/// Whether the table shows rows that are on other nodes.
pub fn is_on_nodes(table: &Table) -> bool {
    table.is_spread() && table.rows() > 0
}

/// Work by partition, whose result has the same partitions or fewer.
pub trait Task: Serialize + DeserializeOwned {
    /// What the nodes know it by.
    const NAME: &'static str;

    /// What it has to say beside its result.
    type Remarks: Serialize + DeserializeOwned;

    /// Runs on a table that is all here. The result has at least as many buckets.
    fn run(&self, ctx: &Context, table: &Table) -> Result<(Table, Self::Remarks)>;

    /// Runs where the table is. No row moves, and each node makes its own remarks.
    fn with_remarks(self, ctx: &Context, table: &Table) -> Result<(Table, Vec<Self::Remarks>)> {
        if !table.is_spread() {
            return self.run(ctx, table).map(|(result, remarks)| (result, vec![remarks]));
        }
        let mut outcome = table.run(ctx, &OnShares(self))?;
        let remarks = std::mem::take(&mut outcome.replies).into_iter().map(|(remarks, _)| remarks).collect();
        let result = outcome.into_table()?;
        Ok((result.cut_finer(ctx, bucket_bits(result.rows()))?, remarks))
    }

    /// The same, without the remarks.
    fn result(self, ctx: &Context, table: &Table) -> Result<Table> {
        self.with_remarks(ctx, table).map(|(result, _)| result)
    }
}

#[derive(Serialize, Deserialize)]
struct OnShares<T>(T);

impl<T: Task> Job for OnShares<T> {
    const NAME: &'static str = T::NAME;
    type Reply = T::Remarks;

    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<T::Remarks>> {
        let (result, reply) = self.0.run(ctx, &delivery.tables[0].share()?)?;
        Ok(Answer { reply, arrays: Vec::new(), kept: vec![Kept::Share(result)] })
    }
}

/// Something to find out about consecutive parts of a table, such as its [`Slices`]. The asker says what a part is.
pub trait Question: Clone + Serialize + DeserializeOwned + Sync {
    /// What the nodes know it by.
    const NAME: &'static str;

    /// What is found.
    type Answer: Serialize + DeserializeOwned + Send;

    /// Answers on the context's threads. Those rows of the parts that are on other nodes are fetched as they are read.
    fn answer(&self, ctx: &Context, asked: Asked<'_>) -> Result<Parcel<Self::Answer>>;
}

/// What a [`Question`] is about.
pub struct Asked<'a> {
    /// The whole table.
    pub table: &'a Table,
    /// The parts to answer for.
    pub parts: Range<usize>,
    /// The arrays that came with the question.
    pub arrays: &'a [ArrayRef],
}

/// An answer, with any arrays that belong to it.
pub struct Parcel<T> {
    /// The answer.
    pub head: T,
    /// The arrays.
    pub arrays: Vec<ArrayRef>,
}

impl<T> Parcel<T> {
    /// An answer without arrays.
    pub fn of(head: T) -> Self {
        Self { head, arrays: Vec::new() }
    }
}

/// The answers for all parts of a table in their order, after one round trip. `homes` has a bucket for each part, whose
/// owner answers for it, and each stretch of parts that has one owner gets one answer.
pub fn ask<Q: Question>(
    ctx: &Context,
    table: &Table,
    homes: &[usize],
    question: &Q,
    arrays: &[ArrayRef],
) -> Result<Vec<Parcel<Q::Answer>>> {
    if !table.is_spread() {
        return Ok(vec![ctx.install(|| question.answer(ctx, Asked { table, parts: 0..homes.len(), arrays }))?]);
    }
    ask_about(ctx, table, &stretches(table, homes), question, arrays)
}

/// The stretches of parts of a spread table whose `homes` have one owner, each with that owner.
pub fn stretches(table: &Table, homes: &[usize]) -> Vec<(Node, Range<usize>)> {
    let mut stretches: Vec<(Node, Range<usize>)> = Vec::new();
    for (part, owner) in homes.iter().filter_map(|&bucket| table.owner(bucket)).enumerate() {
        match stretches.last_mut() {
            Some((last, parts)) if *last == owner => parts.end += 1,
            _ => stretches.push((owner, part..part + 1)),
        }
    }
    stretches
}

/// What each of these nodes answers for some parts of a spread table.
pub fn ask_about<Q: Question>(
    ctx: &Context,
    table: &Table,
    stretches: &[(Node, Range<usize>)],
    question: &Q,
    arrays: &[ArrayRef],
) -> Result<Vec<Parcel<Q::Answer>>> {
    let mut nodes: Vec<&Node> = Vec::new();
    let mut places: Vec<Vec<usize>> = Vec::new();
    for (place, (node, _)) in stretches.iter().enumerate() {
        match nodes.iter().position(|known| *known == node) {
            Some(known) => places[known].push(place),
            None => {
                nodes.push(node);
                places.push(vec![place]);
            }
        }
    }
    let cargo = Cargo { arrays: arrays.to_vec(), ..Cargo::table(table) };
    let request = |(node, places): (&Node, &Vec<usize>)| {
        let stretches = places.iter().map(|&place| stretches[place].1.clone()).collect();
        (node.clone(), OnParts { question: question.clone(), stretches }, cargo.clone())
    };
    let replies = spread::run(ctx, nodes.into_iter().zip(&places).map(request).collect())?.replies;
    let mut answers = Vec::new();
    for ((heads, arrays), places) in replies.into_iter().zip(places) {
        let mut arrays = arrays.into_iter();
        let parcels =
            heads.into_iter().map(|(head, count)| Parcel { head, arrays: arrays.by_ref().take(count).collect() });
        answers.extend(places.into_iter().zip(parcels));
    }
    answers.sort_by_key(|(place, _)| *place);
    Ok(answers.into_iter().map(|(_, answer)| answer).collect())
}

#[derive(Serialize, Deserialize)]
struct OnParts<Q> {
    question: Q,
    stretches: Vec<Range<usize>>,
}

impl<Q: Question> Job for OnParts<Q> {
    const NAME: &'static str = Q::NAME;
    /// Each stretch's answer, and how many of the arrays are its own.
    type Reply = Vec<(Q::Answer, usize)>;

    fn run(self, ctx: &Context, Delivery { tables, arrays, .. }: Delivery) -> Result<Answer<Self::Reply>> {
        let Self { ref question, stretches } = self;
        let answer = |parts| question.answer(ctx, Asked { table: &tables[0], parts, arrays: &arrays });
        let parcels = ctx.install(|| parallel::try_map_in_order(stretches, answer))?;
        let arrays = parcels.iter().flat_map(|parcel| parcel.arrays.iter().cloned()).collect();
        let reply = parcels.into_iter().map(|parcel| (parcel.head, parcel.arrays.len())).collect();
        Ok(Answer { reply, arrays, kept: Vec::new() })
    }
}

impl Registry {
    /// Makes a task known to a worker.
    pub fn task<T: Task + 'static>(&mut self) {
        self.job::<OnShares<T>>();
    }

    /// Makes a question known to a worker.
    pub fn question<Q: Question + 'static>(&mut self) {
        self.job::<OnParts<Q>>();
    }
}

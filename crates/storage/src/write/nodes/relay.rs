//! Collecting row groups from all nodes at once, for a file that takes them in order.
//!
//! Each node's rows lie together in the file, so those that come before their turn wait in a [`Spill`].

use std::collections::{BTreeMap, VecDeque};
use std::{panic, thread};

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::UInt8Type;
use bytes::Bytes;
use maser_engine::partial::{ask_about, stretches};
use maser_engine::spread::{self, Node};
use maser_engine::{Batch, Context, Overflow, Table};

use super::questions::Encode;
use crate::write::destination::Destination;
use crate::write::encode::{Chunks, EncodedGroup};
use crate::write::plan::Group;
use crate::{Result, Spill};

/// The row groups that a node has yet to encode.
struct Queue {
    node: Node,
    threads: usize,
    groups: VecDeque<usize>,
}

fn queues(ctx: &Context, table: &Table, groups: &[Group]) -> Result<Vec<Queue>> {
    let nodes = table.owners();
    let queue = |(node, status): (&Node, spread::Status)| Queue {
        node: node.clone(),
        threads: status.threads,
        groups: VecDeque::new(),
    };
    let mut queues: Vec<Queue> = nodes.iter().zip(spread::statuses(ctx, &nodes)?).map(queue).collect();
    let homes: Vec<usize> = groups.iter().map(|group| group.segments[group.segments.len() / 2].bucket).collect();
    for (node, own) in stretches(table, &homes) {
        queues.iter_mut().find(|queue| queue.node == node).expect("it owns a bucket").groups.extend(own);
    }
    Ok(queues)
}

/// The numbers of up to `most` row groups, a thread's worth for each thread, each with its bytes.
fn next_wave(
    ctx: &Context,
    table: &Table,
    (encode, groups): (&Encode, &[Group]),
    queues: &mut Vec<Queue>,
    most: usize,
) -> Result<Vec<(usize, ArrayRef)>> {
    queues.retain(|queue| !queue.groups.is_empty());
    queues.sort_by_key(|queue| queue.groups[0]);
    let (mut numbers, mut shares, each) = (Vec::new(), Vec::new(), (most / queues.len().max(1)).max(1));
    for Queue { node, threads, groups } in queues.iter_mut().take(most) {
        let first = numbers.len();
        numbers.extend(groups.drain(..groups.len().min(*threads).min(each)));
        shares.push((node.clone(), first..numbers.len()));
    }
    if numbers.is_empty() {
        return Ok(Vec::new());
    }
    let encode = Encode { groups: numbers.iter().map(|&number| groups[number].clone()).collect(), ..encode.clone() };
    let files = ask_about(ctx, table, &shares, &encode, &[])?.into_iter().flat_map(|answer| answer.arrays);
    let claimed = |(number, file): (usize, ArrayRef)| Ok(ctx.budget().claim(&file).map(|()| (number, file))?);
    numbers.into_iter().zip(files).map(claimed).collect()
}

/// Has the nodes encode the groups, and hands those to `write` in order.
pub(super) fn run(
    ctx: &Context,
    table: &Table,
    (encode, groups): (&Encode, &[Group]),
    destination: &Destination,
    mut write: impl FnMut(&Group, EncodedGroup) -> Result<()>,
) -> Result<()> {
    // One wave is written while the next arrives.
    let most = (ctx.budget().free() / 2 / groups.iter().map(|group| group.bytes).max().unwrap_or(1)).max(1);
    let (mut queues, spill) = (queues(ctx, table, groups)?, Spill::near(&destination.files, Some(&destination.path)));
    let (mut wave, mut waiting, mut next) = (Vec::<(usize, ArrayRef)>::new(), BTreeMap::new(), 0);
    while next < groups.len() {
        let hand_on = |(number, file): (usize, ArrayRef)| -> Result<()> {
            if number > next {
                waiting.insert(number, spill.push(&Batch { rows: file.len(), arrays: vec![file] })?);
                return Ok(());
            }
            let mut ready = Some(file);
            while let Some(file) = ready {
                ctx.check()?;
                let chunks = Chunks::File(Bytes::from_owner(file.as_primitive::<UInt8Type>().values().clone()));
                write(&groups[next], EncodedGroup::new(ctx, &groups[next], chunks)?)?;
                next += 1;
                ready = waiting
                    .remove(&next)
                    .map(|file| spill.read(file))
                    .transpose()?
                    .map(|mut file| file.arrays.remove(0));
            }
            Ok(())
        };
        wave = thread::scope(|scope| {
            let coming = scope.spawn(|| next_wave(ctx, table, (encode, groups), &mut queues, most));
            let written = wave.into_iter().try_for_each(hand_on);
            written.and(coming.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
        })?;
    }
    Ok(())
}

//! Sending each row of a source to the node that its values pick.

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::pieces::portable;
use crate::arrays::compare::comparator;
use crate::arrays::gather::take_all;
use crate::arrays::hash::hash_key;
use crate::build::intake;
use crate::layout::BoundSortKey;
use crate::spread::{self, Answer, Cargo, Courier, Delivery, Job, Lease, Node};
use crate::{Batch, Context, Result, Source};

/// How a row picks one of some nodes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Way {
    /// The first whose last hash is not below that of its key.
    Hashes { key: Vec<usize>, last_hashes: Vec<u32> },
    /// The first whose bound does not come before it in this order. The last node has no bound.
    Bounds { columns: Vec<usize>, descending: Vec<bool> },
}

/// Puts the rows of `source` in an inbox on `nodes`, where they keep their order. `bounds` has the columns of
/// [`Way::Bounds`].
pub fn route(ctx: &Context, source: &dyn Source, nodes: Vec<Node>, way: Way, bounds: Vec<ArrayRef>) -> Result<Lease> {
    let inbox = Lease::on_call(ctx, nodes.clone())?;
    let (description, assigned) = portable(ctx, source)?;
    let cargo = Cargo { arrays: bounds, ..Cargo::source(description) };
    let request = |(node, pieces)| {
        (node, Route { inbox: inbox.call(), nodes: nodes.clone(), way: way.clone(), pieces }, cargo.clone())
    };
    spread::run(ctx, assigned.into_iter().map(request).collect()).map(|_| inbox)
}

#[derive(Serialize, Deserialize)]
pub struct Route {
    inbox: u64,
    nodes: Vec<Node>,
    way: Way,
    pieces: Vec<usize>,
}

impl Job for Route {
    const NAME: &'static str = "route";
    type Reply = ();

    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<()>> {
        let courier = Courier::new(ctx, self.inbox);
        let send = |place, morsel: Batch| {
            let mut rows = vec![Vec::new(); self.nodes.len()];
            (0..).zip(self.way.pick(&morsel, &delivery.arrays)?).for_each(|(row, node)| rows[node].push(row));
            self.nodes.iter().zip(rows).filter(|(_, rows)| !rows.is_empty()).try_for_each(|(node, rows)| {
                courier.send(node, place, Batch { rows: rows.len(), arrays: take_all(&morsel.arrays, &rows.into())? })
            })
        };
        ctx.install(|| intake::read_pieces(ctx, &*delivery.sources[0], &self.pieces, true, send))?;
        courier.finish().map(Answer::of)
    }
}

impl Way {
    /// The number of each row's node.
    fn pick(&self, morsel: &Batch, bounds: &[ArrayRef]) -> Result<Vec<usize>> {
        match self {
            Self::Hashes { key, last_hashes } => {
                let node = |&hash: &u32| last_hashes.partition_point(|&last| last < hash);
                Ok(hash_key(&morsel.columns(key)).iter().map(node).collect())
            }
            Self::Bounds { columns, descending } => {
                let order = (0..).zip(descending).map(|(column, &descending)| BoundSortKey { column, descending });
                let (values, numbers) = (morsel.columns(columns), Vec::from_iter(0..bounds[0].len()));
                let compare = comparator(bounds, &values, order)?;
                Ok((0..morsel.rows).map(|row| numbers.partition_point(|&bound| compare(bound, row).is_lt())).collect())
            }
        }
    }
}

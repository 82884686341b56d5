//! Which node reads which piece of a source.

use super::Node;
use crate::Source;

/// The pieces that each of some nodes is to read.
pub type Assignment = Vec<(Node, Vec<usize>)>;

/// Whether some of a source's rows are in a spread table.
pub fn is_spread(source: &dyn Source) -> bool {
    (0..source.pieces()).any(|piece| source.home(piece).is_some())
}

/// The pieces for each node to read, in order. Each goes to its [home](Source::home), and those that have none go to
/// `nodes` in consecutive shares of about as many rows. A node that gets no piece is left out.
///
/// # Panics
/// If there are no nodes for a piece that has no home.
pub fn assign(source: &dyn Source, nodes: &[Node]) -> Assignment {
    let homes: Vec<Option<Node>> = (0..source.pieces()).map(|piece| source.home(piece)).collect();
    let homeless = (0..homes.len()).filter(|&piece| homes[piece].is_none());
    let total: u128 = homeless.map(|piece| source.piece_rows(piece) as u128).sum();
    let (mut assigned, mut before) = (Assignment::new(), 0);
    for (piece, home) in homes.iter().enumerate() {
        let node = home.as_ref().unwrap_or_else(|| {
            let rows = source.piece_rows(piece) as u128;
            before += rows;
            // A piece goes where its middle belongs.
            &nodes[((2 * before - rows) * nodes.len() as u128 / (2 * total + 1)) as usize]
        });
        match assigned.iter_mut().rfind(|(other, _)| other == node) {
            Some((_, pieces)) => pieces.push(piece),
            None => assigned.push((node.clone(), vec![piece])),
        }
    }
    assigned
}

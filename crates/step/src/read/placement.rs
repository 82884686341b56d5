//! Where a statement's pieces lie, and how a worker comes to cut its rows into the same ones.

use std::sync::Arc;

use maser_engine::spread::Node;
use maser_engine::{Select, Table};
use serde::{Deserialize, Serialize};

use super::{Input, Piece, Reading, Rows};
use crate::Result;
use crate::ir::{Program, Reader};

/// The pieces of a [`Reading`], and for each input that it has a table for, where that has the columns.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cut {
    pieces: Vec<Piece>,
    held: Vec<Option<Vec<usize>>>,
}

impl<'a> Reading<'a> {
    /// What [`Self::as_cut`] needs. The tables that go with it are added to `tables`.
    pub fn cut(&self, tables: &mut Vec<Table>) -> Cut {
        tables.extend(self.tables().cloned());
        Cut {
            pieces: self.pieces.clone(),
            held: self.inputs.iter().map(|input| Some(input.table.as_ref()?.1.clone())).collect(),
        }
    }

    /// The reading that another node has made for the same statement. No row is looked at.
    pub fn as_cut(
        program: &'a Program,
        reader: &'a Reader,
        Cut { pieces, held }: Cut,
        tables: &mut impl Iterator<Item = Table>,
    ) -> Result<Self> {
        let mut inputs = Vec::new();
        for (table, columns) in reader.tables.iter().zip(held) {
            let mut input = Input::new(program, reader, table)?;
            if let Some((columns, table)) = columns.and_then(|columns| Some((columns, tables.next()?))) {
                let named = columns.iter().zip(input.source.columns()).map(|(&at, column)| (at, column.clone()));
                input.source = Arc::new(Select::described(table.source(input.source.name()), named.collect())?);
                input.table = Some((table, columns));
            }
            inputs.push(input);
        }
        Ok(Self { program, reader, inputs, pieces })
    }

    /// Whether each piece is one bucket of the only input.
    pub fn is_bucket_by_bucket(&self) -> bool {
        self.inputs.len() == 1 && self.pieces.iter().all(|piece| matches!(piece.rows, Rows::Bucket { .. }))
    }

    /// For each piece, the node that holds most of its rows, if any does.
    pub fn homes(&self) -> Vec<Option<Node>> {
        let piece_ends = |Input { source, .. }: &Input| -> Vec<usize> {
            let end = |end: &mut usize, piece: usize| {
                *end += source.piece_rows(piece);
                Some(*end)
            };
            (0..source.pieces()).scan(0, end).collect()
        };
        let ends: Vec<Vec<usize>> = self.inputs.iter().map(piece_ends).collect();
        let largest = self.tables().max_by_key(|table| (table.is_spread(), table.rows()));
        let home = |piece: &Piece| match &piece.rows {
            &Rows::Stored { input, piece, .. } => self.inputs[input].source.home(piece),
            &Rows::Grouped { bucket, .. } => self.inputs[0].source.home(bucket),
            &Rows::Bucket { bucket, bits, .. } => largest?.owner(bucket >> (bits - largest?.bucket_bits())),
            Rows::Ranges { ranges, .. } => {
                let (input, rows) = ranges
                    .iter()
                    .enumerate()
                    .filter(|(_, rows)| !rows.is_empty())
                    .max_by_key(|(_, rows)| rows.len())?;
                self.inputs[input].source.home(ends[input].partition_point(|&end| end <= rows.start))
            }
        };
        self.pieces.iter().map(home).collect()
    }
}

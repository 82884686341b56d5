//! Reading a table from its parts. No row is sorted or hashed again.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use arrow::array::{ArrayRef, AsArray, DictionaryArray};
use arrow::buffer::{BooleanBuffer, Buffer, ScalarBuffer};
use arrow::datatypes::{UInt16Type, UInt32Type};
use arrow_ipc::reader::{StreamDecoder, StreamReader};
use maser_actions::Rules;
use maser_engine::kernels::try_map_tasks;
use maser_engine::{Batch, BucketImage, Column, Context, Image, Table};

use super::folder::{Folder, Part, damaged};
use super::parts::{Bucket, Identity, Known, Root, Stored};
use crate::locked;

struct Reader<'a> {
    ctx: &'a Context,
    folder: &'a Folder,
    /// An array that several buckets or columns share is held once.
    arrays: Mutex<HashMap<Part, ArrayRef>>,
    known: Mutex<Known>,
}

pub(super) fn load(ctx: &Context, folder: &Folder, part: Part) -> io::Result<(Table, Stored)> {
    let root: Root = serde_json::from_slice(&folder.read(part)?)?;
    let reader = Reader { ctx, folder, arrays: Mutex::default(), known: Mutex::default() };
    let dictionaries = root.dictionaries.iter().map(|&part| reader.array(part)).collect::<io::Result<Vec<_>>>()?;
    let mut runs = Vec::new();
    for (bits, pages) in root.runs {
        let mut buckets = Vec::new();
        for page in pages {
            buckets.extend(serde_json::from_slice::<Vec<Bucket>>(&reader.bytes(page)?)?);
        }
        runs.push((bits, ctx.install(|| try_map_tasks(buckets, |bucket| reader.bucket(bucket, &dictionaries)))?));
    }
    let schema = StreamReader::try_new(&reader.bytes(root.schema)?[..], None).map_err(damaged)?.schema();
    let image = Image {
        columns: schema.fields().iter().map(|field| Column::from_field(field)).collect(),
        shown_columns: root.shown_columns,
        layout: root.layout,
        runs,
        marked_rows: root.marked_rows,
    };
    let rules: Rules = serde_json::from_slice(&reader.bytes(root.rules)?)?;
    let table = rules.restore(ctx, image).map_err(io::Error::other)?;
    let known = std::mem::take(&mut *locked(&reader.known));
    Ok((table, Stored::new(part, known, |segment| folder.length_of(segment))?))
}

impl Reader<'_> {
    fn bucket(
        &self,
        Bucket { rows, arrays, partitions, shown }: Bucket,
        dictionaries: &[ArrayRef],
    ) -> io::Result<BucketImage> {
        let column = |(part, dictionary): (Part, Option<usize>)| -> io::Result<ArrayRef> {
            let Some(number) = dictionary else { return self.array(part) };
            let codes = self.array(part)?.as_primitive::<UInt16Type>().clone();
            Ok(Arc::new(DictionaryArray::try_new(codes, Arc::clone(&dictionaries[number])).map_err(damaged)?))
        };
        let index = |part| -> io::Result<ScalarBuffer<u32>> {
            Ok(self.array(part)?.as_primitive::<UInt32Type>().values().clone())
        };
        Ok(BucketImage {
            batch: Batch { rows, arrays: arrays.into_iter().map(column).collect::<io::Result<_>>()? },
            partitions: match partitions {
                Some([starts, hashes]) => Some([index(starts)?, index(hashes)?]),
                None => None,
            },
            shown: shown.map(|part| self.bytes(part)).transpose()?.map(|bits| BooleanBuffer::new(bits, 0, rows)),
        })
    }

    fn array(&self, part: Part) -> io::Result<ArrayRef> {
        if let Some(array) = locked(&self.arrays).get(&part) {
            return Ok(Arc::clone(array));
        }
        let batch = StreamDecoder::new().decode(&mut self.folder.read(part)?).map_err(damaged)?;
        let array = batch.and_then(|batch| batch.into_parts().1.pop()).ok_or_else(|| damaged("an array is missing"))?;
        let array = Arc::clone(locked(&self.arrays).entry(part).or_insert(array));
        self.ctx.budget().claim(&array).map_err(io::Error::other)?;
        self.note(Identity::of_array(&array), part, Some(Arc::clone(&array)));
        Ok(array)
    }

    fn bytes(&self, part: Part) -> io::Result<Buffer> {
        self.folder.read(part).inspect(|bytes| self.note(Identity::of_bytes(bytes), part, None))
    }

    fn note(&self, identity: Identity, part: Part, array: Option<ArrayRef>) {
        locked(&self.known).insert(identity, (part, array));
    }
}

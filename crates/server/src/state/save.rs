//! Writing the parts of a table that are not on disk yet.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, UInt32Array};
use arrow::datatypes::{DataType, Schema, UInt16Type};
use arrow::error::ArrowError;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use maser_actions::Rules;
use maser_engine::{BucketImage, Column, Context, Table};

use super::folder::{Draft, Folder, Part};
use super::parts::{Bucket, Identity, Known, PAGE_BUCKETS, Root, Stored};

struct Writer<'a> {
    ctx: &'a Context,
    draft: Draft,
    before: Option<&'a Known>,
    known: Known,
    dictionaries: Vec<Part>,
    dictionary_numbers: HashMap<Part, usize>,
}

/// Writes one segment, durably. `before` is an earlier snapshot, whose parts are shared.
pub(super) fn save(
    ctx: &Context,
    folder: &Folder,
    table: &Table,
    before: Option<&Stored>,
) -> io::Result<(Stored, Draft)> {
    let mut writer = Writer {
        ctx,
        draft: folder.draft()?,
        before: before.map(|before| &before.known),
        known: Known::new(),
        dictionaries: Vec::new(),
        dictionary_numbers: HashMap::new(),
    };
    let (image, mut runs) = (table.image(), Vec::new());
    for (bits, buckets) in &image.runs {
        runs.push((*bits, buckets.chunks(PAGE_BUCKETS).map(|page| writer.page(page)).collect::<io::Result<_>>()?));
    }
    let schema = Schema::new(Vec::from_iter(image.columns.iter().map(Column::to_field)));
    let schema = ipc(&schema, None).map_err(io::Error::other)?;
    // Arrow writes types of any depth but reads them only to a limit, and such a table would stop the next start.
    StreamReader::try_new(&schema[..], None).map_err(|_| io::Error::other("a column's type is nested too deeply"))?;
    let root = Root {
        schema: writer.bytes(&schema)?,
        shown_columns: image.shown_columns,
        layout: image.layout,
        marked_rows: image.marked_rows,
        rules: writer.bytes(&serde_json::to_vec(&Rules::of(table))?)?,
        dictionaries: writer.dictionaries,
        runs,
    };
    let Writer { mut draft, known, .. } = writer;
    let root = draft.add(&serde_json::to_vec(&root)?)?;
    folder.sync(&mut draft)?;
    let length_of =
        |segment| Ok(before.and_then(|before| before.segments.get(&segment).copied()).unwrap_or(draft.length));
    Ok((Stored::new(root, known, length_of)?, draft))
}

impl Writer<'_> {
    fn page(&mut self, buckets: &[BucketImage]) -> io::Result<Part> {
        let buckets = buckets.iter().map(|bucket| self.bucket(bucket)).collect::<io::Result<Vec<_>>>()?;
        self.bytes(&serde_json::to_vec(&buckets)?)
    }

    fn bucket(&mut self, BucketImage { batch, partitions, shown }: &BucketImage) -> io::Result<Bucket> {
        self.ctx.check().map_err(io::Error::other)?;
        let mut index = |numbers| self.array(Arc::new(UInt32Array::new(numbers, None)));
        let partitions = match partitions.clone() {
            Some([starts, hashes]) => Some([index(starts)?, index(hashes)?]),
            None => None,
        };
        let bits = |shown: &arrow::buffer::BooleanBuffer| {
            Vec::from_iter(shown.bit_chunks().iter_padded().flat_map(u64::to_le_bytes))
        };
        Ok(Bucket {
            rows: batch.rows,
            arrays: batch.arrays.iter().map(|array| self.column(array)).collect::<io::Result<_>>()?,
            partitions,
            shown: shown.as_ref().map(|shown| self.bytes(&bits(shown))).transpose()?,
        })
    }

    fn column(&mut self, array: &ArrayRef) -> io::Result<(Part, Option<usize>)> {
        let Some(text) = array.as_dictionary_opt::<UInt16Type>() else {
            return Ok((self.array(Arc::clone(array))?, None));
        };
        let entries = self.array(Arc::clone(text.values()))?;
        let number = *self.dictionary_numbers.entry(entries).or_insert_with(|| {
            self.dictionaries.push(entries);
            self.dictionaries.len() - 1
        });
        Ok((self.array(Arc::new(text.keys().clone()))?, Some(number)))
    }

    fn array(&mut self, array: ArrayRef) -> io::Result<Part> {
        self.part(Identity::of_array(&array), Some(Arc::clone(&array)), |draft| {
            // Views share their text with other buckets.
            let own: ArrayRef = match array.data_type() {
                DataType::Utf8View => Arc::new(array.as_string_view().gc()),
                DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
                _ => array,
            };
            let batch = RecordBatch::try_from_iter_with_nullable([("", own, true)]);
            draft.add(&batch.and_then(|batch| ipc(batch.schema_ref(), Some(&batch))).map_err(io::Error::other)?)
        })
    }

    fn bytes(&mut self, bytes: &[u8]) -> io::Result<Part> {
        self.part(Identity::of_bytes(bytes), None, |draft| draft.add(bytes))
    }

    fn part(
        &mut self,
        identity: Identity,
        array: Option<ArrayRef>,
        write: impl FnOnce(&mut Draft) -> io::Result<Part>,
    ) -> io::Result<Part> {
        let part = match self.known.get(&identity).or_else(|| self.before?.get(&identity)) {
            Some((part, _)) => *part,
            None => write(&mut self.draft)?,
        };
        self.known.insert(identity, (part, array));
        Ok(part)
    }
}

fn ipc(schema: &Schema, batch: Option<&RecordBatch>) -> Result<Vec<u8>, ArrowError> {
    let mut writer = StreamWriter::try_new(Vec::new(), schema)?;
    batch.into_iter().try_for_each(|batch| writer.write(batch))?;
    writer.into_inner()
}

//! sas7bdat files. The `sas7bdat` crate finds and unpacks the rows, and leaves out the deleted ones.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use maser_engine::{Context, Source};
use sas7bdat::{Dataset, Endianness, IoBackendPreference, OpenOptions, RowSelection};

use super::Variable;
use super::rows::{RowStore, SasFile};
use crate::files::{Object, Scratch};
use crate::read::guarded;
use crate::{Error, Files, ReadOptions, Result, encoding};

const COPY_BYTES: u64 = 16 << 20;

struct Pages {
    dataset: Dataset,
    object: Object,
    /// The crate opens a file by its path, so one that is remote or confined is copied first.
    copy: Option<Scratch>,
}

pub(crate) fn open(ctx: &Context, files: &Files, path: &str, options: &ReadOptions) -> Result<Arc<dyn Source>> {
    let object = files.object(path)?;
    let (local, copy) = match files.local_path(path)? {
        Some(local) => (local, None),
        None => copy(ctx, files, &object).map(|copy| (copy.path().into(), Some(copy)))?,
    };
    // A mapped file that another program shortens would end this one.
    let unmapped = OpenOptions::builder().io_backend(IoBackendPreference::Buffered).build();
    let store = Pages { dataset: decode(path, || Dataset::open_with(local, unmapped))?, object, copy };
    let metadata = store.dataset.metadata();
    let rows = metadata.row_count.saturating_sub(metadata.deleted_row_count);
    let row_bytes = metadata.row_len as usize;
    // This also makes the crate index all pages once, and not again for each piece.
    if row_bytes > 0 && store.rows(rows.saturating_sub(1)..u64::MAX)?.len() != row_bytes * usize::from(rows > 0) {
        return Err(Error::damaged(path, format!("it does not have the {rows} rows that its header counts")));
    }

    let (mut columns, mut places) = (Vec::new(), Vec::new());
    for column in store.dataset.columns() {
        let variable = Variable {
            name: &column.name,
            is_text: !column.logical_type.is_numeric(),
            length: column.physical_width,
            label: column.label.as_deref().unwrap_or_default(),
            format: (column.format.as_deref().unwrap_or_default(), column.format_width, column.format_digits),
        };
        columns.push(variable.column(path)?);
        places.push(column.offset as usize..column.offset as usize + column.physical_width as usize);
    }
    let encoding = encoding::stated(path, options)?.or_else(|| encoding::named(metadata.encoding.as_deref()?));
    let (path, encodings) = (path.to_owned(), Vec::from_iter(encoding));
    SasFile { store, path, columns, places, row_bytes, rows: rows as usize, encodings }.into_source()
}

fn copy(ctx: &Context, files: &Files, object: &Object) -> Result<Scratch> {
    let mut copy = Scratch::new(files)?;
    for start in (0..object.size()).step_by(COPY_BYTES as usize) {
        ctx.check()?;
        copy.write(&object.read(start..object.size().min(start + COPY_BYTES))?)?;
    }
    Ok(copy)
}

fn decode<T>(path: &str, call: impl FnOnce() -> sas7bdat::Result<T>) -> Result<T> {
    guarded(|| Ok(call()))
        .and_then(|outcome| outcome.map_err(|error| error.to_string()))
        .map_err(|why| Error::damaged(path, if why.contains("fill whole buffer") { "it is cut short" } else { &why }))
}

impl Pages {
    fn rows(&self, rows: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let outcome = decode(self.object.path(), || {
            self.dataset.scan().select(RowSelection::range(rows.start, rows.end)).visit_raw_rows(|row| {
                bytes.extend_from_slice(row.bytes);
                Ok(ControlFlow::Continue(()))
            })
        });
        if self.copy.is_none() {
            // Fails if the file is no longer the one that was opened.
            self.object.read(0..1)?;
        }
        outcome.map(|_| bytes)
    }
}

impl RowStore for Pages {
    fn read(&self, rows: Range<usize>) -> Result<impl AsRef<[u8]>> {
        self.rows(rows.start as u64..rows.end as u64)
    }

    /// A short number lacks its least significant bytes.
    fn number(&self, bytes: &[u8]) -> f64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = match self.dataset.metadata().endianness {
            Endianness::Little => bytes.iter().rev().fold(0, append),
            Endianness::Big => bytes.iter().fold(0, append),
        } << (64 - 8 * bytes.len());
        let value = f64::from_bits(bits);
        if !value.is_nan() {
            return value;
        }
        // The third byte, inverted, is the tag or its rank.
        match !(bits >> 40) as u8 {
            rank if usize::from(rank) < maser_missing::TAGS.len() => maser_missing::with_rank(rank),
            tag => maser_missing::with_tag(tag.into()).unwrap_or(maser_missing::MISSING),
        }
    }
}

//! Reading and checking a file's footer.

use std::sync::Arc;

use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use super::{guarded, quirks, thrift};
use crate::files::{Files, Object, split};
use crate::format::Format;
use crate::hive::{self, Level};
use crate::stamp::{FileVersion, Stamp, is_written_by_maser};
use crate::{Error, Result};

const MAGIC: &[u8] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8] = b"PARE";
/// The footer's length and the magic.
const TRAILER_BYTES: u64 = 8;
/// Enough for most footers to arrive in the first read.
const FIRST_READ_BYTES: u64 = 16 << 10;

/// What a file turned out to be.
pub(crate) enum Content {
    Parquet(Box<Footer>),
    /// Data in another format.
    Other(Format),
    Unknown,
}

/// The footer of a Parquet file. Its row counts are not negative, and its column chunks lie within the file.
pub(crate) struct Footer {
    pub object: Object,
    pub metadata: Arc<ParquetMetaData>,
    pub stamp: Option<Stamp>,
}

impl Footer {
    /// Reads the end of a file. Parquet is known by its content; the name only tells damage from other kinds of file.
    pub fn read(files: &Files, path: &str) -> Result<Content> {
        Self::of(files.object(path)?)
    }

    /// As [`Self::read`], for a file that is open.
    pub fn of(object: Object) -> Result<Content> {
        let (path, size) = (object.path(), object.size());
        let tail = object.read(size.saturating_sub(FIRST_READ_BYTES)..size)?;
        let length = match tail.last_chunk::<8>() {
            Some([a, b, c, d, magic @ ..]) if magic == MAGIC => u64::from(u32::from_le_bytes([*a, *b, *c, *d])),
            _ => return without_footer(&object),
        };
        let end = size - TRAILER_BYTES;
        let start =
            end.checked_sub(length).ok_or_else(|| Error::damaged(path, "its footer is longer than the file"))?;
        let bytes = match (tail.len() as u64).checked_sub(size - start) {
            Some(offset) => tail.slice(offset as usize..(offset + length) as usize),
            None => object.read(start..end)?,
        };
        let metadata = decode(path, &bytes)?;
        if let Some(index) = metadata.row_groups().iter().position(|group| !is_plausible(group, start)) {
            let reason = "the footer gives it an impossible size or position".to_owned();
            return Err(Error::Damaged { path: path.to_owned(), row_group: Some(index + 1), reason });
        }
        if quirks::row_count(&metadata) != Some(metadata.file_metadata().num_rows()) {
            return Err(Error::damaged(path, "the row counts in its footer do not add up"));
        }
        let stamp = Stamp::read(path, metadata.file_metadata())?;
        Ok(Content::Parquet(Box::new(Self { object, metadata: Arc::new(metadata), stamp })))
    }

    pub fn path(&self) -> &str {
        self.object.path()
    }

    /// The file's name within its [folder](Self::folder).
    pub fn name(&self) -> &str {
        self.folder_and_name().1
    }

    /// The folder that it was saved in, above the `column=value` folders of that save.
    pub fn folder(&self) -> &str {
        self.folder_and_name().0
    }

    fn folder_and_name(&self) -> (&str, &str) {
        let path = self.path();
        let mut folder = split(path).0;
        for level in self.levels().iter().rev() {
            match split(folder) {
                (above, name) if hive::parse(name).is_some_and(|(name, _)| name == level.name) => folder = above,
                _ => break,
            }
        }
        (folder, path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path))
    }

    /// The columns that its save made folders of.
    pub fn levels(&self) -> &[Level] {
        self.stamp.as_ref().filter(|_| self.is_original()).map_or(&[], |stamp| &stamp.contents.hive)
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.metadata.file_metadata().schema().get_fields().iter().map(|field| field.name())
    }

    /// Whether maser wrote these very bytes.
    pub fn is_original(&self) -> bool {
        self.stamp.is_some() && is_written_by_maser(self.metadata.file_metadata())
    }

    /// The stamp, if the file was saved as part of a folder.
    pub fn part(&self) -> Option<&Stamp> {
        self.stamp.as_ref().filter(|stamp| stamp.folder)
    }

    pub fn file_version(&self) -> FileVersion {
        FileVersion { name: self.name().to_owned(), version: self.object.version().to_owned() }
    }
}

fn without_footer(object: &Object) -> Result<Content> {
    let path = object.path();
    let head = object.read(0..object.size().min(Format::HEAD_BYTES))?;
    if let Some(format) = Format::of_content(&head) {
        return Ok(Content::Other(format));
    }
    match (&head[..head.len().min(MAGIC.len())], Format::of_name(path)) {
        (MAGIC, named) if named != Some(Format::Csv) => {
            Err(Error::damaged(path, "it has no Parquet footer, so it is truncated or still being written"))
        }
        (ENCRYPTED_MAGIC, Some(Format::Parquet)) => Err(Error::unsupported(path, "encrypted Parquet is not supported")),
        ([], Some(Format::Parquet)) => Err(Error::damaged(path, "it is empty")),
        (_, Some(Format::Parquet)) => Err(Error::damaged(path, "it is not a Parquet file")),
        (b"**CO", Some(Format::Xpt)) => Err(Error::unsupported(
            path,
            "only SAS reads what PROC CPORT wrote; export the table with the XPORT engine",
        )),
        (_, Some(format @ (Format::Sas7bdat | Format::Xpt))) => {
            Err(Error::damaged(path, format!("it does not start as {} files do", format.name())))
        }
        (_, Some(format)) => Ok(Content::Other(format)),
        (_, None) => Ok(Content::Unknown),
    }
}

fn decode(path: &str, bytes: &[u8]) -> Result<ParquetMetaData> {
    let unreadable = |reason: &str| Error::damaged(path, format!("its footer cannot be read ({reason})"));
    if thrift::schema_depth(bytes).ok_or_else(|| unreadable("the schema is malformed"))? > thrift::DEEPEST {
        return Err(Error::unsupported(path, format!("its columns nest more than {} levels deep", thrift::DEEPEST)));
    }
    let parse = |bytes: &[u8]| guarded(|| quirks::parse_footer(bytes));
    parse(bytes)
        .or_else(|reason| parse(&thrift::without_private_lists(bytes).ok_or(reason)?))
        .map_err(|reason| unreadable(&reason))
}

fn is_plausible(group: &RowGroupMetaData, data_end: u64) -> bool {
    let fits = |chunk: &ColumnChunkMetaData| {
        let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()));
        let lies_within = start
            .is_ok_and(|start| u64::try_from(chunk.compressed_size()).is_ok_and(|length| start + length <= data_end));
        lies_within && chunk.num_values() >= group.num_rows()
    };
    group.num_rows() == 0 || group.num_rows() > 0 && group.columns().iter().all(fits)
}

//! The staged files of one save. Their footers wait until the end, when the number of files is known.

use parquet::errors::Result;
use parquet::file::writer::SerializedFileWriter;

use super::encode::EncodedGroup;
use super::file_format::FileFormat;
use crate::files::{StagedFile, Staging};
use crate::stamp::Stamp;

pub(super) struct Parts {
    pub format: FileFormat,
    file_bytes: usize,
    full: Vec<Part>,
    current: Part,
}

struct Part {
    writer: SerializedFileWriter<StagedFile>,
    bucket_rows: Vec<Vec<usize>>,
    /// Its `column=value/` folders, if any.
    folder: String,
}

impl Parts {
    /// Starts the first file. The next one starts when a file has reached `file_bytes`.
    pub fn new(staging: &Staging, format: FileFormat, file_bytes: usize) -> Result<Self> {
        Ok(Self { current: Part::new(staging.file(1), &format)?, format, file_bytes, full: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.full.len() + 1
    }

    /// Each file's folders, as they go before its name.
    pub fn folders(&self) -> Vec<String> {
        self.full.iter().chain([&self.current]).map(|part| part.folder.clone()).collect()
    }

    /// Starts another file, beside the last.
    pub fn start_file(&mut self, staging: &Staging) -> Result<()> {
        self.sync()?;
        let next = Part::new(staging.file(self.len() + 1), &self.format)?;
        let next = Part { folder: self.current.folder.clone(), ..next };
        self.full.push(std::mem::replace(&mut self.current, next));
        Ok(())
    }

    pub fn append(&mut self, staging: &Staging, folder: &str, group: EncodedGroup) -> Result<()> {
        let Part { writer, bucket_rows, folder: own } = &self.current;
        if !bucket_rows.is_empty() && (writer.bytes_written() >= self.file_bytes || own != folder) {
            self.start_file(staging)?;
        }
        folder.clone_into(&mut self.current.folder);
        self.format.add_row_group(&mut self.current.writer, group.chunks)?;
        self.current.bucket_rows.push(group.bucket_rows);
        Ok(())
    }

    /// Puts the rows written so far on the disk, which leaves little to do while other writers wait.
    pub fn sync(&mut self) -> Result<()> {
        self.current.writer.flush()?;
        Ok(self.current.writer.inner_mut().sync()?)
    }

    /// Writes the footers, each with its own copy of `stamp`. Gives the files' total size.
    pub fn finish(self, stamp: &Stamp) -> Result<u64> {
        let (mut bytes, mut stamp) = (0, stamp.clone());
        for (Part { mut writer, bucket_rows, .. }, file) in self.full.into_iter().chain([self.current]).zip(1..) {
            writer.append_key_value_metadata(Stamp { bucket_rows, file, ..stamp.clone() }.to_entry());
            // The whole list in every footer would grow with the square of the files.
            stamp.replaced.files.truncate(1);
            writer.finish()?;
            bytes += writer.bytes_written() as u64;
        }
        Ok(bytes)
    }
}

impl Part {
    fn new(file: StagedFile, format: &FileFormat) -> Result<Self> {
        Ok(Self { writer: format.writer(file)?, bucket_rows: Vec::new(), folder: String::new() })
    }
}

//! The schema and the settings that the files of one save share.

use std::io::{self, Write};
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use parquet::arrow::arrow_writer::ArrowRowGroupWriterFactory;
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaDataOptions, ParquetMetaDataReader};
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescPtr;

use super::encode::{Chunks, EncodedGroup};
use super::encodings::Choice;
use super::schema::SavedSchema;

/// What the files of one save have in common.
pub(super) struct FileFormat {
    arrow_schema: SchemaRef,
    schema: SchemaDescPtr,
    properties: WriterPropertiesPtr,
}

impl FileFormat {
    pub fn new(saved: &SavedSchema, choice: &Choice) -> Result<Self> {
        let mut properties = choice.properties(saved)?;
        add_encoded_arrow_schema_to_metadata(&saved.arrow, &mut properties);
        let schema = Arc::new(ArrowSchemaConverter::new().convert(&saved.arrow)?);
        Ok(Self { arrow_schema: Arc::clone(&saved.arrow), schema, properties: Arc::new(properties) })
    }

    pub fn writer<W: Write + Send>(&self, file: W) -> Result<SerializedFileWriter<W>> {
        SerializedFileWriter::new(file, self.schema.root_schema_ptr(), Arc::clone(&self.properties))
    }

    /// Makes column writers whose output fits any of the files.
    pub fn factory(&self) -> Result<ArrowRowGroupWriterFactory> {
        Ok(ArrowRowGroupWriterFactory::new(&self.writer(io::sink())?, Arc::clone(&self.arrow_schema)))
    }

    /// The bytes of a file of one row group.
    pub fn file_of(&self, group: EncodedGroup) -> Result<Vec<u8>> {
        let mut writer = self.writer(Vec::new())?;
        self.add_row_group(&mut writer, group.chunks)?;
        writer.into_inner()
    }

    pub fn add_row_group<W: Write + Send>(&self, writer: &mut SerializedFileWriter<W>, chunks: Chunks) -> Result<()> {
        let mut row_group = writer.next_row_group()?;
        match chunks {
            Chunks::Encoded(chunks) => {
                chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut row_group))?
            }
            Chunks::File(bytes) => {
                let options = ParquetMetaDataOptions::new()
                    .with_schema(Arc::clone(&self.schema))
                    .with_encoding_stats_as_mask(false);
                let footer =
                    ParquetMetaDataReader::new().with_metadata_options(Some(options)).parse_and_finish(&bytes)?;
                for metadata in footer.row_groups().iter().flat_map(|group| group.columns()) {
                    let closed = ColumnCloseResult {
                        bytes_written: metadata.compressed_size() as u64,
                        rows_written: footer.file_metadata().num_rows() as u64,
                        metadata: metadata.clone(),
                        bloom_filter: None,
                        column_index: None,
                        offset_index: None,
                    };
                    row_group.append_column(&bytes, closed)?;
                }
            }
        }
        row_group.close().map(drop)
    }
}

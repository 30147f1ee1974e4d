//! Where a table's rows go as they are read: into a file, or into memory for the reply.

use std::io::BufWriter;
use std::path::PathBuf;

use tabwright_reader::table::{Format, Writer};
use tempfile::NamedTempFile;

use crate::base::{Error, Result, files, text};
use crate::page::frames::MAX_TEXT_CHARS;
use crate::pipeline::Call;

const ROWS_SHOWN_OF_A_FILE: usize = 3;

/// All of it is redacted.
#[derive(Default)]
pub(super) struct Table {
    pub columns: Vec<String>,
    /// With a file, only the first few.
    pub rows: Vec<Vec<String>>,
    pub count: usize,
    pub path: Option<String>,
    /// Why there may be more rows than these.
    pub stopped: Option<String>,
}

pub(super) struct Sink<'a> {
    call: &'a Call,
    table: Table,
    max_rows: usize,
    kept_bytes: usize,
    file: Option<(PathBuf, Format)>,
    writer: Option<Writer<BufWriter<NamedTempFile>>>,
}

impl<'a> Sink<'a> {
    pub fn new(call: &'a Call, path: Option<&str>, max_rows: usize) -> Result<Self> {
        let file = |path: &str| {
            let format = match path.to_lowercase().rsplit_once('.') {
                Some((_, "csv")) => Format::Csv,
                Some((_, "json")) => Format::Json,
                _ => return Err(Error::invalid("`path` must end in .csv or .json")),
            };
            Ok((call.files()?.permitted(path)?, format))
        };
        let file = path.map(file).transpose()?;
        Ok(Self { call, table: Table::default(), max_rows, kept_bytes: 0, file, writer: None })
    }

    pub fn count(&self) -> usize {
        self.table.count
    }

    pub fn has_stopped(&self) -> bool {
        self.table.stopped.is_some()
    }

    /// The first reason is the one that is given.
    pub fn stop(&mut self, why: impl Into<String>) {
        let why = self.clean(vec![why.into()]).pop();
        self.table.stopped = self.table.stopped.take().or(why);
    }

    /// Stops if there is no room for another row.
    pub fn expect_more(&mut self) {
        if self.table.count >= self.max_rows {
            self.stop("max_rows was reached");
        } else if self.kept_bytes > MAX_TEXT_CHARS {
            self.stop("a reply holds at most 16 MiB; give path");
        }
    }

    fn clean(&self, cells: Vec<String>) -> Vec<String> {
        cells.iter().map(|cell| text::defang(&self.call.redact(cell)).into_owned()).collect()
    }

    pub fn set_columns(&mut self, columns: Vec<String>) {
        let columns = self.clean(columns);
        if self.table.count == 0 {
            self.table.columns = columns;
        } else if !columns.is_empty() && columns != self.table.columns {
            self.stop("the next page has other columns");
        }
    }

    pub fn add(&mut self, rows: Vec<Vec<String>>) -> Result<()> {
        for row in rows {
            self.expect_more();
            if self.has_stopped() {
                break;
            }
            let mut row = self.clean(row);
            row.resize(row.len().max(self.table.columns.len()), String::new());
            self.write(Some(&row))?;
            self.table.count += 1;
            if self.file.is_none() || self.table.rows.len() < ROWS_SHOWN_OF_A_FILE {
                self.kept_bytes += row.iter().map(|cell| cell.len() + 3).sum::<usize>();
                self.table.rows.push(row);
            }
        }
        Ok(())
    }

    /// The file begins at the first row, when its columns are known.
    fn write(&mut self, row: Option<&[String]>) -> Result<()> {
        let Some((path, format)) = &self.file else { return Ok(()) };
        let mut write = || {
            let writer = match &mut self.writer {
                Some(writer) => writer,
                empty => {
                    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
                    empty.insert(Writer::new(
                        BufWriter::new(files::draft_of(path)?),
                        *format,
                        &self.table.columns,
                    )?)
                }
            };
            row.map_or(Ok(()), |row| writer.row(row))
        };
        write().map_err(Error::io("write", path))
    }

    /// Only now does the file replace any that was there.
    pub fn finish(mut self) -> Result<Table> {
        self.write(None)?;
        let (Some((path, _)), Some(writer)) = (&self.file, self.writer) else {
            return Ok(self.table);
        };
        let save = || {
            writer
                .finish(self.table.stopped.is_none())?
                .into_inner()?
                .persist(path)
                .map_err(|failed| failed.error)
        };
        save().map_err(Error::io("write", path))?;
        Ok(Table { path: Some(path.to_string_lossy().into()), ..self.table })
    }
}

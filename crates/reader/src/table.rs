//! Writes a table to a file, a row at a time.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::LazyLock;

use regex::Regex;

/// A signed number, amount or percentage, in which a spreadsheet finds nothing to run.
static SIGNED_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[+-](\p{Sc} ?)?[0-9.,]*[0-9]([eE][+-]?[0-9]+)?( ?[%\p{Sc}])?$|^-$")
        .expect("valid")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Csv,
    /// `{"columns": […], "rows": [[…]], "complete": true}`
    Json,
}

pub struct Writer<W: Write>(Output<W>);

enum Output<W: Write> {
    Csv(Box<csv::Writer<W>>),
    Json { file: W, has_rows: bool },
}

impl<W: Write> Writer<W> {
    /// A CSV file of a table with no header has none either.
    pub fn new(mut file: W, format: Format, columns: &[String]) -> io::Result<Self> {
        if format == Format::Json {
            write!(file, "{{\"columns\":{},\"rows\":[", serde_json::json!(columns))?;
            return Ok(Self(Output::Json { file, has_rows: false }));
        }
        let csv = csv::WriterBuilder::new().flexible(true).from_writer(file);
        let mut writer = Self(Output::Csv(Box::new(csv)));
        if !columns.is_empty() {
            writer.row(columns)?;
        }
        Ok(writer)
    }

    pub fn row(&mut self, cells: &[String]) -> io::Result<()> {
        match &mut self.0 {
            Output::Csv(csv) => {
                Ok(csv.write_record(cells.iter().map(|cell| as_text(cell).into_owned()))?)
            }
            Output::Json { file, has_rows } => {
                file.write_all(if std::mem::replace(has_rows, true) { b",\n" } else { b"\n" })?;
                Ok(serde_json::to_writer(file, cells)?)
            }
        }
    }

    pub fn finish(self, is_complete: bool) -> io::Result<W> {
        match self.0 {
            Output::Csv(csv) => csv.into_inner().map_err(csv::IntoInnerError::into_error),
            Output::Json { mut file, .. } => {
                writeln!(file, "\n],\"complete\":{is_complete}}}")?;
                Ok(file)
            }
        }
    }
}

/// A leading apostrophe keeps a spreadsheet from running a cell as a formula.
fn as_text(cell: &str) -> Cow<'_, str> {
    let starts_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if starts_formula && !SIGNED_NUMBER.is_match(cell) {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(format: Format, rows: &[Vec<String>]) -> Vec<u8> {
        let mut writer = Writer::new(Vec::new(), format, &rows[0]).unwrap();
        rows[1..].iter().for_each(|row| writer.row(row).unwrap());
        writer.finish(true).unwrap()
    }

    #[test]
    fn formulas_stay_text_and_numbers_stay_numbers() {
        for number in ["-5", "+3.5", "-1,234.50", "-$5", "-5%", "-1e-3", "-", "a=b"] {
            assert_eq!(as_text(number), number);
        }
        for formula in ["=1+1", "-5+A1", "+SUM(A1)", "@A1", " =1", "\t=1", "-2-3", "-5\n=1"] {
            assert_eq!(as_text(formula), format!("'{formula}"));
        }
    }

    #[test]
    fn any_cells_are_read_back_as_they_were() {
        let mut rng = fastrand::Rng::with_seed(17);
        let chars = ['a', ',', '"', '\n', '\r', ' ', 'é', ';', '\\'];
        for _ in 0..200 {
            let width = rng.usize(1..4);
            let mut cell =
                || (0..rng.usize(..5)).map(|_| chars[rng.usize(..chars.len())]).collect();
            let rows: Vec<Vec<String>> =
                (0..4).map(|_| (0..width).map(|_| cell()).collect()).collect();
            let csv = written(Format::Csv, &rows);
            let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(&csv[..]);
            let read: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
            assert_eq!(read, rows);
            let json: serde_json::Value =
                serde_json::from_slice(&written(Format::Json, &rows)).unwrap();
            assert_eq!(
                json,
                serde_json::json!({ "columns": rows[0], "rows": rows[1..], "complete": true })
            );
        }
    }
}

//! Reads a CSV file of parameters, as spreadsheets and people save one.

use tabwright_core::{Error, Result, text};

/// The header is looked for in so many rows.
const MAX_ROWS_ABOVE_HEADER: usize = 20;
/// A last line of our own, which a quote that is never closed would swallow.
const END: &str = "\u{1}";

#[derive(Debug, PartialEq)]
pub struct Row {
    pub line: u64,
    /// One for each of the sheet's columns.
    pub cells: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Sheet {
    /// The parameters that have a column.
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// "First name", `first_name` and `FIRST-NAME` are one heading.
fn heading(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn rows_of(source: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
    let row = |record: csv::StringRecord| {
        let (at, line) = record.position().map_or((0, 0), |it| (it.byte() as usize, it.line()));
        // The position is of the empty lines before a record.
        let empty_lines = source.as_bytes()[at..].iter().take_while(|byte| **byte == b'\n').count();
        Row { line: line + empty_lines as u64, cells: record.iter().map(String::from).collect() }
    };
    let rows = builder.from_reader(source.as_bytes()).into_records().flatten().map(row);
    rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
}

/// Each of `needed` must have a column, and each of `optional` may.
pub fn read(source: &str, needed: &[String], optional: &[String]) -> Result<Sheet> {
    let source = format!("{}\n{END}", text::normalize_line_ends(source));
    let named_in = |row: &Row, names: &[String]| -> Vec<String> {
        let has = |name: &&String| row.cells.iter().any(|cell| heading(cell) == heading(name));
        names.iter().filter(has).cloned().collect()
    };
    let headers = [b'|', b'\t', b';', b','].into_iter().flat_map(|delimiter| {
        let top: Vec<Row> = rows_of(&source, delimiter).take(MAX_ROWS_ABOVE_HEADER).collect();
        top.into_iter().rev().map(move |row| (delimiter, row))
    });
    let fit = |row: &Row| (named_in(row, needed).len(), named_in(row, optional).len());
    let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
    // A title may be a parameter's name too, but it has fewer cells than the header.
    let best = headers.max_by_key(|(_, row)| (fit(row), filled(row) > 1));
    let (delimiter, header) = best.ok_or_else(|| Error::invalid("the file of rows is empty"))?;
    let columns = [named_in(&header, needed), named_in(&header, optional)].concat();
    let missing: Vec<&str> =
        needed.iter().filter(|it| !columns.contains(it)).map(String::as_str).collect();
    if !missing.is_empty() || columns.is_empty() {
        let wanted = if missing.is_empty() { "any parameter".into() } else { missing.join(", ") };
        return Err(Error::invalid(format!("the file of rows has no column for {wanted}")).hint(
            "Name each parameter in its header, or give one that all rows share in `params`.",
        ));
    }
    let place_of = |name: &String| {
        let mut places =
            (0..header.cells.len()).filter(|at| heading(&header.cells[*at]) == heading(name));
        match (places.next(), places.next()) {
            (Some(at), None) => Ok(at),
            _ => Err(Error::invalid(format!("line {} has two columns for {name}", header.line))
                .hint("Rename one.")),
        }
    };
    let places = columns.iter().map(place_of).collect::<Result<Vec<_>>>()?;
    let mut rows: Vec<Row> =
        rows_of(&source, delimiter).filter(|row| row.line > header.line).collect();
    if let Some(open) = rows.pop().filter(|last| last.cells != [END]) {
        return Err(Error::invalid(format!(
            "line {} opens a quote that is never closed",
            open.line
        ))
        .hint("Close it. A quote inside a quoted cell is written twice."));
    }
    rows.retain(|row| row.cells != header.cells);
    let in_columns = |row: Row| {
        if row.cells.iter().skip(header.cells.len()).any(|cell| !cell.is_empty()) {
            return Err(Error::invalid(format!(
                "line {} has more cells than the header",
                row.line
            ))
            .hint(format!("Put a cell that holds {:?} in double quotes.", char::from(delimiter))));
        }
        // It may be a note under the table, and must not be sent as a row.
        if let Some((name, _)) = needed.iter().zip(&places).find(|(_, at)| **at >= row.cells.len())
        {
            return Err(Error::invalid(format!("line {} has no cell for {name}", row.line))
                .hint("Remove the line, or give it all of its cells, even empty ones."));
        }
        let cells = places.iter().map(|at| row.cells.get(*at).cloned().unwrap_or_default());
        Ok(Row { line: row.line, cells: cells.collect() })
    };
    Ok(Sheet { columns, rows: rows.into_iter().map(in_columns).collect::<Result<_>>()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells(source: &str) -> Result<Vec<Vec<String>>> {
        let sheet = read(source, &["first_name".into(), "code".into()], &[])?;
        Ok(sheet.rows.into_iter().map(|row| row.cells).collect())
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        for source in [
            "first_name,code\n\"Lee, Ann\",007\nBo,8",
            "sep=;\r\nFirst Name;CODE\r\nLee, Ann;007\r\n;\r\nBo;8\r\n",
            "Code list, March\n\n\tcode\tNotes\tFirst name\t\n\t007\tx\tLee, Ann\n\t 8\t\tBo \t\n",
            "first_name;code\rLee, Ann;007\rfirst_name;code\rBo;8",
        ] {
            assert_eq!(cells(source).unwrap(), [["Lee, Ann", "007"], ["Bo", "8"]], "{source}");
        }
        let sheet = read("Code\n\nName;Code\nAnn;7", &["code".into()], &[]).unwrap();
        assert_eq!(sheet.rows, [Row { line: 4, cells: vec!["7".into()] }]);
    }

    #[test]
    fn an_ambiguous_file_is_refused_with_its_line() {
        for (source, why) in [
            ("first_name,code\n\nLee, Ann,007", "line 3 has more cells"),
            ("first_name,code\nAnn,\"007\nBo,8", "line 2 opens a quote"),
            ("first_name,code,Code\nAnn,7,8", "line 1 has two columns for code"),
            ("first_name,code\nAnn,7\nExported today", "line 3 has no cell for code"),
            ("first_name,kode\nAnn,7", "no column for code"),
            ("", "no column for first_name, code"),
        ] {
            assert!(cells(source).unwrap_err().message.contains(why), "{source}");
        }
    }

    #[test]
    fn any_cells_that_a_spreadsheet_writes_are_read_back() {
        let mut rng = fastrand::Rng::with_seed(18);
        let letters = ['a', '0', ',', ';', '"', '\n', '\t', 'é', '|'];
        for _ in 0..500 {
            let delimiter = b",;\t"[rng.usize(..3)];
            let mut cell = || {
                format!(
                    "<{}>",
                    (0..rng.usize(..5)).map(|_| letters[rng.usize(..9)]).collect::<String>()
                )
            };
            let rows: Vec<Vec<String>> = (0..3).map(|_| vec![cell(), cell()]).collect();
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            writer.write_record(["first_name", "code"]).unwrap();
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let source = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            assert_eq!(cells(&source).unwrap(), rows, "{source}");
        }
    }
}

//! Spreadsheets. Each sheet is a table with its row numbers and column letters, which formulas refer to.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    io::Cursor,
};

use calamine::{
    Data, ExcelDateTime, Range, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError,
};

use super::{
    package::{COMPOUND_FILE, Package},
    table,
};
use crate::{Unreadable, limits::MAX_TEXT_BYTES, outcome::ENCRYPTED};

/// The cells that hold something, by row and column.
type Cells = BTreeMap<usize, BTreeMap<usize, String>>;

pub fn parse(bytes: &[u8]) -> Result<String, Unreadable> {
    let mut book = open(bytes)?;
    let mut text = String::new();
    for sheet in book.sheets_metadata().to_vec() {
        let hidden = if sheet.visible == SheetVisible::Visible {
            ""
        } else {
            " (hidden)"
        };
        let _ = writeln!(text, "## Sheet: {}{hidden}\n", sheet.name);
        if sheet.typ == SheetType::ChartSheet {
            text += "[A chart.]\n\n";
            continue;
        }
        let mut cells = Cells::new();
        let values = book
            .worksheet_range(&sheet.name)
            .map_err(Unreadable::damaged)?;
        for (row, column, value) in placed(&values) {
            let value = show(value);
            if !value.trim().is_empty() {
                cells.entry(row).or_default().insert(column, value);
            }
        }
        drop(values);
        let formulas = book.worksheet_formula(&sheet.name).unwrap_or_default();
        for (row, column, formula) in placed(&formulas) {
            let formula = formula.trim_start_matches("of:").trim_start_matches('=');
            let cell = cells.entry(row).or_default().entry(column).or_default();
            // A library that writes a formula does not work out its value.
            *cell = match cell.as_str() {
                "" => format!("={formula}"),
                value => format!("{value} (={formula})"),
            };
        }
        write_sheet(&mut text, &cells);
        if text.len() > MAX_TEXT_BYTES {
            break;
        }
    }
    Ok(text)
}

fn open(bytes: &[u8]) -> Result<Sheets<Cursor<&[u8]>>, Unreadable> {
    if bytes.starts_with(COMPOUND_FILE) {
        return match Xls::new(Cursor::new(bytes)) {
            Ok(book) => Ok(Sheets::Xls(book)),
            Err(XlsError::Password) => Err(ENCRYPTED.into()),
            Err(error) => Err(Unreadable::damaged(error)),
        };
    }
    Package::open(bytes)?;
    calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| Unreadable::damaged("it holds no valid workbook"))
}

fn placed<T: calamine::CellType>(range: &Range<T>) -> impl Iterator<Item = (usize, usize, &T)> {
    let (top, left) = range.start().unwrap_or_default();
    range
        .used_cells()
        .map(move |(row, column, cell)| (row + top as usize, column + left as usize, cell))
}

fn write_sheet(text: &mut String, cells: &Cells) {
    if cells.is_empty() {
        return *text += "[It is empty.]\n\n";
    }
    let columns: BTreeSet<usize> = cells.values().flat_map(|row| row.keys().copied()).collect();
    table::write_row(
        text,
        ["Row".to_owned()]
            .into_iter()
            .chain(columns.iter().map(|&column| letters(column))),
    );
    table::write_rule(text, columns.len() + 1);
    for (row, cells) in cells {
        let values = columns
            .iter()
            .map(|column| cells.get(column).map_or("", |cell| cell));
        table::write_row(
            text,
            [(row + 1).to_string().as_str()].into_iter().chain(values),
        );
        if text.len() > MAX_TEXT_BYTES {
            break;
        }
    }
    text.push('\n');
}

fn letters(column: usize) -> String {
    let before = (column / 26)
        .checked_sub(1)
        .map(letters)
        .unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

fn show(value: &Data) -> String {
    match value {
        // Excel keeps 15 digits, so that 0.1 + 0.2 shows as 0.3.
        Data::Float(number) => format!("{number:.14e}")
            .parse()
            .unwrap_or(*number)
            .to_string(),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::DateTime(moment) => show_time(moment),
        other => other.to_string(),
    }
}

fn show_time(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        return format!(
            "{sign}{:02}:{:02}:{:02}",
            seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60
        );
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

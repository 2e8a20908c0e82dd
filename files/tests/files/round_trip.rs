//! Any table that Weir writes reads back the same.

use fastrand::Rng;
use weir_sql::double;

use super::*;

const ENDINGS: [&str; 8] = ["csv", "tsv", "jsonl", "json", "parquet", "csv.gz", "tsv.zst", "jsonl.gz"];

/// What a reader might take for something else.
const PIECES: [&str; 32] = [
    "",
    " ",
    "\t",
    ",",
    ";",
    "|",
    "\"",
    "\"\"",
    "'",
    "\n",
    "\r",
    "\r\n",
    "\\",
    "\0",
    "\u{feff}",
    "\u{a0}",
    "\u{2028}",
    "é",
    "😀",
    "NULL",
    "NA",
    "\\N",
    "1",
    "1,234",
    "0.5",
    "[",
    "{",
    ".",
    "a",
    "A",
    "b",
    "longer than a word",
];

fn random_text(random: &mut Rng) -> String {
    (0..random.usize(..4)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn random_type(random: &mut Rng, bits: u32) -> Type {
    let precision = random.u8(1..=18);
    match random.usize(..16) {
        0 => Type::Boolean,
        1 => [Type::TinyInt, Type::SmallInt, Type::Int, Type::BigInt][random.usize(..4)],
        2 | 3 => Type::Decimal { precision, scale: random.u8(..=precision) },
        // Three decimals look like thousands.
        4 | 5 => Type::Decimal { precision: 6, scale: 3 },
        6 => Type::Date,
        7 => Type::Timestamp { precision: random.u8(..=9) },
        8 => Type::Time { precision: random.u8(..=4) },
        9 | 10 if bits == 64 => Type::Double,
        11 if bits == 64 => Type::Decimal { precision: precision + 20, scale: random.u8(..=precision + 20) },
        _ => TEXT,
    }
}

fn random_columns(random: &mut Rng, bits: u32) -> Vec<Column> {
    let mut columns: Vec<Column> = vec![];
    for _ in 0..random.usize(1..6) {
        let name =
            if random.bool() { random_text(random) } else { ["a", "A", "b", "a.b"][random.usize(..4)].to_owned() };
        if !name.is_empty() && columns.iter().all(|column| column.name != name) {
            let length = (random.usize(..5) == 0).then(|| random.usize(1..4));
            columns.extend(Column::run(&name, random_type(random, bits), length));
        }
    }
    if columns.is_empty() { random_columns(random, bits) } else { columns }
}

fn random_word(random: &mut Rng, ty: Type, columns: &[Column], texts: &Texts, bits: u32) -> i64 {
    /// About 200,000 years.
    const DAYS: i64 = 73_000_000;
    let limit = match ty {
        Type::Text { .. } => {
            let name = &columns[random.usize(..columns.len())].name;
            return texts.dictionary().encode(&if random.usize(..4) == 0 { name.clone() } else { random_text(random) });
        }
        Type::Double => {
            let value =
                if random.bool() { f64::from_bits(random.u64(..)) } else { f64::from(random.i32(..) >> 12) / 1000.0 };
            return double::word(value).unwrap_or(1);
        }
        Type::Date => DAYS,
        // Parquet stores some precisions in a finer unit.
        Type::Timestamp { precision: 7 | 8 } => i64::MAX / 100,
        Type::Timestamp { precision } => (DAYS * 86_400).saturating_mul(10i64.pow(precision.into())),
        _ => i64::MAX,
    };
    let range = ty.range(bits);
    let (least, most) = (*range.start().max(&(-limit - i64::from(limit == i64::MAX))), *range.end().min(&limit));
    match random.usize(..8) {
        0 => least,
        1 => most,
        2..5 => random.i64(least..=most),
        _ => random.i64(least..=most) >> random.u32(..64),
    }
}

/// Whether a row of several columns has the header's names, in any order or letter case.
fn spells_header(row: &[Word], columns: &[Column], texts: &Texts) -> bool {
    let plain = |text: &str| text.trim().to_lowercase();
    let cells =
        Vec::from_iter(weir_files::cells(columns, row, texts).into_iter().map(|cell| plain(&cell.unwrap_or_default())));
    cells.len() > 1 && columns.iter().all(|column| cells.contains(&plain(&column.name)))
}

fn check(seed: u64, most_rows: usize, endings: &[&str]) {
    let random = &mut Rng::with_seed(seed);
    let bits = if random.usize(..4) == 0 { 32 } else { 64 };
    let (fixture, columns) = (Fixture::new(bits), random_columns(random, bits));
    let stream = Stream { columns: columns.clone(), used: (0..columns.len()).collect(), ..stream(&[], &[]) };
    let (texts, count, null_share) = (&fixture.texts, random.usize(most_rows * 2 / 3..=most_rows), random.f32());
    let mut value = |&Column { ty, .. }: &Column| match ty.largest() {
        _ if random.f32() <= null_share * null_share => vec![None; ty.words()],
        Some(largest) if ty.is_wide() => {
            let value =
                [largest, -largest, random.i128(-largest..=largest) >> random.u32(..128)][random.usize(..8).min(2)];
            vec![Some((value >> 64) as i64), Some(value as i64)]
        }
        _ => vec![Some(random_word(random, ty, &columns, texts, bits))],
    };
    let values = columns.iter().filter(|column| column.word % column.ty.words() == 0);
    let table: Vec<Row> = (0..count).map(|_| (0, values.clone().flat_map(&mut value).collect())).collect();
    let empty = texts.dictionary().encode("");
    for ending in endings {
        let (name, mut rows) = (format!("a.{ending}"), table.clone());
        let is_delimited = ending.contains("sv");
        rows.retain(|(_, row)| !is_delimited || !spells_header(row, &columns, texts));
        fixture.write(&stream, &name, &rows).unwrap();
        for (word, column) in rows.iter_mut().flat_map(|(_, row)| row.iter_mut().zip(&columns)) {
            word.take_if(|word| is_delimited && column.ty.is_text() && column.length.is_none() && *word == empty);
        }
        let read = fixture.read(&stream, &name).unwrap_or_else(|error| panic!("seed {seed}, {columns:?}: {error}"));
        let difference = (0..rows.len().max(read.len())).map(|at| (rows.get(at), read.get(at))).find(|(a, b)| a != b);
        assert_eq!(difference, None, "seed {seed}, {name}, {columns:?}");
    }
}

#[test]
fn small_tables() {
    (0..200).for_each(|seed| check(seed, seed as usize % 30, &ENDINGS));
}

#[test]
#[ignore = "slow"]
fn many_more_tables() {
    (200..3000).for_each(|seed| check(seed, seed as usize % 30, &ENDINGS[..3]));
}

#[test]
fn a_table_larger_than_any_buffer_or_row_group() {
    check(1, 100_000, &["csv.gz", "jsonl.zst", "parquet"]);
}

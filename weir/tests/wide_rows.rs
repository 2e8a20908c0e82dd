//! Rows of more columns than the link has words, as the host lays them out, sends them and reads them back.

use weir::run::Decoder;
use weir::transport::{Beat, Beats};
use weir::{Engine, Query, Session, Workload};
use weir_bitstreams::{BeatKind, Link};
use weir_query_mapper::Mapping;

fn stream(columns: usize, watermark: &str) -> String {
    let columns: Vec<String> = (0..columns).map(|column| format!("c{column} INT")).collect();
    format!("CREATE STREAM s ({}{watermark});", columns.join(", "))
}

const TIMED: &str = ", WATERMARK FOR c0 AS c0";

/// With every column on the link.
fn map(sql: &str, engine: &Engine) -> anyhow::Result<(Workload, Mapping)> {
    let mut workload = Workload::compile(&Query::new(sql), &[], engine)?;
    workload.carry_all_columns();
    workload.map(engine).map(|mapping| (workload, mapping))
}

#[test]
fn earlier_beats_are_ticks_with_the_time_and_the_last_has_what_the_query_reads() {
    let (engine, sql) = (Engine::STANDARD, stream(40, TIMED) + "SELECT c20 FROM s WHERE c3 + c37 > 150");
    let layout = map(&sql, &engine).unwrap().1.input_layouts().remove(0).unwrap();
    let (link, row) = (Link::new(&engine), (0..40).map(|column| Some(100 + column)).collect::<Vec<_>>());
    let (mut beats, mut seen) = (Beats::default(), Vec::new());
    beats.push_row(link, &layout, &row).unwrap();
    assert_eq!(beats.iter().len(), 3);
    for (beat, kind) in beats.iter().zip([BeatKind::Tick, BeatKind::Tick, BeatKind::Row]) {
        assert_eq!((beat.tdata[0], beat.tuser >> link.flags_end()), (100, kind as u64));
        assert_eq!([103, 120, 137].map(|word| beat.tdata.contains(&word)), [kind == BeatKind::Row; 3]);
        seen.extend(beat.tdata[1..].iter().filter(|&&word| word != 0).copied());
    }
    seen.sort_unstable();
    assert_eq!(seen, (101..140).collect::<Vec<_>>());
    assert_eq!(layout.words.len(), 10, "the earlier beats are full");
}

#[test]
fn a_row_of_too_many_beats_is_refused_with_an_engine_that_takes_it() {
    let sql = |columns| stream(columns, "") + "SELECT c1 FROM s";
    assert!(map(&sql(416), &Engine::STANDARD).is_ok());
    let error = map(&sql(417), &Engine::STANDARD).map(drop).unwrap_err().to_string();
    assert!(error.contains("27 beats for an input row, and 26") && error.contains("`link_words` to 17"), "{error}");
    assert!(map(&sql(417), &"row_words = 17\nlink_words = 17".parse().unwrap()).is_ok());
    let error = map(&sql(9), &Engine::SMALL).map(drop).unwrap_err().to_string();
    assert!(error.contains("9 words in an input beat"), "{error}");
}

fn narrow_engine() -> Engine {
    "base = 'small'\nsequencers = 1\nlink_words = 4".parse().unwrap()
}

#[test]
fn statistics_and_errors_count_rows_and_not_beats() {
    let query = Query::new(&(stream(12, TIMED) + "SELECT c0, c11 FROM s WHERE c5 > 0"));
    let mut session = Session::simulate(&query, &narrow_engine()).unwrap();
    let mut push = |time: usize| {
        let cells: Vec<String> = (0..12).map(|column| (time + column).to_string()).collect();
        session.push("s", cells.iter().map(String::as_str))
    };
    [5, 6, 7, 2].into_iter().for_each(|time| push(time).unwrap());
    let error = format!("{:#}", session.flush().unwrap_err());
    assert!(error.contains("row 4") && error.contains("late"), "{error}");
    let lasts: Vec<_> = session.take().into_iter().map(|row| row.cells[1].clone().unwrap()).collect();
    assert_eq!((lasts, session.statistics().rows_in), (["16", "17", "18"].map(str::to_owned).to_vec(), 4));
}

#[test]
fn a_result_is_gathered_from_its_beats_and_one_that_breaks_off_is_no_row() {
    let engine = narrow_engine();
    let (workload, mapping) = map(&(stream(3, "") + "SELECT c0, c1, c2, c0 AS d, c1 AS e FROM s"), &engine).unwrap();
    let (link, layout) = (Link::new(&engine), mapping.output_layouts().remove(0));
    let mut beats = vec![Beat::new(link); layout.beats];
    (1..).zip(&layout.words).for_each(|(value, word)| beats[word / link.words].tdata[word % link.words] = value);
    let mut end = Beat { tuser: 1 << link.flags_end(), tlast: true, ..Beat::new(link) };
    end.tdata[0] = weir_bitstreams::Cause::End as u64;

    let (mut decoder, mut rows) = (Decoder::new(&mapping), Vec::new());
    for beat in beats.iter().chain([&beats[0], &end]) {
        decoder.take(beat, &mut |_, row| rows.push(row.to_vec()));
    }
    assert_eq!(rows, [[1, 2, 3, 4, 5].map(Some)]);
    let error = decoder.has_ended(&workload, &mapping).unwrap_err().to_string();
    assert!(error.contains("breaks off after 1 of its beats"), "{error}");
}

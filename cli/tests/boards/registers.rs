//! The driver against the simulated AXI4-Lite port, and against mapped memory.

use strum::{EnumMessage, VariantArray};
use weir::deploy::Deployment;
use weir::run::Run;
use weir::transport::Device;
use weir::{Change, Engine, Query, Session, Workload};
use weir_bitstreams::register::{IDENTITY, Register, Status};
use weir_boards::Wrapper;
use weir_boards::bus::Bus;

use crate::lite::Lite;
use crate::{Folder, beside};

#[test]
fn rows_and_a_live_change_go_through_the_mailbox_at_either_word_size() {
    let folder = Folder::new(0);
    for bits in [32, 64] {
        let mut engine = folder.engine("plain.toml");
        engine.set("word_bits", bits).unwrap();
        let workload = folder.workload("limit.sql", &engine);
        let bus = Lite::boxed(Wrapper::Dma.design(&engine).unwrap());
        let mut device = Device::new("board", bus, &engine).unwrap();
        let mut hardware = Run::load(&workload, workload.map(&engine).unwrap(), &mut device).unwrap();
        let rows: Vec<_> = (0..800).map(|t| [Some(t), Some(t % 100 - 90)]).collect();
        let mut results = vec![];
        let mut sink = |_, row: &[Option<i64>]| results.push(row.to_vec());
        hardware.push(&Vec::from_iter(rows[..700].iter().map(|row| (0, &row[..]))), &mut sink).unwrap();
        hardware.change(Change::Set { parameter: 0, value: Some(0) }, &mut sink).unwrap();
        hardware.push(&Vec::from_iter(rows[700..].iter().map(|row| (0, &row[..]))), &mut sink).unwrap();
        hardware.flush(&mut sink).unwrap();
        hardware.finish(&mut |_, _| panic!("the flush must have brought every result")).unwrap();
        let expected = rows.iter().filter(|[t, n]| *n > Some(if *t < Some(700) { -80 } else { 0 }));
        assert_eq!(results, expected.map(|row| row.to_vec()).collect::<Vec<_>>());
        assert!(hardware.statistics().hardware.unwrap().cycles > 800);
    }
}

#[test]
#[ignore = "slow"]
fn a_flush_waits_for_a_device_that_is_long_silent() {
    let sizes = "joins = 1\ncompare_lanes = 2\njoin_window = 1024";
    let engine: Engine = format!("base = 'small'\nlanes = 2\npatterns = 0\nsorters = 0\n{sizes}").parse().unwrap();
    let join = "SELECT a.n FROM s a [ROWS 500] JOIN s b [ROWS 500] ON a.n + b.n * a.n > 5";
    let device = Device::new("board", Lite::boxed(Wrapper::Dma.design(&engine).unwrap()), &engine).unwrap();
    let mut session = Session::load(&Query::new(&format!("CREATE STREAM s (n INT); {join}")), &engine, device).unwrap();
    ["0"; 150].iter().chain(&["3"]).for_each(|n| session.push("s", [*n]).unwrap());
    session.flush().unwrap();
    assert_eq!(session.take().pop().unwrap().cells, [Some("3".to_owned())]);
}

#[test]
fn a_deployment_changes_a_running_engine_and_keeps_its_state() {
    let folder = Folder::new(0);
    let engine = folder.engine("tiny.toml");
    let board = Lite::boxed(weir_hdl::design(&engine).unwrap());
    let mut device = Device::new("board", board.clone(), &engine).unwrap();
    let deployment = |added: &[&str], rate: &str| {
        let open = |name: &str| Query::open(folder.path(name)).unwrap();
        let added: Vec<_> = added.iter().map(|name| (open(name), 0)).collect();
        let mut workload = Workload::compile(&open("total.sql"), &added, &engine).unwrap();
        workload.carry_all_columns();
        workload.set("rate", rate, 0).unwrap();
        Deployment::new(&workload, &engine, 0).unwrap()
    };
    deployment(&[], "NULL").load(&mut device).unwrap();
    deployment(&[], "10").change(&mut device).unwrap();
    assert_eq!(board.stream(&[1, 7, 5]), [(0, vec![1, 15])]);
    deployment(&["watch.sql"], "0").change(&mut device).unwrap();
    assert_eq!(board.stream(&[2, 7, 5]), [(0, vec![2, 20]), (1, vec![7, 0])]);
    deployment(&["watch.sql"], "100").change(&mut device).unwrap();
    assert_eq!(board.stream(&[3, 7, 5]), [(0, vec![3, 125]), (1, vec![107, 0])]);
}

#[test]
fn a_deployment_keeps_the_columns_that_an_added_query_reads() {
    let tiny = Folder::new(0).get("tiny.toml");
    let engine: Engine = tiny.replace("row_words = 7", "row_words = 6").parse().unwrap();
    // Alone, it would put a result in the word of a column.
    let first = Query::new(
        "CREATE STREAM s (t INT, k INT, n INT, WATERMARK FOR t AS t);
         SELECT (t + 1) + (k + 2) AS a, (n + 3) - (k + 4) AS b FROM s",
    );
    let added = Query::new("INSERT INTO w SELECT t, k, n FROM s WHERE t + k + n > 0");
    let workload = Workload::compile(&first, &[(added, 0)], &engine).unwrap();
    let board = Lite::boxed(weir_hdl::design(&engine).unwrap());
    let mut device = Device::new("board", board.clone(), &engine).unwrap();
    Deployment::new(&workload, &engine, 0).unwrap().load(&mut device).unwrap();
    let mut results = board.stream(&[1, 7, 20]);
    results.sort();
    assert_eq!(results, [(0, vec![11, 12]), (1, vec![1, 7])]);
}

#[test]
fn a_cut_off_or_damaged_load_leaves_the_engine_idle() {
    let folder = Folder::new(0);
    let engine = folder.engine("plain.toml");
    let workload = folder.workload("filter.sql", &engine);
    let mapping = workload.map(&engine).unwrap();
    let words = mapping.image().load(&engine);
    let mut device = Device::new("board", Lite::boxed(weir_hdl::design(&engine).unwrap()), &engine).unwrap();
    let mut damaged = words.clone();
    damaged[2] ^= 1;
    for bad in [&damaged[..], &words[..words.len() - 1]] {
        device.load(&words).unwrap();
        assert!(format!("{:#}", device.load(bad).unwrap_err()).contains("the engine is idle"));
    }
    let refusal = Run::load(&workload, mapping, &mut device).err().unwrap();
    assert!(format!("{refusal:#}").contains("no mailbox"));
}

#[test]
fn a_mapped_device_of_another_engine_is_not_written() {
    let folder = Folder::new(0);
    let mut page = [IDENTITY, 0x1234].map(u32::to_le_bytes).concat();
    page.resize(4096, 0);
    std::fs::write(folder.path("uio0"), &page).unwrap();
    folder.refuses("weir load filter.sql --device uio0", &["uio0", "not 00000001234"]);
    assert_eq!(std::fs::read(folder.path("uio0")).unwrap(), page);
}

#[test]
fn the_manual_has_every_register_and_status_bit() {
    let manual = std::fs::read_to_string(beside("../../../docs/ports.md")).unwrap();
    let row =
        |place: String, name: &str, meaning: Option<&str>| format!("| {place} | `{name}` | {} |", meaning.unwrap());
    let registers =
        Register::VARIANTS.iter().map(|r| row(format!("{:#04x}", r.address()), r.into(), r.get_documentation()));
    let bits = Status::VARIANTS.iter().map(|bit| row((*bit as u32).to_string(), bit.into(), bit.get_documentation()));
    registers.chain(bits).for_each(|row| assert!(manual.contains(&row), "{row}"));
    for (name, engine) in weir_bitstreams::PRESETS {
        let link = weir_bitstreams::Link::new(&engine);
        let widths =
            [link.tdata_bits(), link.input_tuser_bits(), link.tid_bits, link.output_tuser_bits(), link.tdest_bits];
        let row = format!("| `{name}` | {} |", widths.map(|bits| bits.to_string()).join(" | "));
        assert!(manual.contains(&row), "{row}");
    }
}

#[test]
fn a_load_gives_the_rows_back_that_a_killed_host_has_kept() {
    let folder = Folder::new(0);
    let engine = folder.engine("plain.toml");
    let (workload, mut board) =
        (folder.workload("filter.sql", &engine), Lite::boxed(Wrapper::Dma.design(&engine).unwrap()));
    let mut killed = Device::new("board", board.clone(), &engine).unwrap();
    Run::load(&workload, workload.map(&engine).unwrap(), &mut killed).unwrap();
    std::mem::forget(killed);
    assert_ne!(board.read(Register::MailboxLevels, 1).unwrap(), [0]);
    let mut device = Device::new("board", board.clone(), &engine).unwrap();
    Deployment::new(&workload, &engine, 0).unwrap().load(&mut device).unwrap();
    assert_eq!(board.read(Register::MailboxLevels, 1).unwrap(), [0]);
}

//! `weir run --vcd`.

use super::*;

fn times(vcd: &str) -> Vec<u64> {
    vcd.lines().filter_map(|line| line.strip_prefix('#')?.parse().ok()).collect()
}

#[test]
fn a_waveform_has_the_cycles_and_modules_that_are_asked_for_and_is_compressed_by_its_ending() {
    let rows: String = (0..3000).map(|t| format!("{t},a,{t}\n")).collect();
    let folder = Folder::new("SELECT n + 1 AS m FROM s WHERE n > 2990;", &format!("t,name,n\n{rows}"));
    let run = |flags: &str| folder.tiny(&format!("run q.sql --input s=s.csv {flags}"));
    let expected = ended(run(""), 0, &[]);
    assert_eq!(ended(run("--vcd part.vcd --vcd-cycles 2000..2010 --vcd-modules output_port"), 0, &[]), expected);
    let vcd = folder.get("part.vcd");
    assert_eq!(times(&vcd), Vec::from_iter((20_000..20_100).step_by(5)));
    let (shown, hidden) = (["s_axis_tvalid", "refusal_pending"], "mark_pending");
    assert!(shown.iter().all(|name| vcd.contains(name)) && !vcd.contains(hidden));

    ended(run("--vcd - --output result=o.csv"), 2, &["name of a file"]);
    ended(run("--vcd part.vcd.gz --vcd-cycles 2000..2010 --vcd-modules output_port"), 0, &[]);
    let unpacked = Command::new("gzip").arg("-dc").arg(folder.0.path().join("part.vcd.gz")).output().unwrap();
    assert_eq!(ended(unpacked, 0, &[]), vcd);
    ended(run("--vcd x.vcd --vcd-modules output_port.nothing"), 2, &["no module output_port.nothing", "encoder"]);
    ended(run("--vcd x.vcd --vcd-cycles 9..3"), 2, &["FROM..TO"]);
}

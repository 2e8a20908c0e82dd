use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn every_type() -> Stream {
    let nanos = Type::Timestamp { precision: 9 };
    let seconds = Type::Timestamp { precision: 0 };
    let columns = [("b", Type::Boolean), ("i", Type::SmallInt), ("n", Type::BigInt), ("m", MONEY), ("d", Type::Date)];
    stream(&[&columns[..], &[("s", seconds), ("ns", nanos), ("a \"text\", too", TEXT)]].concat(), &[])
}

#[test]
fn values_have_their_documented_spelling() {
    let fixture = Fixture::new(64);
    let text = fixture.texts.dictionary().encode("é,\"\n");
    let rows = [(0, [1, -7, i64::MIN, -5, -1, 86_399, -1, text].map(Some).to_vec()), (0, vec![None; 8])];
    fixture.write(&every_type(), "a.csv", &rows).unwrap();
    fixture.write(&every_type(), "a.jsonl", &rows[..1]).unwrap();
    assert_eq!(
        fixture.get("a.csv"),
        "b,i,n,m,d,s,ns,\"a \"\"text\"\", too\"\ntrue,-7,-9223372036854775808,-0.05,1969-12-31,1970-01-01 23:59:59,\
         1969-12-31 23:59:59.999999999,\"é,\"\"\n\"\n\"\",,,,,,,\n"
    );
    assert_eq!(
        fixture.get("a.jsonl"),
        "{\"b\":true,\"i\":-7,\"n\":-9223372036854775808,\"m\":-0.05,\"d\":\"1969-12-31\",\"s\":\"1970-01-01 23:59:59\",\
         \"ns\":\"1969-12-31 23:59:59.999999999\",\"a \\\"text\\\", too\":\"é,\\\"\\n\"}\n"
    );
}

#[test]
fn a_run_that_is_given_up_or_fails_leaves_only_the_older_file() {
    let (fixture, dates) = (Fixture::new(64), stream(&[("d", Type::Date)], &[]));
    fixture.put("old.csv", "older");
    for name in ["old.csv", "new.csv.gz", "new.parquet"] {
        let mut results = fixture.results(&dates, name).unwrap();
        (0..100_000).for_each(|day| results.push(0, &[Some(day)]));
        drop(results);
        let refusal = fixture.write(&dates, name, &[(0, vec![Some(i64::MAX)])]).unwrap_err();
        assert_names(&refusal.to_string(), &[name, "column d"]);
    }
    assert_eq!((fixture.names(), fixture.get("old.csv")), (vec!["old.csv".to_owned()], "older".to_owned()));
}

#[test]
fn links_are_followed_and_permissions_kept() {
    let (fixture, stream) = (Fixture::new(64), integers());
    fixture.put("real.csv", "older");
    std::fs::set_permissions(fixture.path("real.csv"), Permissions::from_mode(0o660)).unwrap();
    for (link, target) in [("link.csv", "real.csv"), ("dangling.csv", "new.csv")] {
        symlink(target, fixture.path(link)).unwrap();
        fixture.write(&stream, link, &[(0, vec![None])]).unwrap();
        assert!(fixture.path(link).is_symlink());
        assert_eq!(fixture.get(target), "x\n\"\"\n");
    }
    assert_eq!(fixture.path("real.csv").metadata().unwrap().permissions().mode() & 0o777, 0o660);
}

#[test]
fn places_that_cannot_be_written_are_named() {
    let (fixture, stream) = (Fixture::new(64), integers());
    for name in ["/dev/full", "absent/a.csv", ".", "absent/"] {
        assert_names(&fixture.write(&stream, name, &[]).unwrap_err().to_string(), &["cannot write", name]);
    }
    assert!(fixture.names().is_empty());
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let fixture = Fixture::new(64);
    for name in ["a.xlsx", "a.XLS", "a.avro", "a.xml.gz", "a.tar.gz", "a.csv.xz", "a.zip", "a.gz.gz", "a.parquet.gz"] {
        assert_names(&fixture.write(&integers(), name, &[]).unwrap_err().to_string(), &["cannot write", name]);
    }
    assert!(fixture.names().is_empty());
    for name in ["a", "a.txt", "a.2024-03-15", "a.dat"] {
        fixture.write(&integers(), name, &count_to(1)).unwrap();
        assert_eq!(fixture.get(name), "x\n0\n");
    }
}

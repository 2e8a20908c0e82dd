//! The functions of text, which the host computes.

use super::*;

#[test]
fn text_functions_act_on_the_way_in_and_on_the_way_out() {
    let folder = Folder::new(
        "SELECT SPLIT_INDEX(name, ' ', 1) || '!' AS second, SPLIT_PART(name, ' ', 9) = '' AS lacks,
                REGEXP_EXTRACT(name, '(l+)(.*)', 2) AS rest, LENGTH(name) + MAX(n) OVER (ROWS 1 PRECEDING) AS sum,
                DATE_FORMAT(TIMESTAMP '2026-01-05 13:04:05' + n * INTERVAL '1' DAY, 'yyyy-MM-dd HH''h''mm') AS day
         FROM s WHERE name NOT LIKE '%th_rd%'",
        ROWS,
    );
    let rows = "second,lacks,rest,sum,day\nof!,true,\"\",22,2026-01-15 13h04\n,true,,21,2026-01-25 13h04\n\
                last!,true,ast one,52,2026-02-14 13h04\n";
    for backend in ["reference", "sim"] {
        let output = folder.weir(&format!("run q.sql --input s=s.csv --backend {backend}")).output().unwrap();
        assert_eq!(ended(output, 0, &[]), rows);
    }
}

#[test]
fn a_value_is_cast_to_the_text_that_would_be_written() {
    let values = [
        "n - 20",
        "(n - 20) * 0.005",
        "n / 3.0",
        "DATE '2026-01-05' + n * INTERVAL '1' DAY",
        "CAST(DATE '2026-01-05' + n * INTERVAL '1' DAY AS TIMESTAMP(3))",
        "NULLIF(n, 20)",
    ];
    let [plain, cast] = [("", ""), ("CAST(", " AS VARCHAR)")].map(|(open, close)| {
        let items: Vec<_> =
            values.iter().zip('a'..).map(|(value, name)| format!("{open}{value}{close} AS {name}")).collect();
        ended(Folder::new(&format!("SELECT {} FROM s", items.join(", ")), ROWS).run(""), 0, &[])
    });
    assert!(cast.contains("-10,-0.050,3.333333,2026-01-15"), "{cast}");
    assert_eq!(cast, plain);
}

//! How lean plans are.

use weir_sql::{JoinWindow, Operator, Plan, Program};

use crate::plan;

/// Each node's operator and width.
fn shape(plan: &Plan) -> String {
    let name = |operator: &Operator| format!("{operator:?}").split('(').next().unwrap().to_owned();
    plan.nodes
        .iter()
        .map(|node| format!("{}{}", name(&node.operator), node.columns.len()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn an_expression_has_no_operation_that_cannot_matter() {
    for (value, expected) in [
        ("d > 100", 1),
        ("a < 2.5", 1),
        ("t < d", 2),
        ("NOT a IN (1)", 1),
        ("d + (1 + 2)", 1),
        ("0.5 * a + d", 2),
        ("CAST(t AS BIGINT) + CAST(d AS DECIMAL(9,2))", 2),
        ("TRY(t + 1)", 1),
        ("COALESCE(COALESCE(a, 0), t)", 1),
    ] {
        let plan = plan(&format!("SELECT {value} FROM s"));
        let Operator::Project(values) = &plan.nodes[1].operator else { panic!("{value}") };
        let operations = Program::new(values).steps.iter().filter(|(op, _)| op.operands().count() > 0).count();
        assert_eq!(operations, expected, "{value}");
    }
}

#[test]
fn only_used_columns_cross_the_link() {
    let plan = plan("SELECT n FROM (SELECT *, a + 1 AS n, SUM(d) OVER (PARTITION BY k ORDER BY t) FROM s)");
    assert_eq!(shape(&plan), "Scan2 Project1");
    assert_eq!(plan.streams[0].used, [0, 2]);
    assert_eq!(plan.streams.iter().map(|stream| stream.read).collect::<Vec<_>>(), [true, false, false, false]);
}

#[test]
fn a_column_ends_where_its_last_use_does() {
    assert_eq!(shape(&plan("SELECT LAG(a) OVER () FROM s WHERE k = 'A'")), "Scan3 Filter3 Project1 Over2 Project1");
}

#[test]
fn equal_nodes_are_one() {
    let plan = plan("INSERT INTO p SELECT a FROM s WHERE d > 1; INSERT INTO q SELECT k FROM s WHERE d > 1");
    assert_eq!(shape(&plan), "Scan4 Filter4 Project1 Project1");
}

#[test]
fn a_filter_moves_below_a_join_only_if_nothing_changes() {
    let filters = |from: &str, condition: &str| {
        let shape = shape(&plan(&format!("CREATE PARAMETER p INT DEFAULT 1; SELECT 1 FROM {from} WHERE {condition}")));
        let (before, after) = shape.split_at(shape.find("Join").or(shape.find("AsOf")).unwrap());
        (before.matches("Filter").count(), after.matches("Filter").count())
    };
    let interval = "s JOIN r ON r.t BETWEEN s.t AND s.t + 1";
    assert_eq!(filters(interval, "a > 1 AND b > 1"), (2, 0));
    assert_eq!(filters(interval, "a > 1 AND a / b > 1"), (0, 1));
    assert_eq!(filters(interval, "a > p"), (0, 1));
    assert_eq!(filters("s ASOF JOIN r ON s.t >= r.t", "a > 1 AND b > 1"), (1, 1));
    assert_eq!(filters("s [ROWS 2] JOIN r [ROWS 2] ON a = b", "a > 1"), (0, 1));
}

#[test]
fn a_join_takes_its_bounds_and_keys_out_of_its_condition() {
    let plan =
        plan("SELECT 1 FROM s JOIN r ON r.k = s.k AND r.t > s.t - 3 AND s.t + 9 >= r.t AND r.t - s.t < 5 AND a < b");
    let join =
        plan.nodes.iter().find_map(|node| if let Operator::Join(join) = &node.operator { Some(join) } else { None });
    let join = join.unwrap();
    assert_eq!(
        (&join.window, join.keys[0].len(), join.conditions.len()),
        (&JoinWindow::Interval { low: -2, high: 4 }, 1, 1)
    );
}

#[test]
fn order_by_gives_a_stream_its_time_column() {
    assert_eq!(plan("SELECT v FROM x").streams[2].time, None);
    assert_eq!(plan("SELECT LAG(v) OVER (ORDER BY u) FROM (SELECT v, ts AS u FROM x)").streams[2].time, Some(0));
}

#[test]
fn columns_keep_their_spelling() {
    let plan = plan("SELECT A, s.K, d AS \"a Price\", a +\n  1 FROM s");
    let names: Vec<&str> = plan.outputs[0].columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(names, ["A", "K", "a Price", "a + 1"]);
}

//! Each operator's rows, stalls and peak state, for `--stats` and `fit`.

use serde::Serialize;
use weir_cli::Workload;
use weir_cli::backend::{Monitor, OperatorFigures};

use super::explain::{aligned, describe};

#[derive(Serialize)]
pub struct Operator {
    /// 0 for the first query, and then those that were added.
    query: usize,
    /// Its number in `weir explain`.
    number: usize,
    operator: String,
    #[serde(flatten)]
    figures: OperatorFigures,
}

pub fn operators(workload: &Workload, monitor: &Monitor) -> Vec<Operator> {
    let operator = |((query, node), figures): ((usize, usize), _)| {
        let plan = &workload.plans[query];
        Operator { query, number: node + 1, operator: describe(plan, &plan.nodes[node]), figures }
    };
    monitor.figures().into_iter().map(operator).collect()
}

pub fn table(operators: &[Operator]) -> String {
    let row = |Operator { number, operator, figures, .. }: &Operator| {
        let peaks: Vec<_> =
            figures.peak_state.iter().map(|(parameter, peak)| format!("{peak} `{parameter}`")).collect();
        let [rows, stalls] = [figures.rows, figures.stall_cycles].map(|count| count.to_string());
        vec![format!("#{number} {operator}"), rows, stalls, peaks.join(", ")]
    };
    let header = ["operator", "rows", "stall cycles", "peak state"].map(str::to_owned).to_vec();
    aligned([header].into_iter().chain(operators.iter().map(row)).collect()).join("\n")
}

//! Turns a plan into stages: chooses each node's executor, and delays the inputs that would come too early.

use super::as_of::AsOfExecutor;
use super::delay::Delay;
use super::executor::Executor;
use super::join::JoinExecutor;
use super::lead::LeadExecutor;
use super::matcher::Matcher;
use super::order::{Insertion, Stage};
use super::over::OverExecutor;
use super::positional::Positional;
use super::row::{Time, TimeColumn};
use super::row_window::RowWindowExecutor;
use super::session::SessionExecutor;
use super::stateless::{Filter, Project, Union};
use super::time_window::TimeWindowExecutor;
use super::top::TopExecutor;
use super::whole::WholeExecutor;
use crate::{JoinWindow, Node, Operator, OverFunction, Plan, Program, TimeExtent};

/// Longer than from the earliest time that a word can hold to the latest.
const UNBOUNDED_LAG: Time = 1 << 112;

/// When a node's rows come.
#[derive(Clone, Copy, Default)]
struct Timing {
    clock: usize,
    /// A row comes when the clock is this much past its time.
    lag: Time,
    /// Or sooner: nothing says when a POSITIONAL join finds a row's partner.
    is_early: bool,
}

/// A stage for each node but the scans, in the order in which they run.
pub fn stages<'a>(plan: &'a Plan, clock_of_stream: &[usize]) -> Vec<Stage<'a>> {
    let mut timings = vec![Timing::default(); plan.nodes.len()];
    let mut stages = Vec::new();
    for id in plan.insertion_order() {
        let node = &plan.nodes[id];
        if let Operator::Scan(stream) = node.operator {
            timings[id].clock = clock_of_stream[stream];
            continue;
        }
        let time = |side: usize| TimeColumn::new(&plan.nodes[node.inputs[side]]);
        let own: Vec<Timing> = node.inputs.iter().map(|&input| timings[input]).collect();
        let (clock, (lag, delayed)) = (own[0].clock, alignment(node, &own, time(0)));
        let stage = |executor, inputs, source, insertion| {
            let carries_faults = matches!(node.operator, Operator::Filter(_) | Operator::Project(_) | Operator::Union);
            Stage {
                executor,
                inputs,
                source,
                node: id,
                span: node.span,
                clock,
                lag,
                insertion,
                carries_faults,
                times_out: true,
                rows: 0,
            }
        };
        let mut inputs = node.inputs.clone();
        for side in (0..inputs.len()).filter(|&side| delayed[side]) {
            let source = plan.nodes.len() + stages.len();
            stages.push(stage(Box::new(Delay::new(time(side))), vec![inputs[side]], source, Insertion::InPlace));
            inputs[side] = source;
        }
        let insertion = match node.operator {
            Operator::Join(_) | Operator::Match(_) => Insertion::After,
            Operator::AsOf(_) => Insertion::Lookup,
            _ => Insertion::InPlace,
        };
        stages.push(stage(executor(plan, node), inputs, id, insertion));
        let (further_lag, is_early) = match &node.operator {
            Operator::TimeWindow(window) if node.time == Some(0) => {
                (time(0).ticks(window.extent.reach().unwrap_or(0)), false)
            }
            Operator::Top(top) if node.time.is_some() => (time(0).ticks(top.extent.reach().unwrap_or(0)), false),
            Operator::Positional => (UNBOUNDED_LAG, true),
            _ => (-node.time_shift(), own[0].is_early && !delayed[0]),
        };
        timings[id] = Timing { clock, lag: lag + further_lag, is_early };
    }
    stages
}

/// The lag at which a node takes its rows, and for each input whether it has to wait for that.
fn alignment(node: &Node, inputs: &[Timing], time: TimeColumn) -> (Time, Vec<bool>) {
    let longest = inputs.iter().map(|input| input.lag).max().unwrap_or(0);
    let follows_the_clock = match &node.operator {
        // A left row waits until every right row that it may meet has come.
        Operator::AsOf(as_of) => {
            let Some(offset) = as_of.offset else { return (inputs[0].lag, vec![false; 2]) };
            let right = inputs[1].lag + time.ticks(offset);
            return (inputs[0].lag.max(right), vec![inputs[0].is_early || inputs[0].lag <= right, false]);
        }
        Operator::TimeWindow(_) | Operator::Top(_) => node.operator.needs_time(),
        Operator::Over(over) => over.functions.iter().any(OverFunction::is_range),
        Operator::Union => node.time.is_some(),
        Operator::Join(join) => matches!(join.window, JoinWindow::Interval { .. }),
        _ => false,
    };
    (longest, inputs.iter().map(|input| follows_the_clock && (input.is_early || input.lag < longest)).collect())
}

fn executor<'a>(plan: &'a Plan, node: &'a Node) -> Box<dyn Executor + 'a> {
    let times: Vec<TimeColumn> = node.inputs.iter().map(|&input| TimeColumn::new(&plan.nodes[input])).collect();
    match &node.operator {
        Operator::Scan(_) | Operator::Union => Box::new(Union),
        Operator::Filter(condition) => Box::new(Filter(Program::new([condition]))),
        Operator::Project(columns) => Box::new(Project(Program::new(columns))),
        Operator::TimeWindow(window) => match window.extent {
            TimeExtent::Fixed { size, slide, offset } => {
                Box::new(TimeWindowExecutor::new(window, [size, slide, offset], node.span, times[0]))
            }
            TimeExtent::Session { gap } => Box::new(SessionExecutor::new(window, gap, node.span, times[0])),
            TimeExtent::Whole => Box::new(WholeExecutor::new(window)),
        },
        Operator::Top(top) => Box::new(TopExecutor::new(top, times[0])),
        Operator::Lead(lead) => Box::new(LeadExecutor::new(lead)),
        Operator::RowWindow(window) => Box::new(RowWindowExecutor::new(window)),
        Operator::Over(over) => Box::new(OverExecutor::new(over, times[0])),
        Operator::Match(recognize) => Box::new(Matcher::new(recognize, times[0])),
        Operator::Join(join) => Box::new(JoinExecutor::new(join, times)),
        Operator::AsOf(as_of) => Box::new(AsOfExecutor::new(as_of, times[1], plan.nodes[node.inputs[1]].columns.len())),
        Operator::Positional => Box::new(Positional::default()),
    }
}

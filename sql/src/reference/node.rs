//! Runs one node for one step: brings its inputs together, and passes failures on behind the rows that precede them.

use super::Failure;
use super::join::{AsOfStage, JoinStage, Positional};
use super::matcher::Matcher;
use super::merge::{Merge, Ties};
use super::over::OverStage;
use super::row_window::RowWindowStage;
use super::stage::{Context, END, Filter, Pass, Project, Row, Stage, Time, TimeColumn};
use super::time_window::TimeWindowStage;
use crate::{Join, JoinWindow, Node, Operator, Plan, Program};

/// What a node gives in one step.
pub struct Batch {
    pub rows: Vec<Row>,
    /// No later row will be earlier than this; or the failure that follows the rows.
    pub progress: Result<Time, Failure>,
}

pub struct Runner<'a> {
    node: &'a Node,
    /// For an operator that needs the rows of several inputs in time order.
    merge: Option<Merge>,
    stage: Box<dyn Stage + 'a>,
}

impl<'a> Runner<'a> {
    pub fn new(plan: &'a Plan, node: &'a Node) -> Self {
        let input = |side: usize| &plan.nodes[node.inputs[side]];
        let time = |side| {
            let Node { time, columns, .. } = input(side);
            TimeColumn { index: *time, tick: time.map_or(1, |index| columns[index].ty.tick().into()) }
        };
        let times = || (0..node.inputs.len()).map(time).collect();
        let stage: Box<dyn Stage> = match &node.operator {
            Operator::Scan(_) | Operator::Union => Box::new(Pass),
            Operator::Filter(condition) => Box::new(Filter(Program::new([condition]))),
            Operator::Project(columns) => Box::new(Project(Program::new(columns))),
            Operator::TimeWindow(window) => Box::new(TimeWindowStage::new(window, node, time(0))),
            Operator::RowWindow(window) => Box::new(RowWindowStage::new(window)),
            Operator::Over(over) => Box::new(OverStage::new(over, time(0))),
            Operator::Match(recognize) => Box::new(Matcher::new(recognize, time(0))),
            Operator::Join(join) => Box::new(JoinStage::new(join, times())),
            Operator::AsOf(as_of) => Box::new(AsOfStage::new(as_of, input(1).columns.len())),
            Operator::Positional => Box::new(Positional::new(time(0))),
        };
        let ties = match &node.operator {
            Operator::Union if node.time.is_some() => Some(Ties::Arrival),
            Operator::Join(Join { window: JoinWindow::Interval { .. }, .. }) => Some(Ties::Arrival),
            Operator::AsOf(as_of) => Some(Ties::SideFirst(if as_of.strict { 0 } else { 1 })),
            _ => None,
        };
        Runner { node, merge: ties.map(|ties| Merge::new(ties, times())), stage }
    }

    /// `batches` holds what the earlier nodes gave in this step.
    pub fn run(&mut self, batches: &[Batch], context: &Context) -> Batch {
        let mut rows = Vec::new();
        let progress = self.feed(batches, context, &mut rows);
        Batch { rows, progress }
    }

    fn feed(&mut self, batches: &[Batch], context: &Context, out: &mut Vec<Row>) -> Result<Time, Failure> {
        let carries_faults = matches!(self.node.operator, Operator::Filter(_) | Operator::Project(_));
        let mut take = |side, row: Row| {
            let origin = row.origin;
            self.stage.take(side, row, context, out).map_err(|cause| Failure { cause, row: origin })
        };
        let mut progress = END;
        for (side, &input) in self.node.inputs.iter().enumerate() {
            for row in &batches[input].rows {
                if !carries_faults {
                    row.words()?;
                }
                match &mut self.merge {
                    Some(merge) => merge.push(side, row.clone()),
                    None => take(side, row.clone())?,
                }
            }
            let promised = batches[input].progress?;
            progress = progress.min(promised);
            self.merge.iter_mut().for_each(|merge| merge.promise(side, promised));
        }
        if let Some(merge) = &mut self.merge {
            while let Some((side, row)) = merge.pop() {
                take(side, row)?;
            }
            progress = merge.progress();
        }
        self.stage.advance(progress, context, out).map_err(|cause| Failure { cause, row: context.row })
    }
}

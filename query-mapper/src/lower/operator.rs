//! Each operator of a plan has a file here, whose `lower` turns the relations of its inputs into its own.

mod asof;
mod join;
mod lead;
mod over;
mod pattern;
mod positional;
mod row_window;
mod scan;
mod session;
mod time_window;
mod top;
mod union;

use weir_sql::{self as sql, Operator, TimeExtent};

pub use self::over::{block_rows, length_in_blocks};
use super::builder::Builder;
use super::expression::{lower_expression, lower_expressions};
use super::relation::Relation;
use crate::refusal::Result;

pub fn lower(builder: &mut Builder, id: sql::NodeId, inputs: &[&Relation]) -> Result<Relation> {
    let node = &builder.plan.nodes[id];
    match &node.operator {
        Operator::Scan(stream) => scan::lower(builder, *stream),
        Operator::Filter(condition) => {
            let condition = lower_expression(builder, inputs[0], condition);
            Ok(builder.filter(inputs[0], condition))
        }
        Operator::Project(columns) => {
            let mut relation =
                Relation { columns: lower_expressions(builder, inputs[0], columns), ..inputs[0].clone() };
            if let Some(clock) = relation.clock.as_mut().filter(|_| node.time_shift() != 0) {
                builder.clock_ticks_per_tick(id, *clock)?;
                clock.lag = builder.duration(i128::from(clock.lag) - node.time_shift() / i128::from(clock.tick))?;
            }
            Ok(relation)
        }
        Operator::Union => union::lower(builder, inputs, node.time.is_some()),
        Operator::TimeWindow(window) => match window.extent {
            TimeExtent::Session { gap } => session::lower(builder, node, window, gap, inputs[0]),
            _ => time_window::lower(builder, node, window, inputs[0]),
        },
        Operator::Top(top) => top::lower(builder, id, top, inputs[0]),
        Operator::Lead(lead) => lead::lower(builder, node, lead, inputs[0]),
        Operator::RowWindow(window) => row_window::lower(builder, window, inputs[0]),
        Operator::Over(over) => over::lower(builder, node, over, inputs[0]),
        Operator::AsOf(join) => asof::lower(builder, node, join, inputs[0], inputs[1]),
        Operator::Positional => positional::lower(builder, inputs[0], inputs[1]),
        Operator::Match(recognize) => pattern::lower(builder, node, recognize, inputs[0]),
        Operator::Join(join) => join::lower(builder, id, join, inputs),
    }
}

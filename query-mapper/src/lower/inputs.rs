//! Lays the streams out on the input link, and gives a clock to each set of streams that meet.
//!
//! This is done once, when an engine is loaded. Queries that are added later must make do with it.

use std::collections::BTreeMap;

use weir_bitstreams::Engine;
use weir_sql::{Operator, Plan, shared_clocks, word_range};

use super::beats::{lay_out_beats, slot_of};
use super::lasting;
use super::shared_tags::may_share_tag;
use crate::ir::{
    Clock, Graph, InputStream, Inputs, LinkWord, NodeKind, Origin, SlotConstraint, Sorter, Timing, TokenClasses, Value,
    ValueId,
};
use crate::refusal::{Refusal, Remedy, Result};

/// Lays out the streams that `plans` share, with the clocks that all of them need.
pub fn lay_out_inputs(graph: &mut Graph, engine: &Engine, plans: &[Plan]) -> Result<Inputs> {
    let streams = &plans[0].streams;
    let groups = shared_clocks(plans);
    let mut inputs = Inputs { streams: Vec::new(), clocks: Vec::new() };
    let mut clock_of_group = BTreeMap::new();
    let mut shared = None;
    for (index, stream) in streams.iter().enumerate() {
        if !stream.read {
            inputs.streams.push(None);
            continue;
        }
        let tid = inputs.streams.iter().flatten().count();
        let read = streams.iter().filter(|stream| stream.read).count();
        Refusal::within(stream.span, "input streams", read, engine.streams, "streams")?;
        let shares_tag = plans.iter().all(|plan| may_share_tag(plan, engine, index));
        let mut own = || (graph.tag(None), graph.token_class());
        let (tag, classes) = if shares_tag { shared.get_or_insert_with(own).clone() } else { own() };
        let (mut ordered, mut timing, mut time_word) = (tag, None, None);
        if let Some(column) = stream.time_in_row() {
            let clock = *clock_of_group.entry(groups[index]).or_insert(inputs.clocks.len());
            if clock == inputs.clocks.len() {
                Refusal::within(stream.span, "clocks", clock + 1, engine.clocks, "clocks")?;
                inputs.clocks.push(new_clock(graph, plans, &groups, groups[index])?);
            }
            let (factor, delay) = in_ticks(&plans[0], index, inputs.clocks[clock].tick)?;
            time_word = Some(LinkWord { column, factor });
            ordered = inputs.clocks[clock].sorter.map_or(tag, |sorter| graph.tag_after(tag, sorter));
            timing = Some(Timing { clock, time: input_value(graph, &classes, SlotConstraint::Time), delay });
        }
        if timing.is_none() && !stream.used.is_empty() && plans.iter().any(lasting::may_join_for_good) {
            // Any column times 0 will do.
            time_word = Some(LinkWord { column: 0, factor: 0 });
            input_value(graph, &classes, SlotConstraint::Time);
        }
        let layout = lay_out_beats(engine, plans, index, tid, time_word)?;
        let columns = (0..stream.used.len()).map(|column| {
            let word = LinkWord { column, factor: 1 };
            let time = timing.filter(|_| time_word == Some(word)).map(|timing| timing.time);
            time.unwrap_or_else(|| input_value(graph, &classes, slot_of(engine, &layout, word)))
        });
        let (columns, used) = (columns.collect(), stream.used.clone());
        inputs.streams.push(Some(InputStream { layout, used, tag, ordered, shares_tag, classes, columns, timing }));
    }
    Ok(inputs)
}

/// Refuses a later plan that needs other beats or clocks than those that are running.
pub fn check_compatible(inputs: &Inputs, plan: &Plan) -> Result<()> {
    let mut clock_of_group = BTreeMap::new();
    for ((index, stream), group) in plan.streams.iter().enumerate().zip(plan.clocks()) {
        let refuse = |what: &str| {
            let message = format!("the query cannot run beside the others: {what} of {}", stream.name);
            Err(Refusal::new(stream.span, message, Remedy::LOAD_TOGETHER))
        };
        match inputs.streams.get(index).and_then(Option::as_ref) {
            _ if !stream.read => {}
            Some(source) if source.used == stream.used => {
                if source.timing.is_some_and(|t| *clock_of_group.entry(group).or_insert(t.clock) != t.clock) {
                    return refuse("it would change the clock");
                }
            }
            _ => return refuse("the link does not carry the columns that it needs"),
        }
    }
    Ok(())
}

fn input_value(graph: &mut Graph, classes: &TokenClasses, constraint: SlotConstraint) -> ValueId {
    graph.value(Value { producer: None, classes: classes.clone(), constraint, may_fault: false })
}

/// A clock ticks as finely as the finest time column on it, and waits as long as the longest delay.
fn new_clock(graph: &mut Graph, plans: &[Plan], groups: &[usize], group: usize) -> Result<Clock> {
    let streams = &plans[0].streams;
    let members = || (0..streams.len()).filter(|&i| groups[i] == group && streams[i].read && streams[i].time.is_some());
    let mut ticks: Vec<i64> = members().filter_map(|i| Some(streams[i].columns[streams[i].time?].ty.tick())).collect();
    for plan in plans {
        let mut group_of_node = Vec::new();
        for node in &plan.nodes {
            group_of_node.push(match node.operator {
                Operator::Scan(stream) => groups[stream],
                _ => group_of_node[node.inputs[0]],
            });
            let time = node.time.filter(|_| group_of_node.last() == Some(&group));
            ticks.extend(time.map(|time| node.columns[time].ty.tick()));
        }
    }
    let tick = ticks.into_iter().min().unwrap_or(1);
    let tag = graph.tag(None);
    let delays: Vec<_> = members().map(|i| Ok((in_ticks(&plans[0], i, tick)?.1, i))).collect::<Result<_>>()?;
    let sorter = delays.into_iter().max().filter(|&(delay, _)| delay > 0).map(|(delay, stream)| {
        graph.add(NodeKind::Sorter(Sorter { clock: tag, delay }), Origin { plan: 0, span: streams[stream].span })
    });
    Ok(Clock { tag, ordered: sorter.map_or(tag, |sorter| graph.tag_after(tag, sorter)), tick, sorter })
}

/// The clock's ticks in one of a stream's, and in its delay.
fn in_ticks(plan: &Plan, stream: usize, tick: i64) -> Result<(i64, i64)> {
    let stream = &plan.streams[stream];
    let factor = stream.time.map_or(tick, |time| stream.columns[time].ty.tick()) / tick;
    let delay = stream.delay.checked_mul(factor).filter(|delay| word_range(plan.word_bits).contains(delay));
    delay.map(|delay| (factor, delay)).ok_or_else(|| {
        let message = format!("the watermark's delay must fit a {}-bit word", plan.word_bits);
        Refusal::new(stream.span, message, Remedy::for_ticks(i128::from(stream.delay) * i128::from(factor)))
    })
}

//! Operators where channels meet and no window of rows is searched: UNION ALL, ASOF and POSITIONAL.

use weir_bitstreams::{Cause, Opcode};
use weir_sql::{self as sql, AsOf};

use super::frames::Keyed;
use super::{Channel, Clocked, Lowering};
use crate::graph::{Families, Home, Mask, Value};
use crate::refusal::Result;
use crate::work::{Group, Operand, Operation, Storage, Work};

impl Lowering<'_> {
    pub(super) fn union(&mut self, inputs: &[&Channel], in_time_order: bool) -> Result<Channel> {
        let mut branches: Vec<Channel> = inputs.iter().map(|&input| input.clone()).collect();
        if in_time_order {
            branches = self.aligned(branches)?;
        }
        let (branches, mut union) = self.apart(branches);
        union.columns = (0..branches[0].columns.len())
            .map(|column| {
                let operands: Vec<_> = branches.iter().map(|branch| (&branch.rows, branch.columns[column])).collect();
                self.either(&union, &operands)
            })
            .collect();
        Ok(union)
    }

    /// The channels with one lag, so that their tokens come in the order of their time columns.
    pub fn aligned(&mut self, channels: Vec<Channel>) -> Result<Vec<Channel>> {
        let lags = channels.iter().map(|channel| Ok(self.clock(channel)?.lag)).collect::<Result<Vec<_>>>()?;
        let longest = lags.iter().copied().max().unwrap_or(0);
        let align = |(channel, lag)| match longest - lag {
            0 => Ok(channel),
            wait => Ok(self.delayed(&channel, wait, vec![])?.0),
        };
        channels.into_iter().zip(lags).map(align).collect()
    }

    /// The branches such that no token is in two, and all of them as one channel with no columns.
    fn apart(&mut self, mut branches: Vec<Channel>) -> (Vec<Channel>, Channel) {
        let meets_another = |i: usize| {
            let others = branches.iter().enumerate().filter(|(j, _)| *j != i);
            others.into_iter().any(|(_, other)| !other.families.is_disjoint(&branches[i].families))
        };
        let meeting: Vec<usize> = (0..branches.len()).filter(|&i| meets_another(i)).collect();
        if !meeting.is_empty() {
            // A copy loses every other tag, so each branch needs one that nothing else reads. Tags made in turn get
            // rising bits, and so the copies come in the order of the branches.
            let own_tags: Vec<_> = meeting.iter().map(|&i| self.own_tag(&branches[i])).collect();
            let carries = meeting.iter().flat_map(|&i| &branches[i].columns).filter_map(|c| c.value()).collect();
            let split = self.add(Work::Split { apart: own_tags.iter().copied().collect(), carries });
            for (i, tag) in meeting.into_iter().zip(own_tags) {
                branches[i].rows = Mask::from([self.graph.tag_after(tag, split)]);
                branches[i].scope = branches[i].rows.clone();
            }
        }
        let families: Families = branches.iter().flat_map(|branch| branch.families.clone()).collect();
        let is_timed = |first: &Clocked| branches.iter().all(|b| b.clock.is_some_and(|clock| clock.lag == first.lag));
        let clock = branches[0].clock.filter(is_timed);
        let rows = branches.iter().flat_map(|branch| branch.rows.clone()).collect();
        let scope = branches.iter().flat_map(|branch| branch.scope.clone()).collect();
        (branches, Channel { rows, scope, families, columns: vec![], clock })
    }

    fn own_tag(&mut self, channel: &Channel) -> crate::graph::TagId {
        let mark = Operation { a: Operand::Constant(1), when: channel.rows.clone(), ..Operation::default() };
        let (_, tag) = self.operation(channel, mark.clone());
        self.operations.remove(&mark);
        tag
    }

    /// On each token of `union`, the operand of the branch that it is in.
    fn either(&mut self, union: &Channel, branches: &[(&Mask, Operand)]) -> Operand {
        let first = branches[0].1;
        if branches.iter().all(|&(_, operand)| operand == first) {
            return first;
        }
        // Streams with the same layout need no unit to line them up.
        let given_home = |operand: Operand| {
            let value = &self.graph[operand.value()?];
            (value.producer.is_none() || value.home == Home::Time).then_some(value.home)
        };
        if let Some(home) = given_home(first)
            && branches.iter().all(|&(_, operand)| given_home(operand) == Some(home))
        {
            let value = Value { producer: None, families: union.families.clone(), home, may_fault: false };
            return Operand::Value(self.graph.value(value));
        }
        let (left, right) = branches.split_at(branches.len() / 2);
        let when = left.iter().flat_map(|(rows, _)| rows.iter().copied()).collect();
        let (a, b) = (self.either(union, left), self.either(union, right));
        self.pick(union, &when, a, b)
    }

    pub(super) fn as_of(&mut self, node: &sql::Node, join: &AsOf, left: &Channel, right: &Channel) -> Result<Channel> {
        let (mut left, mut right) = (self.admitted(left), self.admitted(right));
        // The side that would come too early waits. A strict join is one whose right rows are a tick later.
        let tick = self.ticks_in_one(node.inputs[0], self.clock(&left)?)?;
        let lead = i128::from(self.clock(&left)?.lag) - i128::from(self.clock(&right)?.lag);
        let lead = self.duration(lead + if join.strict { tick.into() } else { 0 })?;
        if lead <= 0 {
            left = self.delayed(&left, -lead, vec![])?.0;
        } else {
            right = self.delayed(&right, lead - 1, vec![])?.0;
        }

        let mut storage = Storage { stores_operand: true, reads: left.rows.clone(), ..Storage::default() };
        let mut matched = left.clone();
        if join.keys[0].is_empty() {
            let any = [Operand::Constant(1), Operand::Null];
            let any = self.store(&left, &right.rows, Opcode::Last, any, storage.clone());
            matched = self.filter(&left, any);
        } else {
            let (probe_keys, keys) = (self.key_words(&left, &join.keys[0])?, self.key_words(&right, &join.keys[1])?);
            let group =
                Group { probes: left.rows.clone(), probe_keys: probe_keys.clone(), ..self.group(&right.rows, keys) };
            matched.rows = Mask::from([group.found]);
            storage.table = Some(self.add(Work::Group(group)));
            // The table takes NULL for a key like any other, but it equals nothing.
            for key in probe_keys.into_iter().map(Operand::Value) {
                let is_known = self.compute(&matched, Opcode::Equal, key, key);
                matched = self.filter(&matched, is_known);
            }
            storage.reads = matched.rows.clone();
        }
        let mut joined = if join.outer { left } else { matched };
        for &column in &right.columns {
            let latest = self.store(&joined, &right.rows, Opcode::Last, [column, Operand::Null], storage.clone());
            joined.columns.push(latest);
        }
        Ok(joined)
    }

    /// Each side writes its rows into rings, and the side that is behind reads the other's.
    pub(super) fn positional(&mut self, left: &Channel, right: &Channel) -> Result<Channel> {
        let sides = vec![self.admitted(left), self.admitted(right)];
        let (sides, both) = self.apart(sides);
        let both = Channel { clock: None, ..both };
        let depth = self.engine.merge_depth.min(self.engine.state_words);
        let (one, zero) = (Operand::Constant(1), Operand::Constant(0));

        let counts = [0, 1].map(|side| self.pick(&both, &sides[side].rows, one, Operand::Null));
        let left_lead = self.total(&Keyed::without_keys(&both), Opcode::Count, counts, &Mask::new());
        let right_lead = self.compute(&both, Opcode::WrappingSubtract, zero, left_lead);
        let lead = self.pick(&both, &sides[0].rows, left_lead, right_lead);
        let (opcode, b, scope) = (Opcode::AtMost, Operand::Constant(depth as i64), both.scope.clone());
        let bounded =
            Operation { opcode, a: lead, b, scope, stands_for: Some(Cause::MergeDepth), ..Operation::default() };
        let lead = Operand::Value(self.operation(&both, bounded).0);
        let completes_a_pair = self.compute(&both, Opcode::LessOrEqual, lead, zero);
        let mut pairs = self.filter(&both, completes_a_pair);

        let positions = [0, 1].map(|side| self.position(&Keyed::without_keys(&sides[side])));
        let position = self.pick(&both, &sides[0].rows, positions[0], positions[1]);
        for (own, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            let (ring, reads) = (depth.ilog2(), other.rows.clone());
            let storage = Storage { ring, positioned: true, stores_operand: true, reads, ..Storage::default() };
            for &column in &own.columns {
                let stored = self.store(&both, &own.rows, Opcode::Last, [column, position], storage.clone());
                pairs.columns.push(self.pick(&both, &own.rows, column, stored));
            }
        }
        Ok(pairs)
    }
}

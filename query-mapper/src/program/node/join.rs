//! A join: a ring of rows for each side, and nested loops over the rows of one bucket. With no key, all rows of a side
//! share one.

use weir_bitstreams::{Cause, Opcode, Signal};
use weir_sql::word_range;

use super::hash::Ring;
use crate::ir::{Argument, Join, JoinMethod, JoinSide, JoinedWord, NodeId};
use crate::program::code::{Array, ONE, constant, is_known, is_true};
use crate::program::translator::{SIGNAL, Translator};

/// One side's rows.
struct Window {
    ring: Ring,
    /// The most that it holds.
    size: usize,
    buckets: Array,
    /// For each row: the numbers of the rows before and after it in its bucket.
    older: Array,
    newer: Array,
    /// `None` if the join has no key.
    keys: Option<Array>,
    /// `None` if rows do not expire by time.
    deadlines: Option<Array>,
    kept: Vec<Array>,
}

impl Window {
    fn new(translator: &mut Translator, node: NodeId, join: &Join, side: &JoinSide) -> Window {
        let size = if join.interval.is_some() { translator.room(node) } else { side.places.len() };
        let ring = Ring::new(translator, node, size.next_power_of_two());
        let mut array = || {
            if join.interval.is_some() { translator.array(node, node, 1) } else { translator.words(node, ring.places) }
        };
        let keys = matches!(join.method, JoinMethod::Keyed).then(&mut array);
        let (deadlines, kept) = (
            join.interval.and_then(|interval| interval.clock).map(|_| array()),
            side.kept.iter().map(|_| array()).collect(),
        );
        Window { ring, size, buckets: array(), older: array(), newer: array(), keys, deadlines, kept }
    }

    /// The key's bucket, and the number of that bucket's newest row or NULL.
    fn find(&self, translator: &mut Translator, key: Argument) -> (Argument, Argument) {
        let bucket = self.ring.bucket(translator, self.keys.map(|_| key).as_slice());
        let (number, newest, end) =
            (translator.load(self.buckets, bucket), translator.copy(Argument::Null), translator.label());
        let is_live = self.ring.has(translator, number);
        translator.unless(is_live, end);
        if let Some(keys) = self.keys {
            let place = self.ring.place(translator, number);
            let other = translator.load(keys, place);
            let other = self.ring.bucket(translator, &[other]);
            translator.unless((Opcode::Equal, other, bucket), end);
        }
        translator.assign(newest, number);
        translator.bind(end);
        (bucket, newest)
    }

    fn insert(&self, translator: &mut Translator, side: &JoinSide, key: Argument, deadline: Argument) {
        let ((bucket, newest), place) = (self.find(translator, key), self.ring.place(translator, self.ring.next));
        translator.store(self.older, place, newest);
        translator.store(self.newer, place, Argument::Null);
        translator.store(self.buckets, bucket, self.ring.next);
        translator.when(is_known(newest), |translator| {
            let before = self.ring.place(translator, newest);
            translator.store(self.newer, before, self.ring.next);
        });
        let kept: Vec<_> =
            self.kept.iter().zip(&side.kept).map(|(&array, &value)| (Some(array), translator.value(value))).collect();
        for (array, word) in [(self.keys, key), (self.deadlines, deadline)].into_iter().chain(kept) {
            array.inspect(|&array| translator.store(array, place, word));
        }
        translator.increment(self.ring.next);
    }

    /// Moves `first` from the newest row of a bucket to its oldest.
    fn rewind(&self, translator: &mut Translator, first: Argument) {
        let before = translator.copy(first);
        translator.repeat(
            |translator| self.ring.has(translator, before),
            |translator| {
                translator.assign(first, before);
                let place = self.ring.place(translator, before);
                translator.load_into(before, self.older, place);
            },
        );
    }
}

pub fn translate(translator: &mut Translator, node: NodeId, join: &Join, rest: Argument) {
    let windows: Vec<Window> = join.sides.iter().map(|side| Window::new(translator, node, join, side)).collect();
    let test = translator.meets(&translator.bits(join.sides.iter().flat_map(|side| &side.rows)));
    translator.unless(test, rest);
    let (probe, [key, arriving, back]) = (translator.label(), [(); 3].map(|()| translator.register()));
    translator.replace(|translator, tags| {
        translator.send(rest);
        let time = translator.slot(0);
        windows.iter().for_each(|window| expire(translator, window, time));
        for (index, (side, window)) in join.sides.iter().zip(&windows).enumerate() {
            let (test, next_side) = (translator.has_any(tags, &translator.bits(&side.rows)), translator.label());
            translator.unless(test, next_side);
            if let Some(tid) = side.stream {
                let stream =
                    translator.compute(Opcode::ShiftRightLogical, SIGNAL, constant(Signal::CAUSE_BITS as usize));
                translator.unless((Opcode::Equal, stream, constant(tid)), next_side);
            }
            let (is_full, mut deadline) = (window.ring.holds(translator, window.size), Argument::Null);
            if join.interval.is_some_and(|interval| interval.clock.is_none()) {
                translator.fail_if(is_full, Cause::JoinWindow, node);
            } else if let Some(interval) = join.interval {
                translator.fail_if(is_full, Cause::JoinWindow, node);
                // A deadline that does not fit a word never comes.
                let latest = *word_range(translator.placed.engine.width()).end();
                let capped =
                    translator.compute(Opcode::Min, time, Argument::Constant(latest - interval.lifetimes[index]));
                deadline =
                    translator.compute(Opcode::WrappingAdd, capped, Argument::Constant(interval.lifetimes[index]));
            } else {
                translator.set(window.ring.oldest, Opcode::WrappingAdd, window.ring.oldest, is_full);
            }
            let operand = window.keys.map_or(ONE, |_| translator.value(side.operands[0]));
            translator.assign(key, operand);
            translator.assign(arriving, constant(index));
            window.insert(translator, side, key, deadline);
            translator.call(probe, back);
            translator.bind(next_side);
        }
    });

    // The arriving row's own side has only that row to offer.
    translator.bind(probe);
    translator.unless(is_known(key), back);
    let firsts = windows.iter().enumerate().map(|(index, window)| {
        let (_, first) = window.find(translator, key);
        translator.unless(is_known(first), back);
        translator.when((Opcode::NotEqual, arriving, constant(index)), |translator| window.rewind(translator, first));
        first
    });
    let firsts: Vec<Argument> = firsts.collect();
    combine(translator, node, join, &windows, &firsts, key, rest);
    translator.jump(back);
}

fn expire(translator: &mut Translator, window: &Window, time: Argument) {
    let Some(deadlines) = window.deadlines else { return };
    let is_outdated = |translator: &mut Translator| {
        let place = window.ring.place(translator, window.ring.oldest);
        let deadline = translator.load(deadlines, place);
        (Opcode::And, translator.truth(window.ring.is_occupied()), translator.compute(Opcode::Less, deadline, time))
    };
    translator.repeat(is_outdated, |translator| translator.increment(window.ring.oldest));
}

/// A loop over the partners of the first of the last `firsts.len()` sides, round those over the others.
fn combine(
    translator: &mut Translator,
    node: NodeId,
    join: &Join,
    windows: &[Window],
    firsts: &[Argument],
    key: Argument,
    rest: Argument,
) {
    let side = windows.len() - firsts.len();
    let Some(window) = windows.get(side) else {
        translator.set_tags(&translator.bits(join.joined_tags()));
        return translator.send(rest);
    };
    let number = translator.copy(firsts[0]);
    translator.repeat(
        |_| is_known(number),
        |translator| {
            let place = window.ring.place(translator, number);
            translator.load_into(number, window.newer, place);
            let stored = window.keys.map(|keys| translator.load(keys, place));
            translator.when(stored.map_or(is_true(ONE), |stored| (Opcode::Equal, stored, key)), |translator| {
                for (slot, &word) in (1..).zip(&join.words) {
                    let target = translator.result(node, slot);
                    match word {
                        JoinedWord::Key if side == 0 => translator.assign(target, key),
                        JoinedWord::Kept { side: own, index } if own == side => {
                            translator.load_into(target, window.kept[index], place)
                        }
                        _ => {}
                    }
                }
                combine(translator, node, join, windows, &firsts[1..], key, rest);
            });
        },
    );
}

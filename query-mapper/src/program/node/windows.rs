//! The time windows of a key table. They follow the hardware's window controller edge by edge.

use weir_bitstreams::{Cause, Opcode};

use super::hash::Ring;
use crate::ir::{Argument, Mask, NodeId, Windows};
use crate::program::code::{Array, ONE, ZERO, is_known, is_true};
use crate::program::translator::Translator;

/// Which pane each context belongs to.
#[derive(Clone, Copy)]
pub struct Panes {
    /// The number of the current pane's first context.
    pub first: Argument,
    /// Whether the current pane lies in a window, if some do not.
    pub in_window: Option<Argument>,
    /// Counts the slides.
    slide: Argument,
    /// For each context: its slide, and the number of its key's next.
    slides: Array,
    successors: Array,
    /// The list of keys, each as the number of its oldest context: the key after each, the first, and the last.
    next_keys: Array,
    first_key: Argument,
    last_key: Argument,
}

impl Panes {
    /// Notes the ring's next context, which follows its key's `latest`.
    pub fn record(self, translator: &mut Translator, ring: Ring, context: Argument, latest: Argument) {
        translator.store(self.slides, context, self.slide);
        translator.store(self.successors, context, Argument::Null);
        let recorded = translator.label();
        translator.when(is_known(latest), |translator| {
            let place = ring.place(translator, latest);
            translator.store(self.successors, place, ring.next);
            translator.jump(recorded);
        });
        self.list(translator, ring, ring.next);
        translator.bind(recorded);
    }

    /// Puts the key whose oldest context has this number at the end of the list.
    fn list(self, translator: &mut Translator, ring: Ring, number: Argument) {
        let place = ring.place(translator, number);
        translator.store(self.next_keys, place, Argument::Null);
        translator.when(is_known(self.first_key), |translator| {
            let place = ring.place(translator, self.last_key);
            translator.store(self.next_keys, place, number);
        });
        translator.set(self.first_key, Opcode::Coalesce, self.first_key, number);
        translator.assign(self.last_key, number);
    }
}

/// Closes the windows that end up to the current token's time, or all at the end of the input.
pub fn close(
    translator: &mut Translator,
    node: NodeId,
    windows: &Windows,
    ring: Ring,
    keys: &[Array],
    rest: Argument,
) -> Panes {
    let (origin, origin_ends) = windows.origin(translator.placed.engine.width());
    let (reach, slide) = (windows.reach(), windows.slide);
    let edge = translator.variable(node, Argument::Constant(origin));
    let edge_ends = translator.variable(node, Argument::Constant(origin_ends.into()));
    let in_range = translator.variable(node, ONE);
    let [slides, successors, next_keys] = [(); 3].map(|()| translator.array(node, node, 1));
    let [first, slide_number] = [(); 2].map(|()| translator.variable(node, ZERO));
    let [first_key, last_key] = [(); 2].map(|()| translator.variable(node, Argument::Null));
    let in_window = (windows.size < slide).then_some(edge_ends);
    let panes = Panes { first, in_window, slide: slide_number, slides, successors, next_keys, first_key, last_key };

    let (time, done) = (translator.slot(0), translator.label());
    let test = translator.meets(&translator.tags.or_end(translator.placed, &Mask::from_iter(windows.clock)));
    translator.unless(test, done);
    let is_end = translator.is_end();
    if windows.closes_empty {
        translator.when((Opcode::Equal, ring.oldest, ring.next), |translator| {
            translator.interrupt(&[time], |translator| {
                translator.assign(time, edge);
                translator.set_tags(&translator.bits(windows.result_tags()));
                translator.send(rest);
            });
        });
    }
    let is_due = |translator: &mut Translator| {
        let (is_occupied, is_past) =
            (translator.truth(ring.is_occupied()), translator.compute(Opcode::LessOrEqual, edge, time));
        (Opcode::And, translator.select(is_end, is_occupied, is_past), in_range)
    };
    translator.repeat(is_due, |translator| {
        translator.when((Opcode::Equal, ring.oldest, ring.next), |translator| {
            skip_empty_slides(translator, edge, time, slide)
        });
        let is_occupied = translator.truth(ring.is_occupied());
        translator.when((Opcode::And, is_occupied, edge_ends), |translator| {
            translator.interrupt(&[time], |translator| {
                translator.assign(time, edge);
                send_window(translator, node, windows, ring, panes, keys, rest);
            });
            expire(translator, windows, ring, panes);
        });

        let to_start = if reach == slide { reach } else { slide - reach };
        let stride = translator.select(edge_ends, Argument::Constant(to_start), Argument::Constant(reach));
        let advanced = translator.compute(Opcode::WrappingAdd, edge, stride);
        translator.set(in_range, Opcode::Less, edge, advanced);
        translator.assign(edge, advanced);
        translator.set(edge_ends, Opcode::LessOrEqual, edge_ends, Argument::Constant((reach == slide).into()));
        translator.set(slide_number, Opcode::WrappingAdd, slide_number, edge_ends);
        translator.assign(first, ring.next);
    });
    // The end of the input cannot close a window whose own end does not fit a word.
    translator.when(is_true(is_end), |translator| {
        let is_occupied = translator.truth(ring.is_occupied());
        translator.fail_if(is_occupied, Cause::Overflow, node);
    });
    translator.bind(done);
    panes
}

/// Moves the edge on by whole slides, as far as the time.
fn skip_empty_slides(translator: &mut Translator, edge: Argument, time: Argument, slide: i64) {
    // The gap may not fit a signed word, so it is halved for the division.
    let (gap, slide) = (translator.compute(Opcode::WrappingSubtract, time, edge), Argument::Constant(slide));
    let (half, odd) =
        (translator.compute(Opcode::ShiftRightLogical, gap, ONE), translator.compute(Opcode::BitAnd, gap, ONE));
    let rest = translator.compute3(Opcode::Remainder, [half, slide, ONE]);
    translator.set(rest, Opcode::ShiftLeft, rest, ONE);
    translator.set(rest, Opcode::BitOr, rest, odd);
    translator.when((Opcode::BelowOrEqual, slide, rest), |translator| {
        translator.set(rest, Opcode::WrappingSubtract, rest, slide)
    });
    translator.set(edge, Opcode::WrappingSubtract, time, rest);
}

/// Sends a token for each context: the keys in the order of their list, and each of a key's contexts in turn. Those that
/// are in the next window too are listed again.
fn send_window(
    translator: &mut Translator,
    node: NodeId,
    windows: &Windows,
    ring: Ring,
    panes: Panes,
    keys: &[Array],
    rest: Argument,
) {
    let (context, key) = (translator.context(node), translator.copy(panes.first_key));
    translator.assign(panes.first_key, Argument::Null);
    translator.repeat(
        |_| is_known(key),
        |translator| {
            let (number, place, stays) = (translator.copy(key), ring.place(translator, key), translator.copy(ZERO));
            translator.load_into(key, panes.next_keys, place);
            for (slot, &array) in (1..).zip(keys) {
                let word = translator.result(node, slot);
                translator.load_into(word, array, place);
            }
            translator.repeat(
                |_| is_known(number),
                |translator| {
                    ring.place_into(translator, context, number);
                    if windows.overlap() > 0 {
                        let (closing, slide) =
                            (oldest_slide(translator, windows, panes), translator.load(panes.slides, context));
                        let is_later = translator.compute(Opcode::NotEqual, slide, closing);
                        translator.when((Opcode::Less, stays, is_later), |translator| {
                            translator.assign(stays, ONE);
                            panes.list(translator, ring, number);
                        });
                    }
                    translator.load_into(number, panes.successors, context);
                    translator.set_tags(&translator.bits(windows.result_tags()));
                    translator
                        .when(is_known(number), |translator| translator.set_tags(&translator.bits([&windows.partial])));
                    translator.send(rest);
                },
            );
        },
    );
}

fn oldest_slide(translator: &mut Translator, windows: &Windows, panes: Panes) -> Argument {
    translator.compute(Opcode::WrappingSubtract, panes.slide, Argument::Constant(windows.overlap()))
}

/// Frees the contexts of the window's first slide.
fn expire(translator: &mut Translator, windows: &Windows, ring: Ring, panes: Panes) {
    let closing = oldest_slide(translator, windows, panes);
    let is_over = |translator: &mut Translator| {
        let place = ring.place(translator, ring.oldest);
        let slide = translator.load(panes.slides, place);
        (Opcode::And, translator.truth(ring.is_occupied()), translator.compute(Opcode::Equal, slide, closing))
    };
    translator.repeat(is_over, |translator| translator.increment(ring.oldest));
}

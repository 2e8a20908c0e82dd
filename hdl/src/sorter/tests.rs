use weir_bitstreams::settings::Ticking;

use super::*;

const CLOCK: u64 = 1;
const STREAM: u64 = 2;
const DEPTH: usize = 6;
const SITE: u64 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Event {
    cause: Cause,
    tags: u64,
    time: i32,
    sequence: u64,
}

/// Rows at these times, or with `None` rows of no clock, and then the end.
fn input(times: impl IntoIterator<Item = Option<i32>>) -> Vec<Event> {
    let rows = times.into_iter().map(|time| (Cause::Row, time.map_or(STREAM, |_| CLOCK | STREAM), time.unwrap_or(0)));
    let events = rows.chain([(Cause::End, 0, 0)]).zip(0..);
    events.map(|((cause, tags, time), sequence)| Event { cause, tags, time, sequence }).collect()
}

/// Ticks are wanted at the multiples of `period`.
fn contract(input: &[Event], delay: i32, period: i32) -> Vec<Event> {
    // Each waits with whether it is in the run.
    let (mut output, mut waiting) = (Vec::new(), Vec::<(Event, bool)>::new());
    let (mut watermark, mut latest, mut has_missed) = (i32::MIN, i32::MIN, false);
    for &event in input {
        if event.cause == Cause::End {
            output.extend(waiting.drain(..).map(|(other, _)| other));
        }
        if event.tags & CLOCK == 0 {
            output.push(event);
            continue;
        }
        let is_in_order = event.time > latest || (event.time == latest && !has_missed);
        latest = latest.max(event.time);
        let in_run = waiting.iter().filter(|(_, is_in_run)| *is_in_run).count();
        let joins_run = is_in_order && in_run < engine().run_rows();
        has_missed = if is_in_order { !joins_run } else { has_missed };
        if !joins_run && waiting.len() - in_run == DEPTH {
            output.push(Event { cause: Cause::Sorter, ..event });
            continue;
        }
        waiting.insert(waiting.partition_point(|(other, _)| other.time <= event.time), (event, joins_run));
        let before = watermark;
        watermark = watermark.max(event.time.saturating_sub(delay));
        let due = waiting.drain(..waiting.partition_point(|(other, _)| other.time <= watermark));
        let due = Vec::from_iter(due.map(|(other, _)| other));
        output.extend(&due);
        let crosses = period > 0 && watermark.div_euclid(period) > before.div_euclid(period);
        if crosses && due.iter().all(|other| other.time != watermark) {
            output.push(Event { tags: CLOCK, time: watermark, ..event });
        }
    }
    output
}

fn sorter() -> Bench<Sorter> {
    Bench::new(Sorter::new(&engine()))
}

fn engine() -> Engine {
    format!("base = \"small\"\nrow_words = 3\nsorter_depth = {DEPTH}").parse().unwrap()
}

/// Loads the block and runs it to the end. `moves` says, for a cycle, whether the source and the sink are awake.
fn run(
    bench: &mut Bench<Sorter>,
    input: &[Event],
    [delay, period]: [i32; 2],
    moves: fn(usize) -> [bool; 2],
) -> (Vec<Event>, usize) {
    let (record, ticking) = (Sorting::new(&engine()), Ticking::new(&engine()));
    let origin = i32::MIN - i32::MIN % period.max(1);
    let values = [
        (record.site, SITE),
        (record.narrow, 1),
        (record.clock, CLOCK),
        (record.delay, delay as u64),
        (ticking.period, period as u64),
        (ticking.origin, u64::from(origin as u32)),
    ];
    bench.from_switch.enabled.set(false);
    bench.from_switch.valid.set(false);
    bench.from_switch.bus.write.set(true);
    for index in 0..=ticking.origin.index {
        let fields = values.iter().filter(|(field, _)| field.index == index);
        bench.from_switch.bus.index.set(index);
        bench.from_switch.bus.data.set(fields.map(|(field, value)| value << field.offset).sum::<u64>());
        bench.tick();
    }
    bench.from_switch.bus.write.set(false);
    bench.from_switch.enabled.set(true);

    let (mut input, mut output, mut offering) = (input.iter().peekable(), Vec::new(), false);
    for cycle in 0..10_000 {
        let [source, sink] = moves(cycle);
        offering = input.peek().is_some() && (offering || source);
        bench.from_switch.valid.set(offering);
        if let Some(event) = input.peek() {
            let token = &mut bench.from_switch.token;
            token.cause.set(event.cause);
            token.tags.set(event.tags);
            token.sequence.set(event.sequence);
            token.cells[0].value.set(event.time);
            token.cells[1].value.set(event.sequence);
        }
        bench.from_switch.has_room.set(sink);
        bench.settle();
        if offering && bench.to_switch.ready.val() {
            offering = false;
            input.next();
        }
        if bench.to_switch.valid.val() {
            assert!(sink && bench.to_switch.reserve.val());
            let token = &bench.to_switch.token;
            let (cause, tags, sequence) =
                (token.cause.val(), token.tags.val().to_bits(), token.sequence.val().to_bits());
            assert!(tags & STREAM == 0 || token.cells[1].value.val() == sequence);
            assert!(cause != Cause::Sorter || token.site.val() == SITE);
            output.push(Event { cause, tags, time: token.cells[0].value.val().to_bits() as i32, sequence });
            if cause == Cause::End {
                return (output, cycle);
            }
        }
        bench.tick();
    }
    panic!("the end never came out");
}

fn scatter(n: usize) -> usize {
    (n + 1).wrapping_mul(0x9e37_79b9) >> 7 & 0xffff
}

#[test]
fn stalls_change_neither_the_order_nor_the_errors() {
    let mut bench = sorter();
    // The last two outgrow the run.
    let feeds = [(5, 1, 1, false), (5, 12, 12, false), (1, 19, 19, true), (1, 99, 0, false), (1, 130, 1, true)];
    for ((step, delay, disorder, overflows), period) in
        feeds.into_iter().flat_map(|feed| [0, 1, 7].map(|period| (feed, period)))
    {
        let time = |row: usize| row as i32 / 2 * 2 * step - 100 - scatter(row) as i32 % (disorder + 1);
        let rows = if delay > 90 { 200 } else { 60 };
        let input = input((0..rows).map(|row| (row % 7 != 3 || delay > 90).then(|| time(row))));
        let expected = contract(&input, delay, period);
        assert_eq!(expected.iter().any(|event| event.cause == Cause::Sorter), overflows);
        let stalls: [fn(usize) -> [bool; 2]; 3] = [
            |_| [true; 2],
            |cycle| [!scatter(cycle).is_multiple_of(3), scatter(cycle) % 5 > 1],
            |cycle| [true, cycle % 90 > 70],
        ];
        for moves in stalls {
            assert_eq!(run(&mut bench, &input, [delay, period], moves).0, expected, "{delay}, {period}");
        }
    }
}

#[test]
fn the_watermark_does_not_wrap_below_the_earliest_time() {
    let input = input([i32::MIN + 3, i32::MIN + 1, i32::MAX].map(Some));
    let times: Vec<_> = run(&mut sorter(), &input, [5, 1], |_| [true; 2]).0.iter().map(|event| event.time).collect();
    assert_eq!(times, [i32::MIN + 1, i32::MIN + 3, i32::MAX - 5, i32::MAX, 0]);
}

#[test]
fn a_row_and_its_tick_take_two_cycles() {
    let input = input((0..50).map(|row| Some(10 * row)));
    let (output, cycles) = run(&mut sorter(), &input, [25, 1], |_| [true; 2]);
    assert_eq!((output.len(), cycles), (101, 104));
}

#[test]
fn rows_in_order_take_a_cycle_each() {
    let [few, many] = [100, 200].map(|rows| {
        let input = input((0..rows).map(|row| Some(row / 5 * 10)));
        run(&mut sorter(), &input, [25, 0], |_| [true; 2]).1
    });
    assert_eq!(many - few, 100);
}

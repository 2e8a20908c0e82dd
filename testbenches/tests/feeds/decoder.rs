//! Random layouts and traffic, good and mangled, on the hardware and in software.

use std::mem::discriminant;

use fastrand::Rng;
use weir::transport::{Simulator, Stalls};
use weir::{Engine, feed};
use weir_files::feed::{FeedDecoder, Figures, Problem, Protocol};
use weir_sql::{FeedOptions, Field, Framing, MessageLayout, Type};

use crate::traffic::{ADDRESS, Headers, PORT, mangle, payload};

const FRAMINGS: [Framing; 4] = [Framing::MoldUdp64, Framing::IexTp, Framing::Length, Framing::Datagram];

fn options(framing: Framing) -> FeedOptions {
    FeedOptions {
        framing,
        address: Some(ADDRESS.into()),
        port: Some(PORT),
        counts_gaps: false,
        ignores_checksums: false,
    }
}

/// The hardware, which fails at its first difference from the reference.
fn decoder(engine: &Engine, simulator: Simulator, share: f64, layouts: &[MessageLayout]) -> Box<dyn FeedDecoder> {
    let protocol = Protocol { word_bits: engine.width(), layouts: layouts.to_vec() };
    feed::compared(feed::simulated(engine, simulator, Stalls { share, seed: 5 }))(&protocol).unwrap()
}

/// With `is_lenient`, any bytes are a value of each field.
fn layout(random: &mut Rng, feed: FeedOptions, word_bytes: usize, is_lenient: bool) -> MessageLayout {
    let (reach, count) = ([1, 12, 40, 200][random.usize(..4)], random.usize(..12));
    let field = |_| {
        let types = [
            Type::Int,
            Type::SmallInt,
            Type::BigInt,
            Type::Decimal { precision: 4, scale: 1 },
            Type::Text { length: None },
        ];
        let (ty, bytes) = match random.u8(..3) {
            0 => (None, random.usize(1..=word_bytes)),
            _ if is_lenient => (Some(Type::BigInt), random.usize(1..word_bytes)),
            _ => random
                .choice(types)
                .map(|ty| (Some(ty), random.usize(1..=if ty.is_text() { word_bytes } else { 8 })))
                .unwrap(),
        };
        let is_number = ty.is_some_and(|ty| !ty.is_text());
        let (is_signed, is_little) = (is_number && random.bool(), is_number && random.bool());
        Field { offset: 1 + random.usize(..reach), bytes, is_signed, is_little, ty }
    };
    let fields: Vec<Field> = (0..count).map(field).collect();
    let least_bytes = fields.iter().map(|field| field.span().end).max().unwrap_or(1);
    MessageLayout { feed, types: (0..random.usize(..3)).map(|_| random.u8(b'A'..b'E')).collect(), least_bytes, fields }
}

/// Mostly of small values and plain text, so that some are in range.
fn message(random: &mut Rng, layouts: &[MessageLayout], may_be_short: bool) -> Vec<u8> {
    let first = random.u8(b'A'..b'G');
    let takers: Vec<_> = layouts.iter().filter(|layout| layout.takes(first)).collect();
    let least = takers.iter().map(|layout| layout.least_bytes).max().filter(|_| !may_be_short).unwrap_or(0);
    let mut bytes: Vec<u8> = (0..least + random.usize(..9)).map(|_| random.u8(..)).collect();
    for field in takers.iter().flat_map(|layout| &layout.fields) {
        let edge = field.range(32).filter(|range| *range.end() < 1 << 20).map(|range| [*range.start(), *range.end()]);
        let value = edge.map_or(random.i64(0..100), |edge| {
            edge[usize::from(!field.is_signed || random.bool())] + random.i64(-9..=9) / 9
        });
        let mut own = value.to_le_bytes()[..field.bytes].to_vec();
        if field.is_text() {
            own.fill([b' ', 0][random.usize(..2)]);
            own[..random.usize(..=field.bytes)].fill_with(|| *random.choice(b"AB z~").unwrap());
        } else if !field.is_little {
            own.reverse();
        }
        if let Some(place) = bytes.get_mut(field.span()).filter(|_| field.ty.is_some() && random.u8(..40) > 0) {
            place.copy_from_slice(&own);
        }
    }
    bytes.iter_mut().take(1).for_each(|byte| *byte = first);
    bytes
}

/// Gives the messages that came out, and why it stopped if it did.
fn trial(seed: u64, simulator: Simulator) -> (usize, Option<Problem>) {
    let random = &mut Rng::with_seed(seed);
    let engine = if seed.is_multiple_of(3) { Engine::MEDIUM } else { Engine::PAPER };
    let (framing, is_lenient) = (FRAMINGS[seed as usize % 4], seed % 5 > 1);
    let mut feed = FeedOptions { counts_gaps: is_lenient, ignores_checksums: random.u8(..4) == 0, ..options(framing) };
    (feed.address, feed.port) = (feed.address.filter(|_| random.bool()), feed.port.filter(|_| random.bool()));
    let layouts: Vec<_> =
        (0..random.usize(1..=3)).map(|_| layout(random, feed, engine.word_bits / 8, is_lenient)).collect();
    let mut decoder = decoder(&engine, simulator, [0.0, 0.3, 0.9][random.usize(..3)], &layouts);
    let (mut session, mut due, mut messages) = (1, random.u64(1..1 << 60), vec![]);
    let outcome = (0..150).try_for_each(|_| {
        if random.u8(..60) == 0 {
            (session, due) = (session + 1, if is_lenient { 1 } else { random.u64(1..3) });
        }
        let most = if framing == Framing::Datagram { 1 } else { [1, 3, 40][random.usize(..3)] };
        let may_be_short = seed % 5 == 2 && random.u8(..40) == 0;
        let own: Vec<_> = (0..random.usize(..=most)).map(|_| message(random, &layouts, may_be_short)).collect();
        let first = if random.u8(..6) == 0 { due.saturating_sub(random.u64(..50)).max(1) } else { due };
        due = due.max(first + own.len() as u64);
        let (is_fragment, has_other_port) = (random.u8(..40) == 0, random.u8(..40) == 0);
        let good = Headers::random(random).round(&payload(framing, session, first, &own));
        let mut bad = Headers { is_fragment, has_other_port, has_udp_checksum: true, ..Headers::random(random) }
            .round(&payload(framing, session, first, &own));
        if !is_fragment && !has_other_port {
            mangle(&mut bad, random);
        }
        let frames = [(&bad, random.u8(..3) == 0), (&good, random.u8(..50) > 0)];
        frames
            .into_iter()
            .filter(|(_, is_sent)| *is_sent)
            .try_for_each(|(frame, _)| decoder.push(frame, &mut messages))?;
        if random.u8(..20) == 0 { decoder.drain(&mut messages) } else { Ok(()) }
    });
    let problem = outcome.and_then(|()| decoder.drain(&mut messages)).err().map(|failure| failure.problem);
    assert!(!matches!(problem, Some(Problem::Broken(_))), "seed {seed}: {problem:?}");
    (messages.len(), problem)
}

#[test]
fn random_layouts_and_mangled_traffic_agree_with_the_reference() {
    let trials: Vec<_> = weir_testbenches::harness::seeds(120).map(|seed| trial(seed, Simulator::Compiled)).collect();
    assert!(trials.iter().filter(|(count, problem)| *count > 50 && problem.is_none()).count() > 20);
    for kind in [Problem::Gap(0), Problem::Session, Problem::Short, Problem::Value { stream: 0, field: 0 }] {
        assert!(
            trials.iter().flat_map(|(_, problem)| problem).any(|own| discriminant(own) == discriminant(&kind)),
            "{kind:?}"
        );
    }
}

#[test]
fn the_verilog_agrees_too() {
    assert!([4, 7, 13, 14].map(|seed| trial(seed, Simulator::Verilator).0).iter().sum::<usize>() > 100);
}

fn one_field(framing: Framing, bytes: usize) -> [MessageLayout; 1] {
    let field = Field { offset: 1, bytes, is_signed: false, is_little: false, ty: Some(Type::BigInt) };
    [MessageLayout { feed: options(framing), types: vec![b'A'], least_bytes: 1 + bytes, fields: vec![field] }]
}

#[test]
fn after_any_rubbish_the_next_good_frame_is_read() {
    let (random, mut decoder) =
        (&mut Rng::with_seed(1), decoder(&Engine::PAPER, Simulator::Compiled, 0.0, &one_field(Framing::MoldUdp64, 2)));
    for number in 1..2000_u16 {
        let own = [[&b"A"[..], &number.to_be_bytes()].concat()];
        let good = Headers { has_udp_checksum: true, ..Headers::random(random) }.round(&payload(
            Framing::MoldUdp64,
            1,
            number.into(),
            &own,
        ));
        let mut bad = match random.u8(..20) {
            0 => (0..[0, 1, 9, 20_000][random.usize(..4)]).map(|_| random.u8(..)).collect(),
            1 => Headers::default().round(&[0, 1, b'A'].repeat(random.usize(..7000))),
            _ => good.clone(),
        };
        mangle(&mut bad, random);
        let mut messages = vec![];
        [bad, good].iter().for_each(|frame| decoder.push(frame, &mut messages).unwrap());
        decoder.drain(&mut messages).unwrap();
        assert_eq!(messages.iter().map(|own| own.words[0]).collect::<Vec<_>>(), [u64::from(number)]);
    }
}

#[test]
fn each_kind_of_frame_that_is_passed_over_is_counted() {
    let (mut decoder, mut messages) =
        (decoder(&Engine::PAPER, Simulator::Compiled, 0.0, &one_field(Framing::MoldUdp64, 1)), vec![]);
    let (own, plain) = (
        payload(Framing::MoldUdp64, 1, 1, &[b"Ax".to_vec()]),
        Headers { has_udp_checksum: true, ..Headers::default() },
    );
    let changed = |at: usize| {
        plain.round(&own).into_iter().enumerate().map(|(index, byte)| byte ^ u8::from(index == at)).collect()
    };
    let (ether_type, time_to_live, last) = (12, 22, 65);
    let frames = [
        changed(ether_type),
        Headers { has_other_port: true, ..plain }.round(&own),
        Headers { is_fragment: true, ..plain }.round(&own),
        plain.round(&own[..own.len() - 1]),
        changed(time_to_live),
        changed(last),
        plain.round(&own),
        plain.round(&own),
    ];
    frames.iter().for_each(|frame: &Vec<u8>| decoder.push(frame, &mut messages).unwrap());
    decoder.drain(&mut messages).unwrap();
    let counted = Figures {
        frames: 8,
        other_traffic: 2,
        fragments: 1,
        malformed: 1,
        bad_checksums: 2,
        repeats: 1,
        ..Figures::default()
    };
    assert_eq!((Figures { cycles: 0, ..decoder.figures() }, messages.len()), (counted, 1));
}

/// A wire has at least two idle cycles after each frame.
#[test]
fn frames_back_to_back_take_a_cycle_a_word_and_at_most_two_more_each() {
    for framing in FRAMINGS {
        let (random, mut decoder) =
            (&mut Rng::with_seed(2), decoder(&Engine::PAPER, Simulator::Compiled, 0.0, &one_field(framing, 3)));
        let (mut words, mut messages, mut due) = (0, vec![], 1);
        for _ in 0..400 {
            let count = if framing == Framing::Datagram { 1 } else { [1, 2, 30, 700][random.usize(..4)] };
            let own: Vec<_> = (0..count).map(|_| vec![b'A'; random.usize(6..12)]).collect();
            let frame =
                Headers { tags: random.usize(..3), ..Headers::default() }.round(&payload(framing, 1, due, &own));
            decoder.push(&frame, &mut messages).unwrap();
            (words, due) = (words + frame.len().div_ceil(8) as u64, due + count);
        }
        let taken = decoder.figures().cycles;
        decoder.drain(&mut messages).unwrap();
        assert!(
            taken <= words + 2 * 400 && messages.len() as u64 == due - 1,
            "{framing:?}: {taken} cycles for {words} words"
        );
    }
}

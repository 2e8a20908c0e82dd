//! Drives the ports of a simulated feed decoder, cycle by cycle.

use anyhow::{Result, ensure};
use strum::VariantArray;
use weir_bitstreams::feed::{FRAME_BITS, FeedError};
use weir_bitstreams::{BeatKind, Engine, Link, mask};
use weir_files::feed::{Failure, FeedDecoder, Figures, Message, Problem, Protocol};
use weir_sim::Circuit;
use weir_sql::MessageLayout;

use super::program::{self, Route};
use crate::transport::{Simulator, Staller, Stalls};

/// From a load's last word until the decoder runs.
const SETTLING_CYCLES: usize = 4;
/// A decoder that neither takes a word nor gives a beat for this long has hung.
const WATCHDOG_CYCLES: u64 = 1 << 20;

/// Declares the slots of the first words of some ports.
macro_rules! pins {
    (inputs: $($input:ident),*; outputs: $($output:ident),*;) => {
        struct Pins { $($input: usize,)* $($output: usize,)* }

        impl Pins {
            fn of(ports: &weir_sim::Ports) -> Result<Self> {
                Ok(Pins {
                    $($input: ports.input(stringify!($input))?.start,)*
                    $($output: ports.output(stringify!($output))?.start,)*
                })
            }
        }
    };
}

pins! {
    inputs: aresetn, source_waits, s_axis_tdata, s_axis_tkeep, s_axis_tlast, s_axis_tvalid, m_axis_tready,
        s_axis_cfg_tdata, s_axis_cfg_tlast, s_axis_cfg_tvalid;
    outputs: s_axis_tready, m_axis_tdata, m_axis_tuser, m_axis_tid, m_axis_tvalid, beat_frame, beat_message, beat_faults,
        running, idle, error, short_message, expected, session_ended, count_frames, count_other_traffic, count_fragments,
        count_malformed, count_bad_checksums, count_repeats, count_missing;
}

/// The decoder's hardware, with frames sent back to back.
pub struct SimulatedDecoder {
    circuit: Box<dyn Circuit>,
    pins: Pins,
    link: Link,
    staller: Staller,
    /// How many fields each stream has.
    widths: Vec<usize>,
    /// The words so far of a message of several beats.
    gathered: Vec<u64>,
    frames: u64,
    now: u64,
    last_move: u64,
}

impl SimulatedDecoder {
    /// Builds the decoder for an engine's link, and loads it.
    pub fn new(engine: &Engine, simulator: Simulator, stalls: Stalls, protocol: &Protocol) -> Result<Self> {
        let link = Link::new(engine);
        let route = |(tid, layout): (usize, &MessageLayout)| {
            let mut beats: Vec<_> =
                layout.fields.chunks(link.words).map(|own| own.iter().copied().map(Some).collect()).collect();
            beats.resize(beats.len().max(1), vec![]);
            Route { layout: layout.clone(), tid, beats }
        };
        let words = program::load(engine, &Vec::from_iter(protocol.layouts.iter().enumerate().map(route)))?;
        let mut circuit = simulator.build(weir_hdl::feed_design(engine)?, weir_hdl::FEED_TOP, &|_| {})?;
        let pins = Pins::of(circuit.ports())?;
        let mut cycle = |inputs: &[(usize, u64)]| {
            inputs.iter().for_each(|&(slot, value)| circuit.inputs()[slot] = value);
            circuit.step()
        };
        cycle(&[])?;
        cycle(&[(pins.aresetn, 1), (pins.source_waits, 1)])?;
        for (index, &word) in words.iter().enumerate() {
            let is_last = u64::from(index + 1 == words.len());
            cycle(&[(pins.s_axis_cfg_tdata, word), (pins.s_axis_cfg_tlast, is_last), (pins.s_axis_cfg_tvalid, 1)])?;
        }
        (0..SETTLING_CYCLES).try_for_each(|_| cycle(&[(pins.s_axis_cfg_tvalid, 0)]))?;
        ensure!(circuit.outputs()[pins.running] == 1, "the feed decoder refused its configuration");
        circuit.hold(&["aresetn", "source_waits", "s_axis_cfg_tdata", "s_axis_cfg_tlast", "s_axis_cfg_tvalid"])?;
        let (staller, widths) =
            (Staller::new(stalls), protocol.layouts.iter().map(|layout| layout.fields.len()).collect());
        Ok(SimulatedDecoder { circuit, pins, link, staller, widths, gathered: vec![], frames: 0, now: 0, last_move: 0 })
    }

    fn get(&self, slot: usize) -> u64 {
        self.circuit.outputs()[slot]
    }

    /// One cycle, in which the sink may take a beat.
    fn cycle(&mut self, messages: &mut Vec<Message>) -> Result<(), Failure> {
        let takes = !self.staller.stalls();
        self.circuit.inputs()[self.pins.m_axis_tready] = takes.into();
        if takes && self.get(self.pins.m_axis_tvalid) == 1 {
            self.last_move = self.now;
            self.take_beat(messages)?;
        }
        self.now += 1;
        let broken = |problem: String| Failure { frame: 0, number: 0, problem: Problem::Broken(problem) };
        if self.now - self.last_move > WATCHDOG_CYCLES {
            return Err(broken(format!("the feed decoder has moved nothing for {WATCHDOG_CYCLES} cycles")));
        }
        self.circuit.step().map_err(|error| broken(error.to_string()))
    }

    fn take_beat(&mut self, messages: &mut Vec<Message>) -> Result<(), Failure> {
        let (pins, latest) = (&self.pins, self.frames - 1);
        let frame = latest.saturating_sub(latest.wrapping_sub(self.get(pins.beat_frame)) & mask(FRAME_BITS));
        let (stream, number, faults) =
            (self.get(pins.m_axis_tid) as usize, self.get(pins.beat_message), self.get(pins.beat_faults));
        let kind = self.get(pins.m_axis_tuser) >> self.link.flags_end();
        if faults != 0 {
            let field = self.gathered.len() + faults.trailing_zeros() as usize;
            return Err(Failure { frame, number, problem: Problem::Value { stream, field } });
        } else if kind > BeatKind::Tick as u64 {
            let (number, problem) = match FeedError::VARIANTS[self.get(pins.error) as usize] {
                FeedError::Gap => (0, Problem::Gap(self.get(pins.expected))),
                FeedError::Session => (0, Problem::Session),
                FeedError::Short => (self.get(pins.short_message), Problem::Short),
                other => (0, Problem::Broken(format!("the feed decoder has stopped with {other:?}"))),
            };
            return Err(Failure { frame: self.get(pins.count_frames).saturating_sub(1), number, problem });
        }
        let slots = pins.m_axis_tdata..pins.m_axis_tdata + self.link.words;
        self.gathered.extend(&self.circuit.outputs()[slots]);
        if kind == BeatKind::Row as u64 {
            self.gathered.truncate(self.widths[stream]);
            messages.push(Message {
                stream,
                frame,
                number,
                words: std::mem::take(&mut self.gathered),
                cycle: self.now,
            });
        }
        Ok(())
    }
}

impl FeedDecoder for SimulatedDecoder {
    fn push(&mut self, frame: &[u8], messages: &mut Vec<Message>) -> Result<(), Failure> {
        self.frames += 1;
        // Even an empty frame is a word.
        let count = frame.len().div_ceil(8).max(1);
        for index in 0..count {
            while self.staller.stalls() {
                self.cycle(messages)?;
            }
            let (bytes, inputs) = (&frame[8 * index..frame.len().min(8 * index + 8)], self.circuit.inputs());
            inputs[self.pins.s_axis_tdata] = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            inputs[self.pins.s_axis_tkeep] = mask(bytes.len() as u32);
            (inputs[self.pins.s_axis_tlast], inputs[self.pins.s_axis_tvalid]) = ((index + 1 == count).into(), 1);
            while self.get(self.pins.s_axis_tready) == 0 {
                self.cycle(messages)?;
            }
            self.last_move = self.now;
            self.cycle(messages)?;
            self.circuit.inputs()[self.pins.s_axis_tvalid] = 0;
        }
        Ok(())
    }

    fn drain(&mut self, messages: &mut Vec<Message>) -> Result<(), Failure> {
        while self.get(self.pins.idle) == 0 {
            self.cycle(messages)?;
        }
        Ok(())
    }

    fn figures(&self) -> Figures {
        let pins = &self.pins;
        Figures {
            frames: self.get(pins.count_frames),
            other_traffic: self.get(pins.count_other_traffic),
            fragments: self.get(pins.count_fragments),
            malformed: self.get(pins.count_malformed),
            bad_checksums: self.get(pins.count_bad_checksums),
            repeats: self.get(pins.count_repeats),
            missing: self.get(pins.count_missing),
            cycles: self.now,
            has_session_ended: self.get(pins.session_ended) == 1,
        }
    }
}

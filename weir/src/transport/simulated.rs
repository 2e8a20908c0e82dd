//! Drives the ports of a simulated engine, cycle by cycle.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use weir_bitstreams::{Engine, Link};
use weir_query_mapper::{InputLayout, Mapping};
use weir_rtl::netlist::RESET_PORT;
use weir_sim::{Circuit, Ports, State};

use super::memory::{Memory, MemoryModel, SavedMemory};
use super::monitor::Monitor;
use super::stalls::{Staller, Stalls};
use super::{Beat, Beats, Figures, Receiver, Timing, Transport, is_load};

/// An engine that moves no beat for this long has hung. No window or join that an engine can hold takes as long.
const WATCHDOG_CYCLES: u64 = 1 << 24;
/// The last word's way to its register, and through the registers that decode it.
const SETTLING_CYCLES: usize = 4;
/// Input rows whose cycles are remembered: far more than can be in flight without a window or a join.
const REMEMBERED_ROWS: usize = 1 << 12;

/// The slots of one stream's signals.
struct Pins {
    tdata: Range<usize>,
    tuser: usize,
    route: usize,
    tlast: usize,
    tvalid: usize,
    tready: usize,
}

/// What is on the input link, or on the configuration port.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Offered {
    Beat,
    Word,
}

/// What is offered, and whether the sink is ready.
type Handshakes = (Option<Offered>, bool);

/// The transport to a simulated engine.
pub struct Simulated<C: ?Sized = weir_sim::Simulator> {
    circuit: Box<C>,
    link: Link,
    rows_in: Pins,
    rows_out: Pins,
    /// Its `tuser` and `route` are unused.
    words_in: Pins,
    /// Every input but those of the two row links and the memory.
    held: Vec<String>,
    /// The words of the input link that no row of the watched mapping has. They stay 0.
    unused_words: Range<usize>,
    staller: Staller,
    memory: MemoryModel,
    /// How many words of the input link the latest beat had.
    written_words: usize,
    /// What the inputs say, if that is known.
    driven: Option<Handshakes>,
    result: Beat,
    has_ended: bool,
    awaits_flush: bool,
    monitor: Option<Monitor>,

    now: u64,
    last_move: u64,
    first_beat: Option<u64>,
    rows: usize,
    sent_at: Box<[u64; REMEMBERED_ROWS]>,
    timing: Timing,
}

/// All the state of a simulated engine and its memory.
#[derive(Serialize, Deserialize)]
pub struct SavedEngine {
    circuit: State,
    memory: SavedMemory,
    now: u64,
    first_beat: Option<u64>,
    rows: usize,
    timing: Timing,
}

impl SavedEngine {
    pub(crate) fn memory(&self) -> Memory {
        self.memory.memory
    }
}

impl<C: Circuit + ?Sized> Simulated<C> {
    /// Resets the circuit, which must be the engine's.
    pub fn new(engine: &Engine, mut circuit: Box<C>, stalls: Stalls, memory: Memory) -> Result<Self> {
        let (ports, link) = (circuit.ports().clone(), Link::new(engine));
        let reset = ports.input(RESET_PORT)?.start;
        circuit.step()?;
        circuit.inputs()[reset] = 1;
        circuit.step()?;
        let is_steady = |name: &String| !is_row_link(name) && !name.starts_with("m_axi_");
        Ok(Simulated {
            rows_in: pins("s_axis", &["tuser", "tid"], &ports, Ports::input, Ports::output)?,
            rows_out: pins("m_axis", &["tuser", "tdest"], &ports, Ports::output, Ports::input)?,
            words_in: pins("s_axis_cfg", &["tdata", "tdata"], &ports, Ports::input, Ports::output)?,
            monitor: ports.output(weir_hdl::PROBE_PORT).ok().map(|slots| Monitor::new(engine, slots.start)),
            memory: MemoryModel::new(memory, &ports, stalls)?,
            held: ports.inputs.into_iter().map(|port| port.name).filter(is_steady).collect(),
            unused_words: 0..0,
            circuit,
            link,
            staller: Staller::new(stalls),
            written_words: 0,
            driven: None,
            result: Beat::new(link),
            has_ended: false,
            awaits_flush: false,
            now: 0,
            last_move: 0,
            first_beat: None,
            rows: 0,
            sent_at: Box::new([0; _]),
            timing: Timing::default(),
        })
    }

    fn hold(&mut self) -> Result<()> {
        self.circuit.hold(&self.held.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.circuit.hold_slots(self.unused_words.clone());
        Ok(())
    }

    /// One cycle with nothing on offer.
    fn idle(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.cycle(None, receiver).map(drop)
    }

    /// Sets the inputs that tell what is offered, and whether the sink takes a beat.
    fn drive(&mut self, handshakes: Handshakes) {
        let (inputs, (offered, takes)) = (self.circuit.inputs(), handshakes);
        inputs[self.rows_out.tready] = takes.into();
        inputs[self.rows_in.tvalid] = (offered == Some(Offered::Beat)).into();
        inputs[self.words_in.tvalid] = (offered == Some(Offered::Word)).into();
        self.driven = Some(handshakes);
    }

    /// One cycle, in which the sink may take a beat. Tells whether the engine took what is `offered`.
    #[inline(always)]
    fn cycle(&mut self, offered: Option<Offered>, receiver: &mut Receiver) -> Result<bool> {
        let takes = !self.staller.stalls();
        if self.driven != Some((offered, takes)) {
            self.drive((offered, takes));
        }
        let outputs = self.circuit.outputs();
        if let Some(monitor) = &mut self.monitor {
            monitor.sample(outputs);
        }
        let is_taken = match offered {
            Some(Offered::Beat) => outputs[self.rows_in.tready] != 0,
            Some(Offered::Word) => outputs[self.words_in.tready] != 0,
            None => false,
        };
        let (gives, uses_memory) = (takes && outputs[self.rows_out.tvalid] != 0, self.memory.is_needed(outputs));
        if gives {
            self.receive(receiver);
        }
        if uses_memory {
            self.memory.serve(self.circuit.as_mut())?;
        }
        self.now += 1;
        if is_taken || gives || uses_memory {
            self.last_move = self.now;
        } else if self.now - self.last_move >= WATCHDOG_CYCLES {
            bail!("the engine has moved no beat for {WATCHDOG_CYCLES} cycles");
        }
        self.circuit.step()?;
        Ok(is_taken)
    }

    /// Takes the beat that the engine offers.
    fn receive(&mut self, receiver: &mut Receiver) {
        let (outputs, pins) = (self.circuit.outputs(), &self.rows_out);
        self.result.tdata.copy_from_slice(&outputs[pins.tdata.clone()]);
        (self.result.tuser, self.result.route) = (outputs[pins.tuser], outputs[pins.route]);
        self.result.tlast = outputs[pins.tlast] != 0;
        self.has_ended |= self.result.tlast;
        if self.result.is_signal(self.link) {
            self.awaits_flush &= !self.result.is_flushed(self.link);
        } else {
            let row = (self.result.tuser >> self.link.sequence_offset()) as usize;
            self.timing.latency_cycles = self.timing.latency_cycles.max(self.now - self.sent_at[row % REMEMBERED_ROWS]);
        }
        receiver(&self.result);
    }

    /// Offers what is on a stream's inputs until the engine takes it. Returns the cycle in which it did.
    #[inline(always)]
    fn offer(&mut self, offered: Offered, receiver: &mut Receiver) -> Result<u64> {
        while self.staller.stalls() {
            self.idle(receiver)?;
        }
        while !self.cycle(Some(offered), receiver)? {}
        Ok(self.now - 1)
    }

    #[inline(always)]
    fn offer_beat(&mut self, beat: &Beat<&[u64]>, receiver: &mut Receiver) -> Result<u64> {
        let (inputs, pins, count) = (self.circuit.inputs(), &self.rows_in, beat.tdata.len());
        // A call of `memcpy` would take longer.
        let tdata = &mut inputs[pins.tdata.clone()][..count.max(self.written_words)];
        tdata.iter_mut().enumerate().for_each(|(index, word)| *word = beat.tdata.get(index).copied().unwrap_or(0));
        self.written_words = count;
        (inputs[pins.tuser], inputs[pins.route], inputs[pins.tlast]) = (beat.tuser, beat.route, beat.tlast.into());
        self.offer(Offered::Beat, receiver)
    }

    fn offer_beats(&mut self, beats: &Beats, receiver: &mut Receiver) -> Result<()> {
        for beat in beats.iter() {
            if self.has_ended {
                break;
            }
            let taken = self.offer_beat(&beat, receiver)?;
            self.first_beat.get_or_insert(taken);
            self.sent_at[self.rows % REMEMBERED_ROWS] = taken;
            self.rows += usize::from(beat.is_row(self.link));
        }
        Ok(())
    }

    /// Counts the time that `steps` takes, but not the compiling within it.
    fn timed(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (started, built) = (Instant::now(), self.circuit.build_time());
        let outcome = steps(self);
        self.timing.stepping += started.elapsed().saturating_sub(self.circuit.build_time() - built);
        self.timing.cycles = self.first_beat.map_or(0, |first| self.now - first);
        outcome
    }
}

pub fn is_row_link(port: &str) -> bool {
    port.starts_with("s_axis_t") || port.starts_with("m_axis_t")
}

type Lookup = fn(&Ports, &str) -> weir_sim::Result<Range<usize>>;

fn pins(stream: &str, [tuser, route]: &[&str; 2], ports: &Ports, forward: Lookup, backward: Lookup) -> Result<Pins> {
    let slots = |signal: &str| forward(ports, &format!("{stream}_{signal}"));
    Ok(Pins {
        tdata: slots("tdata")?,
        tuser: slots(tuser)?.start,
        route: slots(route)?.start,
        tlast: slots("tlast")?.start,
        tvalid: slots("tvalid")?.start,
        tready: backward(ports, &format!("{stream}_tready"))?.start,
    })
}

impl<C: Circuit + ?Sized> Transport for Simulated<C> {
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()> {
        let is_load = is_load(words);
        self.circuit.release();
        self.unused_words = 0..0;
        self.timed(|this| {
            let start = this.now;
            for (index, &word) in words.iter().enumerate() {
                this.circuit.inputs()[this.words_in.tdata.start] = word;
                this.circuit.inputs()[this.words_in.tlast] = (index + 1 == words.len()).into();
                this.offer(Offered::Word, receiver)?;
            }
            (0..SETTLING_CYCLES).try_for_each(|_| this.idle(receiver))?;
            while this.circuit.outputs()[this.rows_out.tvalid] != 0 {
                this.idle(receiver)?;
            }
            if is_load {
                this.timing =
                    Timing { config_cycles: this.now - start, stepping: this.timing.stepping, ..Timing::default() };
                (this.first_beat, this.rows, this.has_ended) = (None, 0, false);
                this.monitor.iter_mut().for_each(Monitor::forget);
                this.memory.forget();
            } else {
                this.timing.change_cycles += this.now - start;
            }
            Ok(())
        })?;
        self.hold()
    }

    fn send(&mut self, beats: &Beats, receiver: &mut Receiver) -> Result<()> {
        self.timed(|this| this.offer_beats(beats, receiver))?;
        if self.has_ended { Ok(self.circuit.flush()?) } else { Ok(()) }
    }

    fn wait_until(&mut self, cycle: u64, receiver: &mut Receiver) -> Result<()> {
        if cycle == 0 {
            return Ok(());
        }
        let due = *self.first_beat.get_or_insert(self.now) + cycle;
        self.timed(|this| {
            while this.now < due && !this.has_ended {
                this.last_move = this.now;
                this.idle(receiver)?;
            }
            Ok(())
        })
    }

    fn flush(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.timed(|this| {
            if !this.has_ended {
                this.awaits_flush = true;
                let Beat { ref tdata, tuser, route, tlast } = Beat::flush(this.link);
                this.offer_beat(&Beat { tdata, tuser, route, tlast }, receiver)?;
            }
            while this.awaits_flush && !this.has_ended {
                this.idle(receiver)?;
            }
            Ok(())
        })?;
        Ok(self.circuit.flush()?)
    }

    fn finish(&mut self, receiver: &mut Receiver) -> Result<()> {
        self.timed(|this| {
            while !this.has_ended {
                this.idle(receiver)?;
            }
            Ok(())
        })?;
        Ok(self.circuit.flush()?)
    }

    fn timing(&self) -> Timing {
        let cache_misses = self.monitor.as_ref().map(|monitor| monitor.misses);
        Timing { memory: self.memory.traffic, cache_misses, ..self.timing }
    }

    fn memory(&self) -> u64 {
        self.memory.memory.bytes
    }

    fn save(&self) -> Result<SavedEngine> {
        let Simulated { now, first_beat, rows, timing, .. } = *self;
        Ok(SavedEngine { circuit: self.circuit.save()?, memory: self.memory.save(), now, first_beat, rows, timing })
    }

    fn restore(&mut self, state: SavedEngine) -> Result<()> {
        self.circuit.restore(&state.circuit)?;
        self.memory.restore(state.memory);
        (self.now, self.last_move, self.first_beat) = (state.now, state.now, state.first_beat);
        (self.rows, self.timing) = (state.rows, state.timing);
        self.sent_at.fill(state.now);
        (self.written_words, self.driven) = (self.link.words, None);
        self.hold()
    }

    fn watch(&mut self, mapping: &Mapping) {
        // A tick has one word.
        let used =
            mapping.input_layouts().iter().flatten().flat_map(InputLayout::beats).map(<[_]>::len).fold(1, usize::max);
        self.unused_words = self.rows_in.tdata.start + used..self.rows_in.tdata.end;
        self.circuit.inputs()[self.unused_words.clone()].fill(0);
        self.circuit.hold_slots(self.unused_words.clone());
        self.monitor.iter_mut().for_each(|monitor| monitor.watch(mapping.operator_placements()));
    }

    fn operators(&self) -> Option<Figures> {
        self.monitor.as_ref().map(Monitor::figures)
    }
}

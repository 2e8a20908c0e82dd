//! The compiled cycle-accurate simulator: an interpreter that hands over to native code while ports are held.

use std::io::Write;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use weir_rtl::netlist::{Netlist, Op, RESET_PORT};

use crate::compile::{NativeCircuit, Profiler, Statistics, compile};
use crate::constants::Constants;
use crate::interpreter::Interpreter;
use crate::memories::Memories;
use crate::model::Model;
use crate::waveform::Waveform;
use crate::{Circuit, Error, Ports, Result, State, frozen};

/// Held cycles before compiling. They let the last configuration words arrive and stale values leave the pipelines.
const WARM_UP_CYCLES: u64 = 64;
/// Roughly the interpreted cycles that take as long as one compilation.
const BREAK_EVEN_CYCLES: u64 = 1024;
/// The mean cycles between the samples of the first profile.
const SAMPLING_INTERVAL: u64 = 64;
/// What a run allocates beside the memories, with a margin: a failed allocation would abort.
const FIXED_BYTES: usize = 64 << 20;
const BYTES_PER_NODE: usize = 200;

/// Runs a netlist, exact to the cycle.
///
/// While ports are held, state on which no output, kept register or kept memory depends may fall behind.
pub struct Simulator {
    netlist: Arc<Netlist>,
    ports: Ports,
    inputs: Vec<u64>,
    outputs: Vec<u64>,
    interpreter: Interpreter,
    hold: Option<Hold>,
    /// While there is one, it has the state and the interpreter is idle.
    native: Option<(NativeCircuit, Profiler)>,
    /// While its cycles last.
    waveform: Option<Waveform>,
    /// One whose cycles have yet to come.
    later_waveform: Option<Waveform>,
    traced: Range<u64>,
    cycle: u64,
    /// The next that has more to do than to run native code: a sample's, or the first that is traced. With no code, any.
    next_stop: u64,
    warm_up: u64,
    sampling_interval: u64,
    build_time: Duration,
}

struct Hold {
    /// A flag for each input slot.
    slots: Vec<bool>,
    /// The cycle in which it began, and that after which the circuit is compiled.
    start: u64,
    compiles_after: u64,
}

impl Simulator {
    /// Fails if an output follows an input within a cycle, or if the host has too little memory.
    pub fn new(netlist: Arc<Netlist>) -> Result<Self> {
        let started = Instant::now();
        let memories = Memories::new(&netlist, FIXED_BYTES + BYTES_PER_NODE * netlist.nodes.len())?;
        check_outputs(&netlist)?;
        let ports = Ports::of(&netlist);
        let inputs = vec![0; ports.input_slots()];
        let mut outputs = vec![0; ports.output_slots()];
        let interpreter = Interpreter::new(&netlist, &ports, &inputs, memories);
        interpreter.write_outputs(&mut outputs);
        let (hold, native, waveform, build_time) = (None, None, None, started.elapsed());
        Ok(Self {
            netlist,
            ports,
            inputs,
            outputs,
            interpreter,
            hold,
            native,
            waveform,
            later_waveform: None,
            traced: u64::MAX..u64::MAX,
            cycle: 0,
            next_stop: 0,
            warm_up: WARM_UP_CYCLES,
            sampling_interval: SAMPLING_INTERVAL,
            build_time,
        })
    }

    /// Sets how many held cycles pass before compiling, from the next hold on. Each hold too short to repay its compilation raises this.
    pub fn compile_after(&mut self, cycles: u64) {
        self.warm_up = cycles;
    }

    /// Sets the mean cycles between the samples of the first profile, from the next compilation on.
    ///
    /// All later waits are in proportion. With 1, fast paths start right after their profile.
    pub fn sample_every(&mut self, cycles: NonZeroU64) {
        self.sampling_interval = cycles.get();
    }

    /// Writes a VCD of these cycles, counted from power-up. The interpreter runs them.
    ///
    /// It has the signals of each module whose path `shown` accepts: `""` for the top, `"lanes_0.input"` further down.
    pub fn trace(
        &mut self,
        file: impl Write + Send + 'static,
        cycles: Range<u64>,
        shown: impl Fn(&str) -> bool,
    ) -> Result<()> {
        self.later_waveform = Some(Waveform::new(Box::new(file), &self.netlist, &shown)?);
        self.traced = cycles.start.max(self.cycle)..cycles.end;
        self.next_stop = 0;
        Ok(())
    }

    /// The traced cycles begin or end.
    #[cold]
    fn switch_waveform(&mut self) -> Result<()> {
        self.flush()?;
        self.waveform = None;
        if self.traced.contains(&self.cycle) {
            self.interpret();
            self.waveform = self.later_waveform.take();
        }
        self.waveform.as_mut().map_or(Ok(()), |waveform| waveform.begin(self.cycle, &self.interpreter.values))
    }

    /// The size of the compiled code, while there is any.
    pub fn statistics(&self) -> Option<Statistics> {
        self.native.as_ref().map(|(native, _)| native.statistics())
    }

    /// The circuit that this one is from now on, if the held ports never change and only `outputs` are wanted.
    ///
    /// It starts in the present state, keeps the names of what is left, and has no held port but the reset, which must
    /// be held inactive. Its reset lasts `longer_reset` cycles more than the port's, and spares the configuration.
    pub fn frozen(&mut self, outputs: &[&str], longer_reset: u64) -> Result<Netlist> {
        self.interpret();
        let reset = self.ports.input(RESET_PORT)?.start;
        let held = match &self.hold {
            Some(hold) if hold.slots[reset] && self.inputs[reset] & 1 == 1 => &hold.slots,
            _ => return Err(Error::ResetNotHeld),
        };
        frozen::freeze(&self.netlist, &self.ports, &self.interpreter, held, outputs, longer_reset)
    }

    /// Leaves the state with the interpreter, settled on the present inputs.
    fn interpret(&mut self) {
        if let Some((native, _)) = self.native.take() {
            self.interpreter.resume(native.cells());
            self.next_stop = 0;
        }
        match &mut self.waveform {
            Some(waveform) => self.interpreter.settle(&self.inputs, |node| waveform.note(node)),
            None => self.interpreter.settle(&self.inputs, drop),
        }
    }

    /// The last edge has set a rare register, so it was the last that the code could run, and its outputs are wrong.
    #[cold]
    fn deoptimise(&mut self) {
        self.interpret();
        self.interpreter.write_outputs(&mut self.outputs);
        // One flag often sets others further down a pipeline, so the next compilation waits for those.
        self.hold.iter_mut().for_each(|hold| hold.compiles_after = self.cycle + BREAK_EVEN_CYCLES);
    }

    fn record(&mut self) -> Result<()> {
        self.waveform.as_mut().map_or(Ok(()), |waveform| waveform.half_cycle(&self.interpreter.values))
    }

    /// A cycle that has more to do than to run the native code.
    #[inline(never)]
    fn step_slowly(&mut self) -> Result<()> {
        if self.cycle == self.traced.start || self.cycle == self.traced.end {
            self.switch_waveform()?;
        }
        let Some((native, profiler)) = &mut self.native else { return self.step_uncompiled() };
        if self.cycle == profiler.next_sample {
            let started = Instant::now();
            profiler.sample(native, &self.inputs, &mut self.interpreter.memories)?;
            self.build_time += started.elapsed();
        }
        let traced = Some(self.traced.start).filter(|&start| start > self.cycle);
        self.next_stop = profiler.next_sample.min(traced.unwrap_or(u64::MAX));
        self.step_natively();
        Ok(())
    }

    #[inline(always)]
    fn step_natively(&mut self) {
        self.cycle += 1;
        let (native, _) = self.native.as_mut().expect("it has been compiled");
        if native.step(&self.inputs, &mut self.outputs, &mut self.interpreter.memories) {
            self.deoptimise();
        }
    }

    fn step_uncompiled(&mut self) -> Result<()> {
        self.cycle += 1;
        self.interpret();
        self.record()?;
        self.interpreter.clock();
        self.interpret();
        self.record()?;
        self.interpreter.write_outputs(&mut self.outputs);
        if let Some(hold) =
            self.hold.as_ref().filter(|hold| self.cycle > hold.compiles_after && self.waveform.is_none())
        {
            let started = Instant::now();
            let model = specialise(&mut self.interpreter, &self.inputs, &hold.slots);
            let native = compile(model, &self.inputs, &mut self.interpreter.memories)?;
            let profiler = Profiler::new(&native, self.cycle, self.sampling_interval);
            self.native = Some((native, profiler));
            self.build_time += started.elapsed();
        }
        Ok(())
    }
}

impl Circuit for Simulator {
    fn ports(&self) -> &Ports {
        &self.ports
    }

    #[inline]
    fn inputs(&mut self) -> &mut [u64] {
        &mut self.inputs
    }

    #[inline]
    fn outputs(&self) -> &[u64] {
        &self.outputs
    }

    #[inline(always)]
    fn step(&mut self) -> Result<()> {
        if self.cycle >= self.next_stop {
            return self.step_slowly();
        }
        self.step_natively();
        Ok(())
    }

    fn hold(&mut self, ports: &[&str]) -> Result<()> {
        let mut slots = vec![false; self.inputs.len()];
        for name in ports {
            slots[self.ports.input(name)?].fill(true);
        }
        self.release();
        self.hold = Some(Hold { slots, start: self.cycle, compiles_after: self.cycle.saturating_add(self.warm_up) });
        Ok(())
    }

    fn hold_slots(&mut self, slots: Range<usize>) {
        self.hold.iter_mut().for_each(|hold| hold.slots[slots.clone()].fill(true));
    }

    fn release(&mut self) {
        if self.hold.take().is_some_and(|hold| self.cycle - hold.start < BREAK_EVEN_CYCLES) && self.native.is_some() {
            self.warm_up = (self.warm_up * 4).min(BREAK_EVEN_CYCLES);
        }
        self.interpret();
    }

    fn save(&self) -> Result<State> {
        Ok(State::of(
            &self.netlist,
            &self.inputs,
            &self.interpreter,
            self.native.iter().flat_map(|(native, _)| native.cells()),
        ))
    }

    fn restore(&mut self, state: &State) -> Result<()> {
        self.release();
        state.restore(&self.netlist, &mut self.inputs, &mut self.interpreter)?;
        self.interpret();
        self.interpreter.write_outputs(&mut self.outputs);
        Ok(())
    }

    fn build_time(&self) -> Duration {
        self.build_time
    }

    fn flush(&mut self) -> Result<()> {
        self.waveform.iter_mut().chain(&mut self.later_waveform).try_for_each(Waveform::flush)
    }
}

/// The circuit with the constants of a hold folded, and the rare flags that have not been set.
fn specialise(interpreter: &mut Interpreter, inputs: &[u64], held: &[bool]) -> Model {
    let general = Constants::find(interpreter, held).fold(&interpreter.model);
    let values = general.values(inputs, &interpreter.memories);
    let constants = Constants::speculate(&general, &values, &interpreter.memories, held);
    constants.note_used_bits(&mut interpreter.memories);
    // What only the rare logic reads must be right when that starts.
    let mut model = general.clone();
    model.keep_all_state();
    let flags = (0..general.lines.len()).filter(|&line| general.is_unset_rare_flag(line));
    model.watch(flags.filter(|&line| constants.could_change(line)));
    constants.fold(&model)
}

fn check_outputs(netlist: &Netlist) -> Result<()> {
    let mut follows_input = Vec::<bool>::with_capacity(netlist.nodes.len());
    for node in &netlist.nodes {
        follows_input
            .push(matches!(node.op, Op::Input { .. }) || node.op.operands().any(|id| follows_input[id.index()]));
    }
    match netlist.outputs.iter().find(|port| port.words.iter().any(|word| follows_input[word.index()])) {
        Some(port) => Err(Error::CombinationalPath { output: port.name.clone() }),
        None => Ok(()),
    }
}

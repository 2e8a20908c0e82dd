//! Writes the pipelined primitives: delay lines, multipliers and dividers.

use super::body::Body;
use super::{constant, pack, range, slice};
use crate::netlist::{Divider, Multiplier, Op};

/// The bits of each operand that a DSP48 multiplies, beside a sign.
const DSP_BITS: [u32; 2] = [24, 17];

/// Synthesis makes a shift-register LUT of three stages or more. A short line stays in flip-flops, which are quicker,
/// and of which a part has twice as many.
const MIN_SRL_STAGES: usize = 3;
const MAX_FLIP_FLOP_STAGES: usize = 8;

/// The names of the pipelines' outputs, which are declared before the logic that feeds them.
pub struct Pipelines {
    delays: Vec<String>,
    products: Vec<[String; 2]>,
    divisions: Vec<[String; 2]>,
}

/// A number that counts `2^shift` times in a product.
#[derive(Clone)]
struct PartialProduct {
    name: String,
    width: u32,
    shift: u32,
    /// Its top bits that are known to be 0. With none it is signed.
    zeros: u32,
}

impl PartialProduct {
    /// The bits that it takes, with a sign if that is asked for.
    fn size(&self, has_sign: bool) -> u32 {
        self.width - self.zeros + u32::from(has_sign && self.zeros > 0)
    }

    /// `count` of its bits from `first` on, which may reach past its top.
    fn bits(&self, first: u32, count: u32) -> String {
        let own = count.min(self.size(false) - first);
        let fill = if self.zeros > 0 { "1'd0".to_owned() } else { slice(&self.name, self.width, self.width - 1, 1) };
        let extension = (own < count).then(|| format!("{{{}{{{fill}}}}}", count - own));
        pack([slice(&self.name, self.width, first, own)].into_iter().chain(extension))
    }
}

impl Body<'_> {
    pub fn declare_pipelines(&mut self) -> Pipelines {
        let netlist = self.netlist;
        let mut output = |name: &str, make: fn(u32) -> Op, index: u32, like| {
            let wanted = self.suggested(self.reader(make(index))).unwrap_or_else(|| format!("{name}{index}"));
            let name = self.names.claim(&wanted);
            emit!(self.text, "wire {}{name};", range(netlist.width(like)));
            self.name_reader(make(index), name.clone());
            name
        };
        let delays =
            (0..).zip(&netlist.delays).map(|(i, delay)| output("delayed", Op::Delayed, i, delay.input)).collect();
        let products = (0..).zip(&netlist.multipliers).map(|(i, unit)| {
            [output("product_low", Op::ProductLow, i, unit.a), output("product_high", Op::ProductHigh, i, unit.a)]
        });
        let products = products.collect();
        let divisions = (0..).zip(&netlist.dividers).map(|(i, unit)| {
            [output("quotient", Op::Quotient, i, unit.divisor), output("remainder", Op::Remainder, i, unit.divisor)]
        });
        Pipelines { delays, products, divisions: divisions.collect() }
    }

    pub fn connect_pipelines(&mut self, outputs: &Pipelines) {
        let netlist = self.netlist;
        for (delay, output) in netlist.delays.iter().zip(&outputs.delays) {
            let oldest = self.delay(
                &format!("{output}_line"),
                self.value(delay.input),
                netlist.width(delay.input),
                delay.cycles,
            );
            emit!(self.text, "assign {output} = {oldest};");
        }
        for (index, (unit, [low, high])) in netlist.multipliers.iter().zip(&outputs.products).enumerate() {
            let product = self.multiplier(&format!("multiplier{index}"), unit);
            emit!(self.text, "assign {{{high}, {low}}} = {product};");
        }
        for (index, (unit, outputs)) in netlist.dividers.iter().zip(&outputs.divisions).enumerate() {
            for (output, value) in outputs.iter().zip(self.divider(&format!("divider{index}"), unit)) {
                emit!(self.text, "assign {output} = {value};");
            }
        }
    }

    /// `value` as it was `cycles` edges ago.
    fn delay(&mut self, name: &str, value: String, width: u32, cycles: usize) -> String {
        if cycles == 0 {
            return value;
        }
        let total = width * cycles as u32;
        if (MIN_SRL_STAGES..=MAX_FLIP_FLOP_STAGES).contains(&cycles) {
            emit!(self.text, "(* keep = \"true\" *)");
        }
        let line = self.register(name, total, &constant(0, total));
        let older = (cycles > 1).then(|| slice(&line, total, 0, total - width));
        self.load(&line, &pack([value].into_iter().chain(older)));
        slice(&line, total, total - width, width)
    }

    /// A register if the latency allows one here, or else a wire.
    fn stage_or_wire(&mut self, registered: bool, name: &str, width: u32, value: &str) -> String {
        if registered { self.stage(name, width, value) } else { self.wire(name, width, value) }
    }

    /// The stages are operands, partial products, their sums by row, and the total. A latency under 4 drops the
    /// registers after the rows, then those after the operands, then those after the products.
    fn multiplier(&mut self, name: &str, unit: &Multiplier) -> String {
        let width = self.netlist.width(unit.a);
        let [a, b] = [(unit.a, "a", DSP_BITS[0]), (unit.b, "b", DSP_BITS[1])].map(|(operand, side, bits)| {
            let operand = self.stage_or_wire(unit.latency >= 3, &format!("{name}_{side}"), width, &self.value(operand));
            self.split(&operand, width, bits)
        });
        let mut rows = Vec::new();
        for (i, a) in a.iter().enumerate() {
            let mut products = Vec::new();
            for (j, b) in b.iter().enumerate() {
                let (value, width) = (format!("$signed({}) * $signed({})", a.name, b.name), a.width + b.width);
                let name = self.stage_or_wire(unit.latency >= 2, &format!("{name}_product{i}_{j}"), width, &value);
                let zeros = if a.zeros > 0 && b.zeros > 0 { a.zeros + b.zeros } else { 0 };
                products.push(PartialProduct { name, width, shift: b.shift, zeros });
            }
            let width = a.width + width;
            let row = self.sum(&format!("{name}_row{i}_sum"), &products).bits(0, width);
            let name = self.stage_or_wire(unit.latency >= 4, &format!("{name}_row{i}"), width, &row);
            rows.push(PartialProduct { name, width, shift: a.shift, zeros: 0 });
        }
        let total = self.sum(&format!("{name}_sum"), &rows).bits(0, 2 * width);
        let total = self.stage(&format!("{name}_total"), 2 * width, &total);
        self.delay(&format!("{name}_line"), total, 2 * width, unit.latency.saturating_sub(4))
    }

    /// A tree of adders, each only as wide as its two terms overlap. One adder of all terms takes half as many LUTs again.
    fn sum(&mut self, name: &str, terms: &[PartialProduct]) -> PartialProduct {
        if let [only] = terms {
            return only.clone();
        }
        let (low, high) = terms.split_at(terms.len().div_ceil(2));
        let (low, high) = (self.sum(&format!("{name}0"), low), self.sum(&format!("{name}1"), high));
        let (apart, has_sign) = (high.shift - low.shift, low.zeros == 0 || high.zeros == 0);
        let size = (low.size(has_sign) - apart).max(high.size(has_sign)) + 1;
        let top =
            self.wire(&format!("{name}_top"), size, &format!("{} + {}", low.bits(apart, size), high.bits(0, size)));
        let (zeros, zero) = (u32::from(!has_sign), (!has_sign).then(|| constant(0, 1)));
        let (width, value) = (apart + size + zeros, pack([low.bits(0, apart), top].into_iter().chain(zero)));
        PartialProduct { name: self.wire(name, width, &value), width, shift: low.shift, zeros }
    }

    /// Cuts a signed operand into signed pieces of at most `bits + 1` bits, of which only the top can be negative.
    fn split(&mut self, operand: &str, total: u32, bits: u32) -> Vec<PartialProduct> {
        let count = (total - 1).div_ceil(bits).max(1);
        let piece = |index| {
            let shift = index * bits;
            let (width, value) = if index + 1 < count {
                (bits + 1, format!("{{1'd0, {}}}", slice(operand, total, shift, bits)))
            } else {
                (total - shift, slice(operand, total, shift, total - shift))
            };
            let zeros = u32::from(index + 1 < count);
            PartialProduct { name: self.wire(&format!("{operand}{index}"), width, &value), width, shift, zeros }
        };
        (0..count).map(piece).collect()
    }

    /// Non-restoring division, a bit a stage, which costs one LUT for each bit of a stage. The signed `high` is the
    /// remainder so far, less the divisor if it is negative. Quotient bits enter `low` as the dividend's leave it.
    fn divider(&mut self, name: &str, unit: &Divider) -> [String; 2] {
        let width = self.netlist.width(unit.divisor);
        let [high, mut low, mut divisor] =
            [unit.dividend_high, unit.dividend_low, unit.divisor].map(|node| self.identifier(node));
        let fits = self.delay(&format!("{name}_fits"), format!("{high} < {divisor}"), 1, width as usize - 1);
        let mut high = self.wire(&format!("{name}_high"), width + 1, &format!("{{1'd0, {high}}}"));
        for stage in 0..width {
            let adds = format!("{high}[{width}]");
            let top = format!("{}, {}", slice(&high, width + 1, 0, width), slice(&low, width, width - 1, 1));
            // One subtractor does both: taking off the complement and a borrow adds.
            let less = format!("{{{top}, 1'd0}} - ({{1'd0, {divisor}, 1'd0}} ^ {{{}{{{adds}}}}})", width + 2);
            let less = self.wire(&format!("{name}_less{stage}"), width + 2, &less);
            let negative = format!("{less}[{}]", width + 1);
            let rest = (width > 1).then(|| slice(&low, width, 0, width - 1));
            let next_low = pack([format!("~{negative}")].into_iter().chain(rest));
            if stage + 1 == width {
                let restored = format!("{{{top}}} + ({adds} ? {{{divisor}, 1'd0}} : {})", constant(0, width + 1));
                let restored = self.wire(&format!("{name}_restored"), width + 1, &restored);
                let [restored, reduced] = [slice(&restored, width + 1, 0, width), slice(&less, width + 2, 1, width)];
                let results = [(next_low, "low"), (format!("{negative} ? {restored} : {reduced}"), "high")];
                [low, high] = results.map(|(value, part)| {
                    let value = format!("({fits}) ? ({value}) : {}", constant(0, width));
                    self.stage(&format!("{name}_{part}{stage}"), width, &value)
                });
            } else {
                high = self.stage(&format!("{name}_high{stage}"), width + 1, &slice(&less, width + 2, 1, width + 1));
                low = self.stage(&format!("{name}_low{stage}"), width, &next_low);
                divisor = self.stage(&format!("{name}_divisor{stage}"), width, &divisor);
            }
        }
        [low, high]
    }
}

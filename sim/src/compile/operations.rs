//! The machine instructions of each pure operation. Every value is 64 bits wide, and zero above its node's width.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};
use cranelift_frontend::FunctionBuilder;
use weir_rtl::netlist::{Node, NodeId, Op, mask};

use crate::model::Model;

/// A pure node, from the values of its operands in order.
pub(super) fn pure(f: &mut FunctionBuilder, model: &Model, node: Node, operands: &[Value]) -> Value {
    use Op::*;
    let width_of = |id: NodeId| model.nodes[id.index()].width;
    let (width, x, y) = (node.width, operands[0], operands[operands.len() - 1]);
    match node.op {
        Not(_) => match comparison(f, x).filter(|_| width == 1) {
            Some((test, [x, y])) => compare(f, test.complement(), x, y),
            None => f.ins().bxor_imm_u(x, mask(width) as i64),
        },
        And(a, b) => match [(a, x), (b, y)].map(|(id, value)| negated(f, model.op(id), value)) {
            [_, Some(y)] => f.ins().band_not(x, y),
            [Some(x), _] => f.ins().band_not(y, x),
            _ => f.ins().band(x, y),
        },
        Or(..) => f.ins().bor(x, y),
        Xor(..) => f.ins().bxor(x, y),
        Add(..) => {
            let sum = f.ins().iadd(x, y);
            truncate(f, sum, width)
        }
        Sub(..) => {
            let difference = f.ins().isub(x, y);
            truncate(f, difference, width)
        }
        Eq(..) => compare(f, IntCC::Equal, x, y),
        Lt(..) => compare(f, IntCC::UnsignedLessThan, x, y),
        SignedLt(a, _) => {
            let [x, y] = [x, y].map(|value| align_left(f, value, width_of(a)));
            compare(f, IntCC::SignedLessThan, x, y)
        }
        Shl(_, amount) => {
            let (shifted, zero) = (f.ins().ishl(x, y), f.ins().iconst(I64, 0));
            let shifted = unless_too_far(f, model, amount, y, shifted, zero);
            truncate(f, shifted, width)
        }
        Shr(_, amount) => {
            let (shifted, zero) = (f.ins().ushr(x, y), f.ins().iconst(I64, 0));
            unless_too_far(f, model, amount, y, shifted, zero)
        }
        SignedShr(_, amount) => {
            let (signed, most) = (sign_extend(f, x, width), f.ins().iconst(I64, 63));
            let amount = unless_too_far(f, model, amount, y, y, most);
            let shifted = f.ins().sshr(signed, amount);
            truncate(f, shifted, width)
        }
        // A product with the bit is shorter than a test and a move.
        Mux(_, _, clear) if model.op(clear) == Const(0) => f.ins().imul(x, operands[1]),
        Mux(..) => f.ins().select(x, operands[1], y),
        Slice(a, low) => {
            let shifted = if low == 0 { x } else { f.ins().ushr_imm_u(x, i64::from(low)) };
            if low + width == width_of(a) { shifted } else { truncate(f, shifted, width) }
        }
        ZeroExtend(_) => x,
        SignExtend(a) => {
            let signed = sign_extend(f, x, width_of(a));
            truncate(f, signed, width)
        }
        Parity(_) => {
            let ones = f.ins().popcnt(x);
            truncate(f, ones, 1)
        }
        op => unreachable!("{op:?} reads state"),
    }
}

/// One half of the signed product of two `width`-bit words.
pub(super) fn product(f: &mut FunctionBuilder, factors: [Value; 2], width: u32, high: bool) -> Value {
    let half = if high {
        let (x, y) = (align_left(f, factors[0], width), sign_extend(f, factors[1], width));
        f.ins().smulhi(x, y)
    } else {
        f.ins().imul(factors[0], factors[1])
    };
    truncate(f, half, width)
}

/// The quotient of one word, or the dividend for a divisor of 0.
pub(super) fn quotient(f: &mut FunctionBuilder, dividend: Value, divisor: Value) -> Value {
    let one = f.ins().iconst(I64, 1);
    let safe = f.ins().umax(divisor, one);
    f.ins().udiv(dividend, safe)
}

/// From that [`quotient`], the hardware's quotient or remainder, which are 0 for a divisor of 0.
pub(super) fn narrow_division(
    f: &mut FunctionBuilder,
    [dividend, divisor, quotient]: [Value; 3],
    remainder: bool,
) -> Value {
    let result = if remainder {
        let product = f.ins().imul(quotient, divisor);
        f.ins().isub(dividend, product)
    } else {
        quotient
    };
    f.ins().select(divisor, result, divisor)
}

/// The same for a dividend of two `width`-bit words, by Knuth's algorithm D on digits of 32 bits. A call would make
/// Cranelift move the bases out of their registers.
pub(super) fn wide_division(
    f: &mut FunctionBuilder,
    [high, low, divisor]: [Value; 3],
    width: u32,
    remainder: bool,
) -> Value {
    let (fits, [zero, one]) =
        (f.ins().icmp(IntCC::UnsignedLessThan, high, divisor), [0, 1].map(|word| f.ins().iconst(I64, word)));
    // With the divisor's top bit set, the estimate of each digit is at most 2 too large.
    let divisor = f.ins().umax(divisor, one);
    let (shift, low) = (f.ins().clz(divisor), align_left(f, low, width));
    let (divisor, dividend) = (f.ins().ishl(divisor, shift), f.ins().iconcat(low, high));
    let dividend = f.ins().ushr_imm_u(dividend, i64::from(64 - width));
    let dividend = f.ins().ishl(dividend, shift);
    let (low, mut rest) = f.ins().isplit(dividend);
    let [upper, lower] = digits(f, divisor);
    let mut quotient = zero;
    for digit in digits(f, low) {
        let (estimate, left) = (f.ins().udiv(rest, upper), f.ins().urem(rest, upper));
        let (needed, left) = (f.ins().imul(estimate, lower), append(f, left, digit));
        let (lack, is_over) = (f.ins().isub(needed, left), compare(f, IntCC::UnsignedGreaterThan, needed, left));
        let is_far = compare(f, IntCC::UnsignedGreaterThan, lack, divisor);
        let excess = f.ins().ishl(is_over, is_far);
        let exact = f.ins().isub(estimate, excess);
        let (taken, whole) = (f.ins().imul(exact, divisor), append(f, rest, digit));
        (quotient, rest) = (append(f, quotient, exact), f.ins().isub(whole, taken));
    }
    let result = if remainder { f.ins().ushr(rest, shift) } else { quotient };
    f.ins().select(fits, result, zero)
}

/// The upper one first.
fn digits(f: &mut FunctionBuilder, word: Value) -> [Value; 2] {
    [f.ins().ushr_imm_u(word, 32), truncate(f, word, 32)]
}

fn append(f: &mut FunctionBuilder, word: Value, digit: Value) -> Value {
    let moved = f.ins().ishl_imm_u(word, 32);
    f.ins().bor(moved, digit)
}

pub(super) fn truncate(f: &mut FunctionBuilder, value: Value, width: u32) -> Value {
    if width == 64 { value } else { f.ins().band_imm_u(value, mask(width) as i64) }
}

/// The low bytes, as a type of their own. A constant stays one, so that a store can hold it.
pub(super) fn narrow(f: &mut FunctionBuilder, value: Value, bytes: usize) -> Value {
    let ty = Type::int_with_byte_size(bytes as u16).expect("it is a machine word");
    match definition(f, value) {
        _ if ty == I64 => value,
        Some(InstructionData::UnaryImm { opcode: Opcode::Iconst, imm }) => f.ins().iconst(ty, imm),
        _ => f.ins().ireduce(ty, value),
    }
}

fn align_left(f: &mut FunctionBuilder, value: Value, width: u32) -> Value {
    if width == 64 { value } else { f.ins().ishl_imm_u(value, i64::from(64 - width)) }
}

fn sign_extend(f: &mut FunctionBuilder, value: Value, width: u32) -> Value {
    let left = align_left(f, value, width);
    if width == 64 { left } else { f.ins().sshr_imm_u(left, i64::from(64 - width)) }
}

fn compare(f: &mut FunctionBuilder, test: IntCC, x: Value, y: Value) -> Value {
    let holds = f.ins().icmp(test, x, y);
    f.ins().uextend(I64, holds)
}

fn definition(f: &FunctionBuilder, value: Value) -> Option<InstructionData> {
    Some(f.func.dfg.insts[f.func.dfg.value_def(value).inst()?])
}

/// The test and the operands of a value that [`compare`] has just made.
fn comparison(f: &FunctionBuilder, value: Value) -> Option<(IntCC, [Value; 2])> {
    let InstructionData::Unary { opcode: Opcode::Uextend, arg } = definition(f, value)? else { return None };
    let InstructionData::IntCompare { cond, args, .. } = definition(f, arg)? else { return None };
    Some((cond, args))
}

/// The operand of a value that has just been made for the operation `op`, if that is a negation.
fn negated(f: &FunctionBuilder, op: Op, value: Value) -> Option<Value> {
    let InstructionData::Binary { opcode: Opcode::Bxor, args: [operand, _] } = definition(f, value)? else {
        return None;
    };
    matches!(op, Op::Not(_)).then_some(operand)
}

/// `near` if a shift's amount is under 64, where the processor would wrap it, and otherwise `far`.
fn unless_too_far(f: &mut FunctionBuilder, model: &Model, id: NodeId, amount: Value, near: Value, far: Value) -> Value {
    let node = model.nodes[id.index()];
    if node.width <= 6 || matches!(node.op, Op::Const(..64)) {
        return near;
    }
    let is_near = f.ins().icmp_imm_u(IntCC::UnsignedLessThan, amount, 64);
    f.ins().select(is_near, near, far)
}

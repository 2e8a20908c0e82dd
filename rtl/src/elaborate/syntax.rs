//! rust-hdl's syntax tree, with the paths that it leaves as strings parsed.

use rust_hdl_core::ast::{
    VerilogBlockOrConditional as Otherwise, VerilogExpression as Hdl, VerilogLink, VerilogOp, VerilogOpUnary,
    VerilogStatement,
};

use super::{Translated, parse};

pub enum Statement {
    Assign {
        target: Path,
        value: Expression,
    },
    Link {
        target: Path,
        source: Expression,
    },
    If {
        test: Expression,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// An arm with no pattern is `_`.
    Match {
        test: Expression,
        arms: Vec<(Option<Expression>, Vec<Statement>)>,
    },
    For {
        variable: String,
        range: std::ops::Range<usize>,
        body: Vec<Statement>,
    },
}

pub enum Expression {
    Integer(u64),
    Bool(bool),
    Path(Path),
    Length(Path),
    Unary(Unary, Box<Expression>),
    Binary(Binary, Box<Expression>, Box<Expression>),
    Bits { word: Box<Expression>, width: u32, offset: Box<Expression> },
    ReplaceBit { word: Box<Expression>, index: Box<Expression>, bit: Box<Expression> },
}

/// A field, a loop variable or a variant. rust-hdl drops `self.` and writes `.` and `::` alike.
pub struct Path {
    pub steps: Vec<Step>,
    /// The same, for messages.
    pub text: String,
    pub origin: Origin,
}

/// What is known of a path's first name.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// `.val()` or `.next` followed it.
    Field,
    /// Nothing followed it.
    Bare,
    /// rust-hdl has dropped whatever followed it.
    Unknown,
}

pub enum Step {
    Name(String),
    Index(Expression),
}

#[derive(Clone, Copy)]
pub enum Unary {
    Not,
    Negate,
    All,
    Any,
    Parity,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    /// `&&`, which does not look at its right side after a constant `false`.
    AndThen,
    /// `||`, which does not look at its right side after a constant `true`.
    OrElse,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Appends the bounds of every loop: the only part of a syntax tree that depends on the instance.
pub fn loop_bounds(block: &[VerilogStatement], bounds: &mut Vec<u64>) {
    for statement in block {
        match statement {
            VerilogStatement::If(conditional) => {
                loop_bounds(&conditional.then, bounds);
                loop_bounds(otherwise(&conditional.otherwise), bounds);
            }
            VerilogStatement::Match(cases) => cases.cases.iter().for_each(|case| loop_bounds(&case.block, bounds)),
            VerilogStatement::Loop(repeat) => {
                bounds.extend([repeat.from.as_usize() as u64, repeat.to.as_usize() as u64]);
                loop_bounds(&repeat.block, bounds);
            }
            _ => {}
        }
    }
}

fn otherwise(branch: &Otherwise) -> &[VerilogStatement] {
    match branch {
        Otherwise::Block(block) => block,
        Otherwise::Conditional(statement) => std::slice::from_ref(statement),
        Otherwise::None => &[],
    }
}

pub fn block(statements: &[VerilogStatement]) -> Translated<Vec<Statement>> {
    statements.iter().filter(|statement| !matches!(statement, VerilogStatement::Comment(_))).map(statement).collect()
}

fn statement(hdl: &VerilogStatement) -> Translated<Statement> {
    Ok(match hdl {
        VerilogStatement::Assignment(Hdl::Signal(target), value) => {
            let signal = target.strip_suffix("$next").ok_or(format!("only `.next` can be assigned, not `{target}`"))?;
            Statement::Assign { target: parse::target(signal)?, value: expression(value)? }
        }
        VerilogStatement::Link(links) => match links.as_slice() {
            [VerilogLink::Forward(link)] => Statement::Link {
                target: parse::target(&link.other_name)?,
                source: parse::expression(&link.owner_name)?,
            },
            _ => return Err("a link must be between bundles".into()),
        },
        VerilogStatement::If(conditional) => Statement::If {
            test: expression(&conditional.test)?,
            then: block(&conditional.then)?,
            otherwise: block(otherwise(&conditional.otherwise))?,
        },
        VerilogStatement::Match(cases) => {
            let arms = cases.cases.iter().map(|case| {
                let pattern = (case.condition != "default").then(|| parse::expression(&case.condition));
                Ok((pattern.transpose()?, block(&case.block)?))
            });
            Statement::Match { test: expression(&cases.test)?, arms: arms.collect::<Translated<_>>()? }
        }
        VerilogStatement::Loop(repeat) => Statement::For {
            variable: repeat.index.clone(),
            range: repeat.from.as_usize()..repeat.to.as_usize(),
            body: block(&repeat.block)?,
        },
        _ => return Err("a statement must be an assignment to `.next`, a link, `if`, `match` or `for`".into()),
    })
}

fn expression(hdl: &Hdl) -> Translated<Expression> {
    let inner = |hdl: &Hdl| expression(hdl).map(Box::new);
    Ok(match hdl {
        Hdl::Signal(text) => match parse::expression(text)? {
            Expression::Path(path) => Expression::Path(Path { origin: Origin::Unknown, ..path }),
            other => other,
        },
        // Only its text gives all of a literal's bits.
        Hdl::Literal(literal) => {
            let text = format!("{literal:x}");
            match text.split_once("'h").map(|(width, digits)| (width, u64::from_str_radix(digits, 16))) {
                Some(("1", Ok(bit))) => Expression::Bool(bit == 1),
                Some((_, Ok(number))) => Expression::Integer(number),
                _ => return Err(format!("a literal must be from 0 to 2^64 - 1, not {text}")),
            }
        }
        Hdl::Paren(operand) => expression(operand)?,
        Hdl::Signed(operand) => Expression::Unary(Unary::Signed, inner(operand)?),
        Hdl::Unary(operator, operand) => Expression::Unary(unary(operator), inner(operand)?),
        Hdl::Binary(left, operator, right) => Expression::Binary(binary(operator), inner(left)?, inner(right)?),
        Hdl::Index(word, index) => Expression::Bits { word: inner(word)?, width: 1, offset: inner(index)? },
        Hdl::Slice(word, width, offset) => {
            Expression::Bits { word: inner(word)?, width: *width as u32, offset: inner(offset)? }
        }
        Hdl::IndexReplace(word, index, bit) => {
            Expression::ReplaceBit { word: inner(word)?, index: inner(index)?, bit: inner(bit)? }
        }
        Hdl::Cast(..) | Hdl::Unsigned(_) => return Err("rust-hdl's casts do not apply; assign to a Word".into()),
    })
}

fn unary(operator: &VerilogOpUnary) -> Unary {
    match operator {
        VerilogOpUnary::Not => Unary::Not,
        VerilogOpUnary::Neg => Unary::Negate,
        VerilogOpUnary::All => Unary::All,
        VerilogOpUnary::Any => Unary::Any,
        VerilogOpUnary::Xor => Unary::Parity,
    }
}

fn binary(operator: &VerilogOp) -> Binary {
    match operator {
        VerilogOp::Add => Binary::Add,
        VerilogOp::Sub => Binary::Subtract,
        VerilogOp::Mul => Binary::Multiply,
        VerilogOp::LogicalAnd => Binary::AndThen,
        VerilogOp::LogicalOr => Binary::OrElse,
        VerilogOp::BitXor => Binary::Xor,
        VerilogOp::BitAnd => Binary::And,
        VerilogOp::BitOr => Binary::Or,
        VerilogOp::Shl => Binary::ShiftLeft,
        VerilogOp::Shr => Binary::ShiftRight,
        VerilogOp::Eq => Binary::Equal,
        VerilogOp::Ne => Binary::NotEqual,
        VerilogOp::Lt => Binary::Less,
        VerilogOp::Le => Binary::LessOrEqual,
        VerilogOp::Gt => Binary::Greater,
        VerilogOp::Ge => Binary::GreaterOrEqual,
    }
}

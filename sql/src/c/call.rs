//! Calls from SQL: how its values enter a function, and how the result comes back.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::ast::Function;
use super::graph::{Graph, Id};
use super::integer::Number;
use super::interpreter::Interpreter;
use super::memory::{Place, Value};
use super::types::{Integer, Struct, Type};
use super::window::{self, WindowInput};
use super::{Result, refuse};
use crate::bounds::Bounds;
use crate::hint::Hint;
use crate::{Binary, Expr, Op, Span, Unary};

/// A function that SQL may call.
pub struct Callee {
    interpreter: Rc<Interpreter>,
    function: Rc<Function>,
    work: Cell<usize>,
}

/// The values that a column can have, where it is not NULL.
type Range = RangeInclusive<i64>;

/// A number that SQL gives to C: an argument, or a field of a row.
pub struct Input {
    pub name: String,
    pub is_double: bool,
}

pub enum Signature {
    Scalar {
        arguments: Vec<Input>,
    },
    Window {
        fields: Vec<Input>,
        rows: usize,
    },
    /// A function of the current row; with a state, a pattern function or a state function.
    Row {
        fields: Vec<Input>,
        state: Option<State>,
    },
}

/// The struct that a partial match or a key holds. It takes a word for each number in it.
#[derive(Clone, PartialEq, Eq)]
pub struct State(Rc<Struct>);

pub struct Inlined {
    pub value: Expr,
    /// BOOLEAN, BIGINT or DOUBLE.
    pub ty: crate::Type,
}

impl State {
    pub fn words(&self) -> usize {
        Type::Struct(self.0.clone()).layout().cells
    }

    /// A number among its fields as SQL sees it, over columns that are the state's words.
    pub fn field(&self, name: &str, word_bits: u32, span: Span) -> Option<Inlined> {
        let field = self.0.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name) && field.ty.is_number())?;
        let mut graph = Graph::new(word_bits);
        graph.span = span;
        let id = graph.stored(field.offset, &field.ty);
        let (id, ty) = graph.output(id, &field.ty);
        Some(Inlined { value: graph[id].expr.clone(), ty })
    }
}

impl Graph {
    /// A column on its way into C. An unsigned type takes it modulo its size; for a signed one that is an overflow.
    fn input(&mut self, index: usize, range: &Range, to: &Type) -> Id {
        let (&low, &high) = (range.start(), range.end());
        let id = if low == high { self.constant(low) } else { self.column(index, Bounds::new(low, high)) };
        match *to {
            Type::Integer(to) if to.signed => self.check(id, to.bounds()),
            Type::Integer(to) => self.convert(Number { id, ty: Integer::LONG }, to),
            _ => id,
        }
    }

    /// A column that is a word of state.
    fn stored(&mut self, index: usize, ty: &Type) -> Id {
        self.column(index, if let Type::Integer(ty) = ty { self.words_of(*ty) } else { Bounds::double() })
    }

    /// A number on its way to SQL.
    fn output(&mut self, id: Id, ty: &Type) -> (Id, crate::Type) {
        match *ty {
            Type::Integer(Integer::BOOL) => (id, crate::Type::Boolean),
            Type::Integer(ty) => (self.true_value(Number { id, ty }), crate::Type::BigInt),
            _ => (id, crate::Type::Double),
        }
    }
}

/// One call, on its own copy of the interpreter.
struct Call<'a> {
    interpreter: Interpreter,
    function: &'a Rc<Function>,
    work: &'a Cell<usize>,
    parameters: Vec<Type>,
}

impl Callee {
    pub(super) fn new(interpreter: &Rc<Interpreter>, function: &Rc<Function>) -> Self {
        Callee { interpreter: interpreter.clone(), function: function.clone(), work: Cell::new(0) }
    }

    pub fn name(&self) -> &str {
        &self.function.name.text
    }

    /// The steps that its last call took to unroll.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    /// Faults in the values that enter and leave are laid to `span`.
    fn begin(&self, span: Span) -> Result<Call<'_>> {
        let mut interpreter = Interpreter::clone(&self.interpreter);
        let types = self
            .function
            .parameters
            .iter()
            .map(|parameter| Ok(interpreter.declared_type(parameter)?.unwrap_or(Type::Void)));
        let parameters = types.collect::<Result<_>>()?;
        interpreter.graph.span = span;
        Ok(Call { interpreter, function: &self.function, work: &self.work, parameters })
    }

    pub fn signature(&self) -> Result<Signature> {
        let input = |name: &str, ty: &Type| Input { name: name.to_owned(), is_double: *ty == Type::Double };
        let fields = |row: &Type| match row {
            Type::Struct(row) if row.fields.iter().all(|field| field.ty.is_number()) => {
                Some(row.fields.iter().map(|field| input(&field.name, &field.ty)).collect())
            }
            _ => None,
        };
        let Call { parameters, interpreter, .. } = self.begin(Span::default())?;
        let mut cells = parameters.iter().chain([&self.function.result]).flat_map(Type::cells);
        if interpreter.graph.word_bits < 64 && cells.any(|ty| ty == Type::Double) {
            let message = "this function takes or gives a double, which a 32-bit engine lacks";
            return refuse(self.function.name.span, message, Hint::WiderEngine);
        }
        let signature = match &parameters[..] {
            all if all.iter().all(Type::is_number) => {
                Some(Signature::Scalar { arguments: all.iter().map(|ty| input("", ty)).collect() })
            }
            [Type::Array(row, rows)] => fields(row).map(|fields| Signature::Window { fields, rows: *rows }),
            [row] => fields(row).map(|fields| Signature::Row { fields, state: None }),
            [row, Type::Struct(state)] => {
                fields(row).map(|fields| Signature::Row { fields, state: Some(State(state.clone())) })
            }
            _ => None,
        };
        let message = "a function that SQL calls must take numbers, (Row), (const Row win[N]) or (Row, State &), \
            where a Row is a struct of numbers";
        signature.map_or_else(|| refuse(self.function.name.span, message, None), Ok)
    }

    /// A scalar function of columns with these ranges. It is NULL if any of them is.
    pub fn scalar(&self, arguments: &[Range], span: Span) -> Result<Inlined> {
        let mut call = self.begin(span)?;
        let cells = call.inputs(arguments);
        let (result, ty, _) = call.run(cells, span)?;
        let graph = &call.interpreter.graph;
        let build = |op| Expr::folded(op, span, graph.word_bits);
        let unguarded = (0..arguments.len()).filter(|&index| !passes_null(graph, result, index));
        let tests = unguarded.map(|index| build(Op::Unary(Unary::IsNull, Expr::column(index, span))));
        let any_null = tests.fold(Expr::constant(Some(0), span), |any, test| build(Op::Binary(Binary::Or, any, test)));
        Ok(Inlined { value: build(Op::If(any_null, Expr::constant(None, span), graph[result].expr.clone())), ty })
    }

    /// A function of a row whose fields have these ranges, and the words of its state that change. In a pattern
    /// those count only where it is true. Columns are the fields, which must not be NULL, and then the state's words.
    pub fn row(&self, fields: &[Range], is_in_pattern: bool, span: Span) -> Result<(Inlined, Vec<(usize, Expr)>)> {
        let mut call = self.begin(span)?;
        let mut cells = call.inputs(fields);
        let graph = &mut call.interpreter.graph;
        let words = call.parameters[1..].iter().flat_map(Type::cells).zip(fields.len()..);
        let before: Vec<Id> = words.map(|(ty, index)| graph.stored(index, &ty)).collect();
        cells.extend(&before);
        let (result, ty, places) = call.run(cells, span)?;
        let shared = places.iter().zip(&self.function.parameters).skip(1).filter(|(_, parameter)| parameter.reference);
        let after: Vec<Id> = shared.flat_map(|(place, _)| call.interpreter.load(place).cells).collect();
        let graph = &mut call.interpreter.graph;
        let holds = if is_in_pattern { graph.truth(result) } else { graph.constant(1) };
        let changed = graph.assuming(holds, &after).into_iter().enumerate().filter(|(word, id)| before[*word] != *id);
        let updates = changed.map(|(word, id)| (word, graph[id].expr.clone())).collect();
        Ok((Inlined { value: graph[result].expr.clone(), ty }, updates))
    }

    /// A window function on rows whose fields have these ranges. Its columns are the list that comes with it, whose
    /// own columns are the fields, which must not be NULL.
    pub fn window(&self, fields: &[Range], span: Span) -> Result<(Inlined, Vec<WindowInput>)> {
        let mut call = self.begin(span)?;
        let admitted = call.inputs(fields);
        let graph = &mut call.interpreter.graph;
        let cell = |cell: usize| {
            let Bounds { low, high } = graph[admitted[cell % fields.len()]].bounds;
            graph.column(fields.len() + cell, Bounds::new(low.min(0), high.max(0)))
        };
        let cells: Vec<Id> = (0..call.parameters[0].layout().cells).map(cell).collect();
        let (result, ty, _) = call.run(cells.clone(), span)?;
        let (value, past) = window::lower(&mut call.interpreter.graph, result, &admitted, &cells);
        Ok((Inlined { value, ty }, past))
    }
}

impl Call<'_> {
    /// The first cells of the parameters, read from columns with these ranges.
    fn inputs(&mut self, ranges: &[Range]) -> Vec<Id> {
        let types = self.parameters.iter().flat_map(Type::cells);
        ranges
            .iter()
            .zip(types)
            .enumerate()
            .map(|(index, (range, to))| self.interpreter.graph.input(index, range, &to))
            .collect()
    }

    /// Runs the function on the cells of all its parameters. Gives the result, its type, and where they lie.
    fn run(&mut self, cells: Vec<Id>, span: Span) -> Result<(Id, crate::Type, Vec<Place>)> {
        if !self.function.result.is_number() {
            let message =
                format!("a function that SQL calls must return a number, not {}", self.function.result.kind());
            return refuse(self.function.name.span, message, None);
        }
        let mut cells = cells.into_iter();
        let mut places = Vec::new();
        for (parameter, ty) in self.function.parameters.iter().zip(&self.parameters) {
            let value = Value { ty: ty.clone(), cells: cells.by_ref().take(ty.layout().cells).collect() };
            let place = self.interpreter.allocate(value, parameter.specifier.constant, parameter.name.span)?;
            places.push(Place { is_pointer: matches!(ty, Type::Array(..)) && !parameter.reference, ..place });
        }
        let id = self.interpreter.run(self.function, places.clone())?.cells[0];
        self.work.set(self.interpreter.graph.work);
        self.interpreter.graph.span = span;
        let (id, ty) = self.interpreter.graph.output(id, &self.function.result);
        Ok((id, ty, places))
    }
}

/// Whether the result is sure to be NULL when a column is, so that no test for that is needed.
fn passes_null(graph: &Graph, result: Id, column: usize) -> bool {
    #[derive(Clone, Copy, PartialEq)]
    enum Certainty {
        Null,
        NoFault,
        Nothing,
    }
    let mut sure: Vec<Certainty> = Vec::new();
    for id in 0..=result {
        let op = graph[id].op.map(|&operand| sure[operand]);
        let has = |wanted| op.operands().any(|operand| *operand == wanted);
        sure.push(match op {
            Op::Column(index) if index == column => Certainty::Null,
            _ if has(Certainty::Nothing) => Certainty::Nothing,
            Op::If(_, Certainty::Null, Certainty::Null) | Op::Binary(_, Certainty::Null, Certainty::Null) => {
                Certainty::Null
            }
            Op::If(..) | Op::Binary(Binary::And | Binary::Or, ..) if has(Certainty::Null) => Certainty::Nothing,
            _ if has(Certainty::Null) => Certainty::Null,
            _ if graph[id].may_fault => Certainty::Nothing,
            _ => Certainty::NoFault,
        });
    }
    sure[result] == Certainty::Null
}

//! What a plan says about the data that would exercise it.

use std::collections::{BTreeMap, BTreeSet};

use weir_sql::{
    Aggregate, Binary, Expr, Frame, JoinWindow, Match, Node, Op, Operator, OverFunction, Plan, Program, RowExtent,
    Term, TimeExtent, TimeWindow, Top,
};

/// The input columns that a value is made from: each a stream, and one of its used columns.
type Origins = BTreeSet<(usize, usize)>;

#[derive(Default)]
pub struct Hints {
    /// For an input column, the constants that it, or what is made from it, is compared with.
    pub constants: BTreeMap<(usize, usize), Vec<i64>>,
    /// For a stream, the lengths in nanoseconds of the windows that its rows reach.
    pub durations: BTreeMap<usize, Vec<i128>>,
    /// With fewer different keys than this, a join of many sides would give a flood of rows.
    pub least_keys: usize,
}

impl Hints {
    pub fn new(plans: &[Plan]) -> Self {
        let mut hints = Hints::default();
        for plan in plans {
            let (mut columns, mut streams): (Vec<Vec<Origins>>, Vec<BTreeSet<usize>>) = (vec![], vec![]);
            for node in &plan.nodes {
                let own = if let Operator::Scan(stream) = node.operator { Some(stream) } else { None };
                let reached: BTreeSet<usize> =
                    node.inputs.iter().flat_map(|&i| &streams[i]).copied().chain(own).collect();
                for &stream in &reached {
                    hints.durations.entry(stream).or_default().extend(durations(plan, node));
                }
                streams.push(reached);
                let inputs: Vec<Origins> = node.inputs.iter().flat_map(|&input| columns[input].clone()).collect();
                columns.push(Tracer { hints: &mut hints, plan }.node(node, inputs));
            }
        }
        hints
    }
}

fn durations(plan: &Plan, node: &Node) -> Vec<i128> {
    let range = |function: &OverFunction| match function {
        OverFunction::Aggregate(_, Frame::Range(ticks)) => Some(*ticks),
        _ => None,
    };
    let ticks = match &node.operator {
        Operator::TimeWindow(TimeWindow { extent, .. }) | Operator::Top(Top { extent, .. }) => match *extent {
            TimeExtent::Fixed { size, slide, .. } => vec![size, slide],
            _ => Vec::from_iter(extent.reach()),
        },
        Operator::AsOf(as_of) => Vec::from_iter(as_of.offset.filter(|&offset| offset != -1)),
        Operator::Over(over) => over.functions.iter().filter_map(range).collect(),
        Operator::Match(found) => found.within.into_iter().collect(),
        Operator::Join(weir_sql::Join { window: JoinWindow::Interval { low, high }, .. }) => vec![*low, *high],
        _ => vec![],
    };
    let input = node.inputs.first().map(|&input| &plan.nodes[input]);
    let tick = input.and_then(|input| Some(input.columns[input.time?].ty.tick())).unwrap_or(1);
    ticks.into_iter().filter(|&ticks| ticks != 0).map(|ticks| i128::from(ticks).abs() * i128::from(tick)).collect()
}

struct Tracer<'a> {
    hints: &'a mut Hints,
    plan: &'a Plan,
}

impl Tracer<'_> {
    /// The origins of a node's columns, from those of all its inputs' columns.
    fn node(&mut self, node: &Node, input: Vec<Origins>) -> Vec<Origins> {
        let made: Vec<Origins> = match &node.operator {
            Operator::Scan(stream) => {
                return (0..node.columns.len()).map(|column| [(*stream, column)].into()).collect();
            }
            Operator::Project(expressions) => return self.trace(expressions, &input),
            Operator::Union => {
                let width = node.columns.len();
                return (0..width).map(|i| input.iter().skip(i).step_by(width).flatten().copied().collect()).collect();
            }
            Operator::TimeWindow(window) => {
                let (bounds, keys) = (vec![Origins::new(); 2], self.trace(&window.keys, &input));
                return [bounds, keys, window.aggregates.iter().map(|a| self.aggregate(a, &input)).collect()].concat();
            }
            Operator::Match(found) => return self.pattern(found, &input),
            Operator::Filter(condition) => self.conditions([condition], &input),
            Operator::RowWindow(window) => {
                if let RowExtent::Until(condition) = &window.extent {
                    self.trace([condition], &input);
                }
                window.aggregates.iter().map(|aggregate| self.aggregate(aggregate, &input)).collect()
            }
            Operator::Over(over) => {
                let function = |function: &OverFunction| match function {
                    OverFunction::Aggregate(aggregate, _) => self.aggregate(aggregate, &input),
                    OverFunction::Lag { value, .. } => self.one(value, &input),
                    OverFunction::RowNumber | OverFunction::Recurrence(..) => Origins::new(),
                };
                over.functions.iter().map(function).collect()
            }
            Operator::Join(join) => {
                if let JoinWindow::Rows(rows) = &join.window
                    && rows.len() > 2
                {
                    self.hints.least_keys = rows.iter().copied().fold(self.hints.least_keys, usize::max);
                }
                self.conditions(&join.conditions, &input)
            }
            Operator::AsOf(_) | Operator::Positional => vec![],
            Operator::Top(_) => vec![Origins::new()],
            Operator::Lead(lead) => self.trace(lead.values.iter().map(|(value, _)| value), &input),
        };
        [input, made].concat()
    }

    fn pattern(&mut self, found: &Match, input: &[Origins]) -> Vec<Origins> {
        let term = |term: &Term| match term {
            Term::Current(value) | Term::Previous { value, .. } => self.one(value, input),
            Term::First(row) | Term::Last(row) => self.one(&row.value, input),
            Term::Aggregate { aggregate, .. } => self.aggregate(aggregate, input),
            Term::Classifier | Term::MatchNumber | Term::State(_) | Term::StateAfter { .. } => Origins::new(),
        };
        let terms: Vec<Origins> = found.terms.iter().map(term).collect();
        self.trace(found.variables.iter().map(|variable| &variable.condition), &terms);
        [self.trace(&found.keys, input), self.trace(&found.measures, &terms)].concat()
    }

    fn aggregate(&mut self, aggregate: &Aggregate, input: &[Origins]) -> Origins {
        self.trace(&aggregate.filter, input);
        self.one(&aggregate.argument, input)
    }

    /// Conditions make no columns.
    fn conditions<'e>(&mut self, conditions: impl IntoIterator<Item = &'e Expr>, input: &[Origins]) -> Vec<Origins> {
        self.trace(conditions, input);
        vec![]
    }

    fn one(&mut self, expression: &Expr, input: &[Origins]) -> Origins {
        self.trace([expression], input).swap_remove(0)
    }

    /// The origins of each expression. It notes the comparisons on the way.
    fn trace<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>, input: &[Origins]) -> Vec<Origins> {
        let (program, mut origins) = (Program::new(expressions), Vec::<Origins>::new());
        for (op, _) in &program.steps {
            if let Op::Binary(Binary::Compare(_) | Binary::CompareUnsigned(_), a, b) = *op {
                self.compare(&origins[a], program.steps[b].0);
                self.compare(&origins[b], program.steps[a].0);
            }
            origins.push(match op {
                Op::Column(column) => input[*column].clone(),
                _ => op.operands().flat_map(|&operand| &origins[operand]).copied().collect(),
            });
        }
        program.results.iter().map(|&step| origins[step].clone()).collect()
    }

    fn compare(&mut self, origins: &Origins, with: Op<usize>) {
        let constant = match with {
            Op::Constant(word) => word,
            Op::Parameter(index) => self.plan.parameters[index].default,
            _ => None,
        };
        // What is made of several columns may be their product.
        let factor = |constant: i64| if origins.len() > 1 && constant > 0 { constant.isqrt() } else { constant };
        for &origin in origins {
            self.hints.constants.entry(origin).or_default().extend(constant.map(factor));
        }
    }
}

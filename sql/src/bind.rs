//! From the syntax tree to a typed plan: names are resolved, and all scaling is made explicit.

mod aggregate;
mod arithmetic;
mod array;
mod c_call;
mod c_state;
mod calendar;
mod call;
mod choice;
mod compare;
mod connector;
mod convert;
mod distinct;
mod double;
mod expression;
mod grouping;
mod integers;
mod join;
mod moving_average;
mod navigation;
mod over;
mod pattern;
mod period;
mod query;
mod quotient;
mod rank;
mod relation;
mod scope;
mod select;
mod sort;
mod stage;
mod statement;
mod statistics;
mod stream;
mod subscribe;
mod table;
mod text;
mod time;
mod typed;
mod wide;
mod window;

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use self::relation::Relation;
use self::subscribe::Text;
use crate::facts::Facts;
use crate::graph::Graph;
use crate::hint::Hint;
use crate::inferred::DECLARATIONS;
use crate::syntax::ast::Name;
use crate::{
    Column, Diagnostic, Dictionary, Lineage, Loader, NodeId, Operator, Plan, Sources, Span, limits, names, optimise,
    syntax,
};

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

pub(crate) struct Binder<'a> {
    /// All but the nodes, which `graph` holds until the end.
    plan: Plan,
    graph: Graph,
    load: Loader<'a>,
    /// Statements that go before the query's own.
    declarations: String,
    /// The tables of the streams, in order.
    streams: Vec<(String, Relation)>,
    /// The text that is being bound.
    text: Text,
    /// The views and outputs of the earlier queries that have been bound again, by their numbers.
    published: BTreeMap<usize, Vec<(String, Relation)>>,
    /// How many of the streams, and of the parameters, belong to a query that is already running.
    running: (usize, usize),
    /// How many operations have been built.
    operations: Cell<usize>,
}

impl<'a> Binder<'a> {
    pub fn new(word_bits: u32, load: Loader<'a>) -> Self {
        let plan = Plan {
            word_bits,
            streams: Vec::new(),
            parameters: Vec::new(),
            nodes: Vec::new(),
            outputs: Vec::new(),
            dictionary: Dictionary::new(word_bits),
            sources: Sources::default(),
            kept: Vec::new(),
            publications: Vec::new(),
        };
        Binder {
            plan,
            graph: Graph::default(),
            load,
            declarations: String::new(),
            streams: Vec::new(),
            text: Text::new(0, Vec::new(), word_bits),
            published: BTreeMap::new(),
            running: (0, 0),
            operations: Cell::new(0),
        }
    }

    pub fn declaring(self, declarations: &str) -> Self {
        Binder { declarations: declarations.to_owned(), ..self }
    }

    pub fn with_running(mut self, running: &Plan) -> Result<Self> {
        running.streams.iter().try_for_each(|stream| self.adopt_stream(stream))?;
        self.plan.parameters.clone_from(&running.parameters);
        self.plan.dictionary.clone_from(&running.dictionary);
        self.plan.publications.clone_from(&running.publications);
        self.text.query = running.publications.len();
        self.running = (running.streams.len(), running.parameters.len());
        Ok(self)
    }

    /// The plan also computes what is `wanted` of its operators.
    pub fn compile(mut self, path: &Path, text: &str, wanted: &[Lineage]) -> Result<Plan> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        self.plan.sources.add(path, text);
        let declarations = !self.declarations.is_empty();
        let declarations = declarations.then(|| self.plan.sources.add(Path::new(DECLARATIONS), &self.declarations));
        for file in declarations.into_iter().chain([0]) {
            syntax::parse(&self.plan.sources, file)?.iter().try_for_each(|statement| self.statement(statement))?;
        }
        if self.plan.outputs.is_empty() {
            let end = text.trim_end().len() as u32;
            let error = self.error(Span { file: 0, start: end, end }, "the query has no output");
            return Err(error.hint(Hint::AddOutput));
        }
        for node in &self.graph.nodes {
            if let Operator::Scan(stream) = node.operator {
                self.plan.streams[stream].time = node.time;
                self.plan.streams[stream].used = node.time.into_iter().collect();
            }
        }
        let names = self.finish_text().into_iter().map(|(name, _)| name).collect();
        wanted.iter().try_for_each(|wanted| self.keep(wanted))?;
        optimise::plan(std::mem::take(&mut self.graph), &mut self.plan)?;
        self.check_word_fits_streams()?;
        self.publish(names);
        Ok(self.plan)
    }

    fn bits(&self) -> u32 {
        self.plan.word_bits
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.plan.sources.diagnostic(span, message)
    }

    /// The query's text at `span`, as a message quotes it.
    fn quote(&self, span: Span) -> String {
        names::quote(self.plan.sources.text(span))
    }

    fn unknown<'n>(&self, what: &str, name: &Name, known: impl IntoIterator<Item = &'n str>) -> Diagnostic {
        names::unknown(&self.plan.sources, name.span, what, &name.text, known)
    }

    fn at_most(&self, count: usize, limit: usize, what: &str, span: Span) -> Result<()> {
        if count > limit { Err(self.error(span, format!("there may be at most {limit} {what}"))) } else { Ok(()) }
    }

    fn check_width(&self, columns: usize, span: Span) -> Result<()> {
        self.at_most(columns, limits::COLUMNS, "columns in a row", span)
    }

    /// Refuses a name that comes twice.
    fn distinct<'n>(&self, what: &str, names: impl IntoIterator<Item = &'n Name>) -> Result<()> {
        let mut seen = HashSet::new();
        match names.into_iter().find(|name| !seen.insert(name.text.to_lowercase())) {
            Some(name) => Err(self.repeated(what, name)),
            None => Ok(()),
        }
    }

    fn repeated(&self, what: &str, name: &Name) -> Diagnostic {
        self.error(name.span, format!("there is already {what} {}", names::quote(&name.text)))
    }

    /// Adds a node whose columns are those that it carries from its inputs, and then `made`.
    fn node(
        &mut self,
        operator: Operator,
        inputs: Vec<NodeId>,
        made: Vec<(Column, Facts)>,
        span: Span,
    ) -> Result<NodeId> {
        let id = self.graph.add(operator, inputs, made, span);
        self.note_lineage(id);
        self.at_most(id + 1, limits::OPERATORS, "streams and operators in a query", span)?;
        self.at_most(self.graph.chains[id], limits::CHAIN, "operators in a row", span)?;
        self.check_width(self.width(id), span)?;
        Ok(id)
    }

    fn width(&self, node: NodeId) -> usize {
        self.graph.nodes[node].columns.len()
    }
}

//! The views and outputs of earlier queries. When an added query names one, that query's text is bound again.

use std::sync::Arc;

use super::relation::Relation;
use super::statement::Function;
use super::{Binder, Result};
use crate::c::Library;
use crate::syntax::ast::{Name, Statement};
use crate::{Lineage, NodeId, Operator, Publication, optimise, syntax};

/// What belongs to one query's text.
pub struct Text {
    /// The query's number.
    pub query: usize,
    /// Streams, views and the WITH clauses in scope. A later one hides an earlier one of its name.
    pub tables: Vec<(String, Relation)>,
    pub outputs: Vec<(String, Relation)>,
    pub functions: Vec<Function>,
    pub c_functions: Library,
    /// How many of its operators have been given a lineage.
    operators: usize,
}

impl Text {
    pub fn new(query: usize, tables: Vec<(String, Relation)>, word_bits: u32) -> Self {
        let (outputs, functions, operators) = Default::default();
        Text { query, tables, outputs, functions, c_functions: Library::new(word_bits), operators }
    }

    /// The SQL function of that name.
    pub fn function(&self, name: &Name) -> Option<&Function> {
        self.functions.iter().find(|function| name.is(&function.name))
    }
}

impl Binder<'_> {
    /// The view or output of that name in the latest query that has one.
    pub(super) fn subscribe(&mut self, name: &Name) -> Option<Result<Relation>> {
        let earlier = &self.plan.publications[..self.text.query];
        let query = earlier.iter().rposition(|publication| publication.names.iter().any(|known| name.is(known)))?;
        if !self.published.contains_key(&query)
            && let Err(error) = self.bind_again(query)
        {
            return Some(Err(error));
        }
        self.published[&query].iter().find(|(known, _)| name.is(known)).map(|(_, relation)| Ok(relation.clone()))
    }

    fn bind_again(&mut self, query: usize) -> Result<()> {
        let publication = Arc::clone(&self.plan.publications[query]);
        let sources = &publication.sources;
        let file = self.plan.sources.add(sources.path(0), sources.file(0));
        // A stream that was declared later must not hide one of the views that this text could name.
        let streams = self.streams[..publication.streams].to_vec();
        let text = Text::new(query, streams, self.bits());
        let outer = std::mem::replace(&mut self.text, text);
        for statement in syntax::parse(&self.plan.sources, file)? {
            match &statement {
                Statement::Stream(_) | Statement::Parameter { .. } => {}
                Statement::Include(name) => {
                    let path = sources.included(&name.text);
                    let text = sources.files().skip(1).find(|&(other, _)| other == path).map_or("", |(_, text)| text);
                    self.include_text(&path, text)?;
                }
                Statement::Output(output) => drop(self.result(output)?),
                Statement::View(_) | Statement::Function { .. } => self.statement(&statement)?,
            }
        }
        let relations = self.finish_text();
        self.published.insert(query, relations);
        self.text = outer;
        Ok(())
    }

    /// Does to a text's operators what must come out the same in every plan. Returns its views, and then its outputs.
    pub(super) fn finish_text(&mut self) -> Vec<(String, Relation)> {
        let is_view = |(name, _): &&(String, Relation)| self.plan.streams.iter().all(|stream| stream.name != *name);
        let relations: Vec<_> = self.text.tables.iter().filter(is_view).chain(&self.text.outputs).cloned().collect();
        let roots: Vec<NodeId> = relations.iter().map(|(_, relation)| relation.node).collect();
        optimise::filter_keys_first(&mut self.graph, &roots, self.text.query, self.plan.word_bits);
        optimise::push_filters_down(&mut self.graph, &roots, self.text.query, self.plan.word_bits);
        for id in 0..self.graph.nodes.len() {
            if self.graph.nodes[id].operator == Operator::Union
                && self.graph.nodes[id].lineage[0].query == self.text.query
            {
                let waits = self.graph.nodes[id].time.is_some() && self.has_state_upstream(id);
                self.graph.nodes[id].lineage[0].has_state = waits;
            }
        }
        relations
    }

    /// Only the rows of an operator with state can be behind others.
    fn has_state_upstream(&self, id: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![id], vec![false; self.graph.nodes.len()]);
        while let Some(id) = pending.pop() {
            let node = &self.graph.nodes[id];
            if !node.lineage.is_empty() && node.operator != Operator::Union {
                return true;
            }
            pending.extend(node.inputs.iter().filter(|&&input| !std::mem::replace(&mut seen[input], true)));
        }
        false
    }

    /// Numbers a new node, if it is one that may hold state.
    pub(super) fn note_lineage(&mut self, id: NodeId) {
        let node = &mut self.graph.nodes[id];
        if !matches!(node.operator, Operator::Scan(_) | Operator::Filter(_) | Operator::Project(_)) {
            let (query, operator, columns) = (self.text.query, self.text.operators, (0..node.columns.len()).collect());
            node.lineage.push(Lineage { query, operator, columns, has_state: true });
            self.text.operators += 1;
        }
    }

    /// Has the plan compute these columns of one of its operators, whether or not an output reads them.
    pub(super) fn keep(&mut self, wanted: &Lineage) -> Result<()> {
        let is_wanted = |lineage: &Lineage| (lineage.query, lineage.operator) == (wanted.query, wanted.operator);
        let Some(id) = self.graph.nodes.iter().position(|node| node.lineage.iter().any(is_wanted)) else {
            return Ok(());
        };
        let span = self.graph.nodes[id].span;
        let all = self.columns_of(id, span);
        let kept =
            self.project(id, wanted.columns.iter().filter_map(|&column| all.get(column).cloned()).collect(), span)?;
        self.plan.kept.push(kept.node);
        Ok(())
    }

    /// Lets later queries read the finished plan's views and outputs.
    pub(super) fn publish(&mut self, names: Vec<String>) {
        let Binder { plan, text, .. } = self;
        let streams = plan.streams.len();
        let mut publication = Publication { names, sources: plan.sources.clone(), streams, order: Vec::new() };
        // The plan has its number only once its own publication is there.
        plan.publications.push(Arc::default());
        let lineages = plan.insertion_order().into_iter().flat_map(|node| &plan.nodes[node].lineage);
        publication.order = lineages.filter(|own| own.query == text.query).map(|own| own.operator).collect();
        plan.publications[text.query] = Arc::new(publication);
    }
}

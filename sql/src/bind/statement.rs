//! Statements: views, functions, parameters, included files and outputs.

use std::path::Path;
use std::rc::Rc;

use super::relation::Field;
use super::scope::Scope;
use super::typed::{Kind, Typed};
use super::{Binder, Result, call};
use crate::facts::Facts;
use crate::hint::Hint;
use crate::syntax::ast::{self, Name, Statement};
use crate::{Finish, Output, Parameter, Program, Type, limits};

/// A function written in SQL. Its body reads the arguments as columns.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub arguments: Vec<Type>,
    pub returns: Type,
    pub body: Rc<Program>,
}

impl Binder<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Stream(stream) => self.stream(stream),
            Statement::Function { name, arguments, returns, body } => self.function(name, arguments, *returns, body),
            Statement::Parameter { name, ty, default } => self.parameter(name, *ty, default),
            Statement::Include(file) => self.include(file),
            Statement::Output(output) => self.output(output),
            Statement::View(view) => {
                self.require_new_table(&view.name)?;
                let relation = self.view(view)?;
                self.text.tables.push((view.name.text.clone(), relation));
                Ok(())
            }
        }
    }

    pub(super) fn require_new_table(&self, name: &Name) -> Result<()> {
        if self.text.tables.iter().any(|(known, _)| name.is(known)) {
            Err(self.repeated("a stream or view", name))
        } else {
            Ok(())
        }
    }

    fn function(&mut self, name: &Name, arguments: &[(Name, Type)], returns: Type, body: &ast::Expr) -> Result<()> {
        if call::built_in().any(|known| name.is(known)) || self.text.function(name).is_some() {
            return Err(self.repeated("a function", name).hint(Hint::Rename));
        }
        self.at_most(arguments.len(), limits::COLUMNS, "arguments", name.span)?;
        self.distinct("an argument", arguments.iter().map(|(name, _)| name))?;
        let argument = |(own, ty): &(Name, Type)| {
            let facts = Facts { faulty: true, ..Facts::within(ty.range(self.bits())) };
            (own.text.clone(), Typed::column(0, facts, Kind::Of(*ty), own.span))
        };
        let fields = Field::row(&Vec::from_iter(arguments.iter().map(argument)));
        let value = self.expr(&mut Scope::of_declaration(fields, "a function's body"), body)?;
        let words = self.cast(&value, returns, body.span)?.words();
        let body = Rc::new(Program::new(words.iter().map(|word| &word.expr)));
        let arguments = arguments.iter().map(|&(_, ty)| ty).collect();
        self.text.functions.push(Function { name: name.text.clone(), arguments, returns, body });
        Ok(())
    }

    fn parameter(&mut self, name: &Name, ty: Type, default: &ast::Expr) -> Result<()> {
        if ty.is_wide() {
            return Err(self
                .error(name.span, format!("a parameter is one word, and so cannot be {ty}"))
                .hint(Hint::UseDecimal));
        }
        let value = self.constant_expr(default)?;
        let Some(word) = self.cast(&value, ty, default.span)?.expr.as_constant() else {
            let message = format!("{} does not fit {ty} on a {}-bit engine", self.quote(default.span), self.bits());
            return Err(self.error(default.span, message));
        };
        match self.plan.parameters.iter().position(|known| name.is(&known.name)) {
            None => self.plan.parameters.push(Parameter { name: name.text.clone(), ty, default: word }),
            Some(index) if index >= self.running.1 => return Err(self.repeated("a parameter", name)),
            Some(index) if (self.plan.parameters[index].ty, self.plan.parameters[index].default) == (ty, word) => {}
            Some(_) => {
                let error = self.error(name.span, "the running query gives this parameter another type or default");
                return Err(error.hint(Hint::ShareParameter));
            }
        }
        Ok(())
    }

    fn include(&mut self, file: &Name) -> Result<()> {
        let path = self.plan.sources.included(&file.text);
        let text = (self.load)(&path)
            .map_err(|cause| self.error(file.span, format!("cannot read {}: {cause}", path.display())))?;
        self.include_text(&path, &text)
    }

    pub(super) fn include_text(&mut self, path: &Path, text: &str) -> Result<()> {
        let included = self.text.c_functions.include(text, self.plan.sources.add(path, text));
        self.refused(included)
    }

    fn output(&mut self, output: &ast::View) -> Result<()> {
        let name = &output.name;
        if self.plan.outputs.iter().any(|known| name.is(&known.name)) {
            return Err(self.repeated("an output", name).hint(Hint::NameOutputs));
        }
        let result = self.result(output)?;
        self.plan.outputs.push(result);
        Ok(())
    }

    /// Later queries may read it, unless the host sorts it.
    pub(super) fn result(&mut self, output: &ast::View) -> Result<Output> {
        let (mut relation, _, sort) = self.query_with_selections(&output.query, true)?;
        let hidden = relation.fields.split_off(relation.fields.len() - sort.as_ref().map_or(0, |sort| sort.hidden));
        let (name, span, table) = (output.name.text.clone(), output.query.span, self.inserted_table(&output.name));
        self.rename(&mut relation, &output.columns)?;
        let mut shown = relation.fields.len();
        let mut sort_fields = [&relation.fields[..], &hidden].concat();
        if let Some(table) = table {
            let values = self.inserted_values(table, &relation, output)?;
            shown = values.len();
            let keys =
                sort_fields.iter().filter(|_| sort.is_some()).map(|field| (field.name.clone(), field.value(span)));
            relation = self.project(relation.node, values.into_iter().chain(keys).collect(), span)?;
            sort_fields = relation.fields[shown..].to_vec();
        } else {
            relation.fields.extend(hidden);
        }
        let words = |fields: &[Field]| Vec::from_iter(fields.iter().flat_map(Field::made).map(|(column, _)| column));
        let (columns, node) = (words(&relation.fields), relation.node);
        let finish = sort.map(|sort| Finish {
            columns: words(&relation.fields[..shown]),
            sort: Some(sort.over(&sort_fields)),
            ..Finish::of(&columns, span)
        });
        self.text.outputs.extend(finish.is_none().then(|| (name.clone(), relation)));
        Ok(Output { name, node, columns, finish, table })
    }
}

//! A query's text, from a `.sql` file, a `.weir` file or memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use weir_bitstreams::{Compiled, Engine};
use weir_query_mapper::Mapping;
use weir_sql::{InputColumn, Plan, Sources};

/// Reading stops here, well past the compiler's own limit.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// A query that has yet to be fitted to an engine.
#[derive(Clone, Debug)]
pub struct Query {
    /// The file that it was read from, or its name in messages.
    pub(crate) path: PathBuf,
    form: Form,
    pub(crate) drops_late: bool,
}

#[derive(Clone, Debug)]
enum Form {
    /// With the inputs that it does not declare.
    Sql(String, Vec<(String, Vec<InputColumn>)>),
    Stored(Sources),
    Compiled(Compiled),
}

/// Reads a C file. An endless one does not fill the memory.
fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES))
}

impl Query {
    /// Takes SQL. Its INCLUDEs start at the working directory.
    pub fn new(sql: &str) -> Self {
        Query { path: "query".into(), form: Form::Sql(sql.to_owned(), vec![]), drops_late: false }
    }

    /// Reads a `.sql` or a `.weir` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::read(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut bytes = vec![];
        File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "a query's file must be at most {MAX_FILE_BYTES} bytes");
        if bytes.starts_with(&Compiled::MAGIC) || path.extension().is_some_and(|ending| ending == "weir") {
            let file = Compiled::from_bytes(&bytes)?;
            let drops_late = file.drops_late;
            return Ok(Query { path: path.into(), form: Form::Compiled(file), drops_late });
        }
        let sql = String::from_utf8(bytes).context("it must be SQL in UTF-8, or an undamaged .weir file")?;
        Ok(Query { path: path.into(), form: Form::Sql(sql, vec![]), drops_late: false })
    }

    /// The query that has these [`files_of`] its plan.
    pub(crate) fn stored(files: &[(String, String)]) -> Self {
        let sources = sources_of(files);
        Query { path: sources.path(0).into(), form: Form::Stored(sources), drops_late: false }
    }

    /// If the query reads a stream of this name with no CREATE STREAM, asks for its `columns`. They are `None` if the
    /// input does not know their types.
    pub fn infer<E>(
        &mut self,
        stream: &str,
        columns: impl FnOnce() -> Result<Option<Vec<InputColumn>>, E>,
    ) -> Result<(), E> {
        if let Form::Sql(text, inputs) = &mut self.form
            && !inputs.iter().any(|(name, _)| name.eq_ignore_ascii_case(stream))
            && weir_sql::leaves_undeclared(text, stream)
        {
            inputs.extend(columns()?.map(|columns| (stream.to_owned(), columns)));
        }
        Ok(())
    }

    /// Whether rows that are later than their watermark allows are dropped, and do not stop the run.
    pub fn drop_late_rows(self, drops_late: bool) -> Self {
        Query { drops_late, ..self }
    }

    /// The engine that a `.weir` file was compiled for. The query also runs on any other that holds it.
    pub fn engine(&self) -> Result<Option<Engine>> {
        let Form::Compiled(file) = &self.form else { return Ok(None) };
        file.engine.parse().map(Some).with_context(|| format!("cannot read the engine in {}", self.path.display()))
    }

    /// Where a stream's own `'path'` starts.
    pub(crate) fn folder(&self) -> PathBuf {
        let own = self.path.with_file_name("");
        match &self.form {
            Form::Sql(..) | Form::Stored(_) => own,
            Form::Compiled(file) => own.join(&file.folder),
        }
    }

    /// Compiles it, to run alone or beside a `running` plan.
    pub(crate) fn plan(&self, engine: &Engine, running: Option<&Plan>) -> Result<Plan> {
        Ok(match (&self.form, running) {
            (Form::Sql(text, inputs), None) => {
                weir_sql::compile_inferred(&self.path, text, engine.width(), &mut read_text, inputs)?
            }
            (Form::Stored(sources), _) => weir_sql::compile_stored(sources, engine.width(), running)?,
            (Form::Sql(text, _), Some(running)) => weir_sql::compile_added(&self.path, text, running, &mut read_text)?,
            (Form::Compiled(file), _) => weir_sql::compile_stored(&sources_of(&file.sources), engine.width(), running)?,
        })
    }

    /// The bytes of a `.weir` file that is to lie in `folder`, from this query's plan and its mapping.
    pub fn to_weir_file(&self, plan: &Plan, mapping: &Mapping, folder: &Path) -> Vec<u8> {
        let engine = mapping.engine();
        let file = Compiled {
            fingerprint: engine.fingerprint(),
            engine: engine.to_string(),
            words: mapping.image().load(engine),
            drops_late: self.drops_late,
            folder: way(folder, &self.folder()).unwrap_or_default().to_string_lossy().into_owned(),
            sources: files_of(plan),
        };
        file.to_bytes()
    }
}

/// The path and the text of each file that a plan was compiled from.
pub(crate) fn files_of(plan: &Plan) -> Vec<(String, String)> {
    plan.sources.files().map(|(path, text)| (path.to_string_lossy().into_owned(), text.to_owned())).collect()
}

fn sources_of(files: &[(String, String)]) -> Sources {
    let mut sources = Sources::default();
    files.iter().for_each(|(path, text)| _ = sources.add(Path::new(path), text));
    sources
}

/// The relative path from one folder to another, if both exist.
fn way(from: &Path, to: &Path) -> Option<PathBuf> {
    let [from, to] = [from, to].map(|folder| Path::new(".").join(folder).canonicalize().ok());
    let (from, to) = (from?, to?);
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    Some(from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect())
}

//! From a query's text to its plan.

use std::path::Path;
use std::{fs, io};

use crate::bind::Binder;
use crate::inferred::DECLARATIONS;
use crate::{Diagnostic, Lineage, Plan, Sources, optimise};

/// Gives the text of an included file. The path is already joined to the query's folder.
pub type Loader<'a> = &'a mut dyn FnMut(&Path) -> io::Result<String>;

/// Compiles `text`, the query in the file at `path`, for words of 32 or 64 bits. Included files come from the disk.
pub fn compile(path: &Path, text: &str, word_bits: u32) -> Result<Plan, Diagnostic> {
    compile_with(path, text, word_bits, &mut |path| fs::read_to_string(path))
}

/// Like [`compile`], with included files from `load`.
pub fn compile_with(path: &Path, text: &str, word_bits: u32, load: Loader<'_>) -> Result<Plan, Diagnostic> {
    Binder::new(word_bits, load).compile(path, text, &[])
}

/// Compiles a plan's [`sources`](Plan::sources) again, without the disk. Beside a `running` plan it is like
/// [`compile_added`].
pub fn compile_stored(sources: &Sources, word_bits: u32, running: Option<&Plan>) -> Result<Plan, Diagnostic> {
    compile_again(sources, word_bits, running, &[])
}

fn compile_again(
    sources: &Sources,
    word_bits: u32,
    running: Option<&Plan>,
    wanted: &[Lineage],
) -> Result<Plan, Diagnostic> {
    let (path, text) = sources.files().next().unwrap_or((Path::new(""), ""));
    let load = &mut |wanted: &Path| {
        let file = sources.files().find(|&(path, _)| path == wanted);
        file.map(|(_, text)| text.to_owned()).ok_or_else(|| io::ErrorKind::NotFound.into())
    };
    let declarations = sources.files().find(|&(path, _)| path == DECLARATIONS).map_or("", |(_, text)| text);
    running
        .into_iter()
        .try_fold(Binder::new(word_bits, load).declaring(declarations), Binder::with_running)?
        .compile(path, text, wanted)
}

/// Compiles a query that is to run beside `running`. The new plan starts with that one's streams, parameters and
/// dictionary, under the same numbers, so for a third query pass the second.
///
/// The query need not declare them again. Where it does, it may leave out columns and types, but must not disagree.
/// It may read the views and outputs of all the earlier queries, and so [subscribe](Plan::subscription) to them.
pub fn compile_added(path: &Path, text: &str, running: &Plan, load: Loader<'_>) -> Result<Plan, Diagnostic> {
    Binder::new(running.word_bits, load).with_running(running)?.compile(path, text, &[])
}

/// Has each of a plan and those that [`compile_added`] made from it in turn keep the state that the later ones read,
/// where its own outputs do not. A plan that lacks nothing stays as it is.
pub fn keep_for_subscribers(plans: &mut [Plan]) -> Result<(), Diagnostic> {
    for publisher in (0..plans.len()).rev() {
        let mut wanted = Vec::new();
        for plan in &plans[publisher + 1..] {
            let shared = (0..plan.nodes.len()).filter(|&node| plan.publisher(node) == Some(publisher));
            let lacking = shared.filter(|&node| plan.subscription(node, &plans[publisher]).is_none());
            wanted.extend(lacking.map(|node| plan.wanted_of_publisher(node)));
        }
        if !wanted.is_empty() {
            let (plan, running) = (&plans[publisher], plans[..publisher].last());
            plans[publisher] = compile_again(&plan.sources, plan.word_bits, running, &wanted)?;
        }
    }
    Ok(())
}

/// Makes a plan, and those that [`compile_added`] made from it in turn, read the same input rows: each gets all the
/// streams, parameters and texts, and every column that any of them uses. A stream's `read` is set if any reads it.
pub fn share_link(plans: &mut [Plan]) {
    let Some(Plan { mut streams, parameters, dictionary, .. }) = plans.last().cloned() else { return };
    for (index, stream) in streams.iter_mut().enumerate() {
        let versions = || plans.iter().filter_map(|plan| plan.streams.get(index));
        stream.read = versions().any(|version| version.read);
        stream.used = versions().flat_map(|version| version.used.iter().copied()).collect();
        stream.used.sort_unstable();
        stream.used.dedup();
    }
    for plan in plans {
        optimise::widen_scans(plan, &streams);
        plan.parameters.clone_from(&parameters);
        plan.dictionary.clone_from(&dictionary);
    }
}

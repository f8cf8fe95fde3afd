//! Generates the page's types from ours. `make inspector-generate` writes them, and without
//! `UPDATE_SHAPES` this test fails if they are out of date.

use std::any::TypeId;
use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::config::{ConfigOutcome, PipelineChoice};
use super::findings::FindingsAnswer;
use super::header::HeaderCheck;
use super::input::{Contents, ReadProblems};
use super::question::Question;
use super::retention::TraceRetention;
use super::review::ConfigFinding;
use super::search::FoundTraces;
use super::waterfall::Waterfall;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/inspector/src/shapes.ts");
const HEADER: &str = "\
// Generated from the Rust types by `make inspector-generate`. Do not edit.
// Times are seconds, and null means \"not known\".
";

/// The answer to each question, but for `output`, which is a file.
#[derive(TS)]
#[allow(dead_code)]
struct AnswerTo {
    contents: Contents,
    findings: FindingsAnswer<'static>,
    pipelines: Vec<PipelineChoice>,
    review: ConfigOutcome<Vec<ConfigFinding>>,
    retention: ConfigOutcome<TraceRetention<'static>>,
    search: ConfigOutcome<FoundTraces<'static>>,
    trace: ConfigOutcome<Option<Waterfall<'static>>>,
    text: String,
    traceparent: HeaderCheck,
}

/// The declaration of each type that is reached, by its name.
struct Declared {
    config: Config,
    types: BTreeMap<String, (TypeId, String)>,
}

impl TypeVisitor for Declared {
    fn visit<T: TS + ?Sized + 'static>(&mut self) {
        // Only our own types have a file to go to. The others are built into TypeScript.
        if T::output_path().is_none() {
            return;
        }
        let (name, id) = (T::ident(&self.config), TypeId::of::<T::WithoutGenerics>());
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        match self.types.insert(name.clone(), (id, declaration)) {
            Some((earlier, _)) => assert_eq!(earlier, id, "two types are called {name}"),
            None => T::visit_dependencies(self),
        }
    }
}

#[test]
fn the_pages_types_are_up_to_date() {
    let mut declared = Declared { config: Config::new().with_large_int("number"), types: BTreeMap::new() };
    declared.visit::<Question>();
    declared.visit::<AnswerTo>();
    declared.visit::<ReadProblems>();
    let declarations = declared.types.into_values().map(|(_, declaration)| declaration);
    let text = [HEADER.to_owned()].into_iter().chain(declarations).collect::<Vec<_>>().join("\n");
    let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    if std::env::var_os("UPDATE_SHAPES").is_some() {
        std::fs::write(PATH, &text).unwrap();
    }
    assert!(std::fs::read_to_string(PATH).unwrap() == text, "run `make inspector-generate`");
}

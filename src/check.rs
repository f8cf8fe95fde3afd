//! Finds the mistakes in a config that loads, before they cost data.

mod census;
mod flow;
mod journal;
mod spelling;
mod unused;

use std::collections::BTreeMap;

use self::census::Census;
use crate::config::{Config, Content, Node, Position};
use crate::declarations::DeclaredRule;
use crate::pipeline::Stage;
use crate::pipeline::plan::{Layout, load, type_of};
use crate::wording::{plain, quoted};
use crate::{BatchError, ConfigError, Encoding, Options, Pipeline, Signal, Warning};

/// Each is built and run on its own.
const MAX_PIPELINES: usize = 100;

/// The codes which say that what ran here is not all that the config asks for.
const INCOMPLETE: [&str; 3] = ["not_run", "env_unset", "value_unknown"];

/// A warning or a note, and the place in the config that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The file that the config names and that this is about. Empty for the config itself.
    pub file: String,
    /// Counted from 1, or 0 for a finding about the config as a whole.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// What was found.
    pub warning: Warning,
}

/// Loads every pipeline of `config`, or of a signal the one that `options` selects. The load is always
/// [lenient](Options::set_lenient), and a manifest may hold several configs.
///
/// ```
/// use spansieve::Options;
///
/// let config = "
/// processors:
///   attributes/scrub: {actions: [{key: user.id, action: delete}]}
///   filter: {traces: {span: ['attributes[\"user.id\"] == \"test\"']}}
/// ";
/// let findings = spansieve::check(config, &Options::new(7))?.finish();
/// assert_eq!((findings[0].line, findings[0].warning.code.as_str()), (4, "key_removed"));
/// # Ok::<(), spansieve::ConfigError>(())
/// ```
pub fn check(config: &str, options: &Options) -> Result<Check, ConfigError> {
    let mut options = options.clone();
    options.set_lenient(true);
    let configs = load::all(config, &options).map_err(|error| error.with_file_name(&options))?;
    let (mut trials, mut warnings) = (Vec::new(), Vec::new());
    for (index, own) in configs.iter().enumerate() {
        let place = |error: ConfigError| error.located_in(&own.root).with_file_name(&options);
        let layout = Layout::read(own).map_err(place)?;
        if let Some(extra) = layout.pipelines.get(MAX_PIPELINES.saturating_sub(trials.len())) {
            return Err(place(
                extra.name.error(format_args!("this is past the limit of {MAX_PIPELINES} pipelines")),
            ));
        }
        trials.extend(CheckRun::all(
            config,
            &layout,
            &Options { config_index: Some(index), ..options.clone() },
        )?);
        warnings.extend(layout.with_nested().flat_map(|layout| unused::processors(layout, &options)));
        warnings.extend(journal::findings(&layout));
    }
    Ok(Check { configs, options, trials, warnings, census: Census::default() })
}

/// A [`check`] under way. Sample data is optional, and shows which rules never fire.
pub struct Check {
    configs: Vec<Config>,
    options: Options,
    trials: Vec<CheckRun>,
    /// What was found without running anything.
    warnings: Vec<Warning>,
    census: Census,
}

/// The first trial runs each signal's first pipeline, the second each signal's second, and so on.
struct CheckRun {
    pipeline: Pipeline,
    signals: Vec<Signal>,
}

impl CheckRun {
    fn all(config: &str, layout: &Layout<'_>, options: &Options) -> Result<Vec<Self>, ConfigError> {
        let names_of = |signal: Signal| -> Vec<&str> {
            let is_own = |name: &&str| type_of(name) == signal.name();
            match options.pipelines.iter().map(String::as_str).filter(is_own).collect::<Vec<_>>() {
                selected if !selected.is_empty() => selected,
                _ => layout.pipeline_names().filter(is_own).collect(),
            }
        };
        let names = Signal::ALL.map(|signal| (signal, names_of(signal)));
        let rounds = names.iter().map(|(_, names)| names.len()).fold(1, usize::max);
        let trial = |round: usize| {
            let (mut options, mut signals) = (options.clone(), Vec::new());
            for (signal, names) in &names {
                options.pipelines.extend(names.get(round).map(|name| (*name).to_owned()));
                signals.extend((layout.pipelines.is_empty() || round < names.len()).then_some(*signal));
            }
            Ok(Self { pipeline: Pipeline::new(config, &options)?, signals })
        };
        (0..rounds).map(trial).collect()
    }
}

impl Check {
    /// Runs one request through every pipeline of its signal, and discards the output.
    pub fn feed(&mut self, signal: Signal, encoding: Encoding, payload: &[u8]) -> Result<(), BatchError> {
        // Where no trial has a pipeline for the signal, the first one refuses it.
        let is_served = self.trials.iter().any(|trial| trial.signals.contains(&signal));
        let trials = self.trials.iter_mut().filter(|trial| !is_served || trial.signals.contains(&signal));
        for CheckRun { pipeline, .. } in trials {
            let mut more = pipeline.process(signal, encoding, payload, None)?.more;
            while more {
                more = pipeline.tick(None).more;
            }
        }
        self.census.add(signal, encoding, payload);
        Ok(())
    }

    /// The findings, in the order of the config's lines.
    pub fn finish(mut self) -> Vec<Finding> {
        let mut warnings = std::mem::take(&mut self.warnings);
        for CheckRun { pipeline, .. } in &mut self.trials {
            while pipeline.drain(None).more {}
            warnings.extend(pipeline.report().warnings);
        }
        let mut rules = BTreeMap::new();
        for trial in &self.trials {
            for &signal in &trial.signals {
                let stages = trial.pipeline.stages(signal);
                warnings.extend(flow::findings(&stages, signal, &self.census));
                warnings.extend(spelling::findings(&stages, signal, &self.census));
                for stage in stages {
                    warnings.extend(self.about_stage(stage, signal));
                    let tried = stage
                        .declarations
                        .rules
                        .iter()
                        .filter(|rule| rule.signal.is_none_or(|own| own == signal));
                    for rule in tried.filter(|_| self.census.has(signal)) {
                        rules.entry(rule.position).or_insert((rule, stage, false)).2 |=
                            rule.fired.times() > 0;
                    }
                }
            }
        }
        let idle = rules.into_values().filter(|(.., fired)| !fired);
        let is_whole = warnings.iter().all(|warning| !INCOMPLETE.contains(&warning.code.as_str()));
        warnings.extend(idle.map(|(rule, stage, _)| never_fired(rule, &stage.id, is_whole)));

        let mut findings = BTreeMap::new();
        for warning in warnings {
            let position @ Position { file, line, column } = self.place_of(&warning).unwrap_or_default();
            let file = self.options.file_name(file).to_owned();
            let key = (position, warning.code.clone(), warning.subject.clone());
            findings.entry(key).or_insert(Finding { file, line, column, warning });
        }
        findings.into_values().collect()
    }

    fn about_stage(&self, stage: &Stage, signal: Signal) -> Vec<Warning> {
        let declarations = &stage.declarations;
        let mut warnings: Vec<_> =
            declarations.advice.iter().map(|(position, advice)| advice.clone().at(*position)).collect();
        for (position, key) in
            declarations.numeric_keys.iter().filter(|(_, key)| self.census.has_double(signal, key))
        {
            let note = Warning::note(
                "collector_differs",
                key,
                "the stock Collector would act differently on this policy",
            )
            .evidence(format_args!(
                "{} is a double in the data, which its numeric_attribute reads as 0",
                plain(key)
            ));
            warnings.push(note.at(*position));
        }
        let forced =
            declarations.forced_services.iter().filter(|(.., own)| own.is_none_or(|own| own == signal));
        warnings.extend(
            forced.filter_map(|(position, name, _)| Some(self.merged_services(name, signal)?.at(*position))),
        );
        warnings
    }

    fn merged_services(&self, name: &str, signal: Signal) -> Option<Warning> {
        let help = "rename only what has no name: where IsMatch(resource.attributes[\"service.name\"], \"^unknown_service\")";
        if self.census.is_empty() {
            let message = format!("this names every service {}, whatever name it had", quoted(name));
            let evidence = "if more than one service sends here, they can no longer be told apart";
            return Some(Warning::note("services_merged", name, message).evidence(evidence).help(help));
        }
        let services: Vec<_> = self.census.services(signal).map(quoted).collect();
        (services.len() > 1).then(|| {
            Warning::new(
                "services_merged",
                name,
                format!("this merges different services into {}", quoted(name)),
            )
            .evidence(format_args!("the {} come from {}", signal.name(), services.join(", ")))
            .help(help)
        })
    }

    /// A warning that does not know its place has a policy, a processor or a setting as its subject.
    fn place_of(&self, warning: &Warning) -> Option<Position> {
        let subject = Ok(warning.subject.as_str());
        let named = |is_it: &dyn Fn(&Node, &Node) -> bool| {
            self.configs.iter().find_map(|config| find_entry(Layout::read(config).ok()?.processors, is_it))
        };
        (warning.position)
            .or_else(|| named(&|key, value| key.text() == Ok("name") && value.text() == subject))
            .or_else(|| named(&|key, _| key.text() == subject))
    }
}

/// The place of the first key, at any depth, that `is_it` with its value.
fn find_entry(entries: &[(Node, Node)], is_it: &dyn Fn(&Node, &Node) -> bool) -> Option<Position> {
    fn within(node: &Node, is_it: &dyn Fn(&Node, &Node) -> bool) -> Option<Position> {
        match &node.content {
            Content::Scalar { .. } => None,
            Content::List(items) => items.iter().find_map(|item| within(item, is_it)),
            Content::Map(entries) => find_entry(entries, is_it),
        }
    }
    let here = entries.iter().find(|(key, value)| is_it(key, value)).map(|(key, _)| key.position);
    here.or_else(|| entries.iter().find_map(|(_, value)| within(value, is_it)))
}

fn never_fired(rule: &DeclaredRule, processor: &str, is_whole: bool) -> Warning {
    let why = match rule.noun {
        "condition" => "it was never true, or an earlier one always was",
        _ => "nothing that reached it matched, so it changed nothing",
    };
    let message = format!("this {} of {} never fired", rule.noun, quoted(processor));
    let finding = if is_whole {
        Warning::new("never_fired", processor, message).evidence(why)
    } else {
        Warning::note("never_fired", processor, message)
            .evidence("it may need a processor or a value that is not here")
    };
    finding.help("compare its keys and values with the data's, or remove it").at(rule.position)
}

//! The top level of a Collector config: which processors it defines, and which pipelines list them.

use super::catalog::{Runner, type_of};
use crate::config::{Config, Content, HOST_SECTIONS, Node};
use crate::wording::{misspelt, plain, quoted};
use crate::{ConfigError, Signal};

/// More would only slow the loading of a config that no one wrote by hand.
const MAX_PROCESSORS: usize = 1000;

pub struct Layout<'n> {
    pub root: &'n Node,
    /// Ids and settings, in file order.
    pub processors: &'n [(Node, Node)],
    /// Without any, processors run in file order.
    pub pipelines: Vec<ServicePipeline<'n>>,
    pub host_sections: Vec<&'static str>,
    pub is_partial: bool,
    /// The config of each `spansieve` processor that was followed, with the processor's id.
    pub nested: Vec<(&'n Node, Layout<'n>)>,
}

/// An entry of `service.pipelines`.
pub struct ServicePipeline<'n> {
    pub name: &'n Node,
    pub processors: &'n [Node],
    pub settings: &'n Node,
}

/// One processor in a signal's way.
pub struct ListedProcessor<'n> {
    /// Where it is defined.
    pub id: &'n Node,
    pub settings: &'n Node,
    /// Where a pipeline lists it, or without pipelines where it is defined.
    pub listed: &'n Node,
    /// It stands beside a `spansieve` processor, so the Collector runs its own version of it.
    pub is_outer: bool,
}

/// The steps that a signal goes through, or why its batches are refused.
pub type Route<'n> = Result<Vec<ListedProcessor<'n>>, String>;

impl<'n> Layout<'n> {
    pub fn read(config: &'n Config) -> Result<Self, ConfigError> {
        let mut layout = Self { is_partial: config.is_partial, ..Self::read_one(&config.root)? };
        for (id, settings) in layout.processors {
            if let (Runner::Spansieve, Some(own @ Node { content: Content::Map(_), .. })) =
                (Runner::of(id), settings.get("config"))
            {
                layout.nested.push((id, Self::read_one(own)?));
            }
        }
        Ok(layout)
    }

    fn read_one(root: &'n Node) -> Result<Self, ConfigError> {
        let mut layout = Self {
            root,
            processors: root.entries()?,
            pipelines: Vec::new(),
            host_sections: Vec::new(),
            is_partial: false,
            nested: Vec::new(),
        };
        // People also keep just the inside of `processors:`.
        if layout.processors.first().is_none_or(|(id, _)| matches!(Runner::of(id), Runner::Unknown)) {
            root.table(|table| {
                layout.processors = table.node("processors").map_or(Ok(&[][..]), Node::entries)?;
                layout.host_sections =
                    HOST_SECTIONS.into_iter().filter(|name| table.entry(name).is_some()).collect();
                table.node("service").map_or(Ok(()), |service| layout.read_service(service))
            })?;
        }
        match layout.processors.get(MAX_PROCESSORS) {
            Some((id, _)) => {
                Err(id.error(format_args!("this is past the limit of {MAX_PROCESSORS} processors")))
            }
            None => Ok(layout),
        }
    }

    fn read_service(&mut self, service: &'n Node) -> Result<(), ConfigError> {
        let pipelines = service.table(|table| {
            table.entry("extensions");
            table.entry("telemetry");
            table.node("pipelines").map_or(Ok(&[][..]), Node::entries)
        })?;
        for (name, settings) in pipelines {
            let signals = ["traces", "metrics", "logs", "profiles"];
            if !signals.contains(&type_of(name.text()?)) {
                return Err(name.unknown("signal", signals));
            }
            let processors = settings.table(|table| {
                table.entry("receivers");
                table.entry("exporters");
                match table.node("processors") {
                    Some(list) if !list.unresolved.is_empty() => Ok(std::slice::from_ref(list)),
                    list => list.map_or(Ok(&[][..]), Node::items),
                }
            })?;
            self.pipelines.push(ServicePipeline { name, processors, settings });
        }
        Ok(())
    }

    /// This layout, and those of its `spansieve` processors.
    pub fn with_nested(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.nested.iter().map(|(_, layout)| layout))
    }

    pub fn pipeline_names(&self) -> impl Iterator<Item = &'n str> {
        self.pipelines.iter().filter_map(|pipeline| pipeline.name.text().ok())
    }

    pub fn definition(&self, listed: &Node) -> Option<&'n (Node, Node)> {
        self.processors.iter().find(|(id, _)| id.text() == listed.text())
    }

    /// Of several pipelines for the signal, none of them `selected`, `may_guess` takes the first.
    pub fn route(
        &self,
        signal: Signal,
        selected: &[String],
        may_guess: bool,
    ) -> Result<Route<'n>, ConfigError> {
        let ids = match self.ids_of(signal, selected, may_guess)? {
            Ok(ids) => ids,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut steps = Vec::new();
        for listed in ids {
            let Some((id, settings)) = self.definition(listed) else {
                steps.push(self.undefined(listed)?);
                continue;
            };
            let Some((_, nested)) = self.nested.iter().find(|(own, _)| std::ptr::eq(*own, id)) else {
                steps.push(ListedProcessor { id, settings, listed, is_outer: !self.nested.is_empty() });
                continue;
            };
            let choice = settings.get("pipeline").filter(|name| name.unresolved.is_empty());
            let selected = Vec::from_iter(choice.map(Node::read).transpose()?);
            match nested.route(signal, &selected, settings.get("pipeline").is_some())? {
                Ok(own) => steps.extend(own),
                Err(refusal) => return Err(listed.error(format_args!("in its own config, {refusal}"))),
            }
        }
        Ok(Ok(steps))
    }

    /// A step without settings, if the id may be defined elsewhere or is itself not known.
    fn undefined(&self, listed: &'n Node) -> Result<ListedProcessor<'n>, ConfigError> {
        let is_the_charts =
            self.is_partial && matches!(Runner::of(listed), Runner::Host | Runner::Collector(_));
        if is_the_charts || !listed.unresolved.is_empty() {
            return Ok(ListedProcessor { id: listed, settings: listed, listed, is_outer: true });
        }
        let (name, defined) = (listed.text()?, self.processors.iter().filter_map(|(id, _)| id.text().ok()));
        let hint = misspelt(name, defined).map(|near| format!("; the nearest is {}", quoted(near)));
        Err(listed.error(format_args!(
            "{} is not defined under processors{}",
            quoted(name),
            hint.unwrap_or_default()
        )))
    }

    fn ids_of(
        &self,
        signal: Signal,
        selected: &[String],
        may_guess: bool,
    ) -> Result<Result<Vec<&'n Node>, String>, ConfigError> {
        self.check_selection(selected)?;
        if self.pipelines.is_empty() {
            return Ok(Ok(self.processors.iter().map(|(id, _)| id).collect()));
        }
        let signal = signal.name();
        let own: Vec<_> = self
            .pipelines
            .iter()
            .filter(|pipeline| pipeline.name.text().map(type_of) == Ok(signal))
            .collect();
        let is_selected =
            |pipeline: &&ServicePipeline<'_>| selected.iter().any(|name| pipeline.name.text() == Ok(name));
        let chosen: Vec<_> = own.iter().copied().filter(is_selected).collect();
        match if chosen.is_empty() { own.as_slice() } else { chosen.as_slice() } {
            [] => Ok(Err(format!(
                "the config has no {signal} pipeline, and passing {signal} on unprocessed could leak prompts; \
                 add one under service.pipelines"
            ))),
            several @ [_, second, ..] if !may_guess => {
                let names: Vec<_> =
                    several.iter().filter_map(|pipeline| pipeline.name.text().ok()).map(plain).collect();
                let message = format!(
                    "there are several {signal} pipelines; choose one of {} (--pipeline)",
                    names.join(", ")
                );
                // Someone who has chosen for one signal may never send the others.
                if selected.is_empty() || !chosen.is_empty() {
                    Err(second.name.error(message))
                } else {
                    Ok(Err(message))
                }
            }
            [first, ..] => Ok(Ok(first.processors.iter().collect())),
        }
    }

    fn check_selection(&self, selected: &[String]) -> Result<(), ConfigError> {
        let names: Vec<_> = self.pipeline_names().collect();
        let Some(unknown) = selected.iter().find(|name| !names.contains(&name.as_str())) else {
            return Ok(());
        };
        let known = if names.is_empty() { "none".to_owned() } else { plain(names.join(", ")) };
        let place = self.pipelines.first().map_or(self.root, |pipeline| pipeline.name);
        Err(place.error(format_args!("there is no pipeline {}; the config has {known}", quoted(unknown))))
    }
}

/// A processor names a file under a key that ends in `_file`.
pub fn file_keys(settings: &Node) -> impl Iterator<Item = &(Node, Node)> {
    settings.entries().unwrap_or_default().iter().filter(|(key, value)| {
        let is_path = value.text().is_ok() && !value.is_null() && value.unresolved.is_empty();
        is_path && key.text().is_ok_and(|key| key.ends_with("_file"))
    })
}

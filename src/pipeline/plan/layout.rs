//! The top level of a Collector config: which processors it defines, and which pipelines list them.

use super::{factory_of, type_of};
use crate::config::{HOST_SECTIONS, Node};
use crate::wording::{plain, quoted};
use crate::{ConfigError, Signal};

/// More would only slow the loading of a config that no one wrote by hand.
const MAX_PROCESSORS: usize = 1000;

pub struct Layout<'n> {
    /// Ids and settings, in file order.
    pub processors: &'n [(Node, Node)],
    /// Each pipeline's name and the ids that it lists. Without any, processors run in file order.
    pub pipelines: Vec<(&'n Node, &'n [Node])>,
    pub host_sections: Vec<&'static str>,
    root: &'n Node,
}

impl<'n> Layout<'n> {
    pub fn read(root: &'n Node) -> Result<Self, ConfigError> {
        let mut layout =
            Self { processors: root.entries()?, pipelines: Vec::new(), host_sections: Vec::new(), root };
        // People also keep just the inside of `processors:`.
        if layout.processors.first().is_none_or(|(id, _)| factory_of(id).is_err()) {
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
        for (name, pipeline) in pipelines {
            let signals = ["traces", "metrics", "logs", "profiles"];
            if !signals.contains(&type_of(name.text()?)) {
                return Err(name.unknown("signal", signals));
            }
            let ids = pipeline.table(|table| {
                table.entry("receivers");
                table.entry("exporters");
                table.node("processors").map_or(Ok(&[][..]), Node::items)
            })?;
            self.pipelines.push((name, ids));
        }
        Ok(())
    }

    pub fn has_pipelines(&self) -> bool {
        !self.pipelines.is_empty()
    }

    pub fn definition(&self, id: &Node) -> Result<&'n (Node, Node), ConfigError> {
        let name = id.text()?;
        self.processors.iter().find(|(own, _)| own.text() == Ok(name)).ok_or_else(|| {
            let defined = self.processors.iter().filter_map(|(own, _)| own.text().ok());
            let hint = crate::wording::misspelt(name, defined)
                .map(|near| format!("; the nearest is {}", quoted(near)));
            id.error(format_args!(
                "{} is not defined under processors{}",
                quoted(name),
                hint.unwrap_or_default()
            ))
        })
    }

    /// The ids that a signal goes through, or why its batches are refused.
    pub fn processors_of(
        &self,
        signal: Signal,
        selected: &[String],
    ) -> Result<Result<Vec<&'n Node>, String>, ConfigError> {
        self.check_selection(selected)?;
        if !self.has_pipelines() {
            return Ok(Ok(self.processors.iter().map(|(id, _)| id).collect()));
        }
        let signal = signal.name();
        let own: Vec<_> =
            self.pipelines.iter().filter(|(name, _)| name.text().map(type_of) == Ok(signal)).collect();
        let chosen: Vec<_> =
            own.iter().copied().filter(|(name, _)| selected.iter().any(|s| name.text() == Ok(s))).collect();
        match if chosen.is_empty() { own.as_slice() } else { chosen.as_slice() } {
            [(_, ids)] => Ok(Ok(ids.iter().collect())),
            [] => Ok(Err(format!(
                "the config has no {signal} pipeline, and passing {signal} on unprocessed could leak prompts; \
                 add one under service.pipelines"
            ))),
            several @ [_, (second, _), ..] => {
                let names: Vec<_> =
                    several.iter().filter_map(|(name, _)| name.text().ok()).map(plain).collect();
                let message = format!(
                    "there are several {signal} pipelines; choose one of {} (--pipeline)",
                    names.join(", ")
                );
                // Someone who has chosen for one signal may never send the others.
                if selected.is_empty() || !chosen.is_empty() {
                    Err(second.error(message))
                } else {
                    Ok(Err(message))
                }
            }
        }
    }

    fn check_selection(&self, selected: &[String]) -> Result<(), ConfigError> {
        let names: Vec<_> = self.pipelines.iter().filter_map(|(name, _)| name.text().ok()).collect();
        let Some(unknown) = selected.iter().find(|name| !names.contains(&name.as_str())) else {
            return Ok(());
        };
        let known = if names.is_empty() { "none".to_owned() } else { plain(names.join(", ")) };
        let place = self.pipelines.first().map_or(self.root, |(name, _)| name);
        Err(place.error(format_args!("there is no pipeline {}; the config has {known}", quoted(unknown))))
    }
}

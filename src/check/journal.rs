//! Finds what would make a journal useless. Its records are released once the next component has taken the
//! spans, which is only safe if that component does not answer from memory.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::config::Node;
use crate::pipeline::plan::{Layout, ServicePipeline, type_of};
use crate::wording::quoted;
use crate::{Signal, Warning};

/// The Collector's processors that answer first and send on later.
const HOLDING_PROCESSORS: [&str; 4] = ["batch", "groupbytrace", "group_by_trace", "tail_sampling"];

/// The exporters whose `sending_queue` is on unless the config turns it off.
const QUEUED_BY_DEFAULT: [&str; 7] =
    ["otlp", "otlp_grpc", "otlphttp", "otlp_http", "otelarrow", "kafka", "zipkin"];

pub fn findings(layout: &Layout<'_>) -> Vec<Warning> {
    let mut findings = Vec::new();
    for pipeline in layout.pipelines.iter().filter(|pipeline| type_name(pipeline.name) == "traces") {
        findings.extend(pipeline.processors.iter().filter_map(|id| storage_missing(layout, id)));
        let mut after = pipeline.processors.iter();
        if let Some(journal) = after.find(|id| has_journal(layout, id)) {
            let holders = holders_from(layout, pipeline, after.as_slice());
            findings.extend(holders.into_iter().map(|(id, fix)| finding(journal, id, fix)));
        }
    }
    findings
}

fn type_name(id: &Node) -> &str {
    type_of(id.text().unwrap_or_default())
}

fn has_journal(layout: &Layout<'_>, id: &Node) -> bool {
    let storage = layout.definition(id).and_then(|(_, settings)| settings.get("storage"));
    type_name(id) == "spansieve" && storage.is_some_and(|storage| storage.text() != Ok("none"))
}

/// The Collector does not start if spans would wait and nothing says where.
fn storage_missing(layout: &Layout<'_>, listed: &Node) -> Option<Warning> {
    let (id, settings) =
        layout.definition(listed).filter(|(_, settings)| settings.get("storage").is_none())?;
    let (_, nested) = layout.nested.iter().find(|(own, _)| std::ptr::eq(*own, id))?;
    let choice = settings.get("pipeline").and_then(|name| name.read().ok());
    let steps = nested.route(Signal::Traces, &Vec::from_iter(choice), true).ok()?.ok()?;
    let waits =
        |settings: &Node| settings.get("decision_wait").is_none_or(|wait| wait.read() != Ok(Duration::ZERO));
    steps.iter().find(|step| type_name(step.id) == "tail_sampling" && waits(step.settings))?;
    let name = id.text().ok()?;
    let warning = Warning::new(
        "storage_missing",
        name,
        format!("{} makes spans wait, but has no storage", quoted(name)),
    );
    Some(
        warning
            .help("name a storage extension under `storage`, or set `storage: none` to risk them in memory")
            .at(id.position),
    )
}

/// Each component from `processors` on that answers from memory, also beyond connectors, with its fix.
fn holders_from<'n>(
    layout: &Layout<'n>,
    first: &ServicePipeline<'n>,
    processors: &'n [Node],
) -> Vec<(&'n Node, &'static str)> {
    let ids = |pipeline: &ServicePipeline<'n>, key| {
        pipeline.settings.get(key).and_then(|list| list.items().ok()).unwrap_or_default()
    };
    let exporters = layout.root.get("exporters").and_then(|own| own.entries().ok()).unwrap_or_default();
    let (mut holders, mut to_visit, mut visited) = (Vec::new(), vec![(first, processors)], BTreeSet::new());
    while let Some((pipeline, processors)) = to_visit.pop() {
        let holding = processors.iter().filter(|id| HOLDING_PROCESSORS.contains(&type_name(id)));
        holders.extend(
            holding.map(|id| {
                (id, "remove it, or put it before spansieve; an exporter's sending_queue can batch")
            }),
        );
        for listed in ids(pipeline, "exporters") {
            if let Some((id, settings)) = exporters.iter().find(|(id, _)| id.text() == listed.text()) {
                let fix = "give its sending_queue a `storage`, or set `wait_for_result: true` there";
                holders.extend(queues_in_memory(id, settings).then_some((id, fix)));
                continue;
            }
            let is_next = |next: &&ServicePipeline<'n>| {
                type_name(next.name) == "traces"
                    && ids(next, "receivers").iter().any(|id| id.text() == listed.text())
            };
            let next =
                layout.pipelines.iter().filter(is_next).filter(|next| visited.insert(next.name.position));
            to_visit.extend(next.map(|next| (next, next.processors)));
        }
    }
    holders
}

fn queues_in_memory(id: &Node, exporter: &Node) -> bool {
    let in_memory = |queue: Option<&Node>, by_default: bool| {
        let Some(queue) = queue else { return by_default };
        // A value that is not known here gets the benefit of the doubt.
        let is = |key, value: bool| queue.get(key).is_some_and(|own| own.read() != Ok(!value));
        !is("enabled", false) && !is("wait_for_result", true) && queue.get("storage").is_none()
    };
    // A load balancer has an OTLP exporter, with its own queue, for each backend.
    let for_backends =
        exporter.get("protocol").and_then(|protocol| protocol.get("otlp")?.get("sending_queue"));
    let is_balancer = matches!(type_name(id), "loadbalancing" | "load_balancing");
    in_memory(exporter.get("sending_queue"), QUEUED_BY_DEFAULT.contains(&type_name(id)))
        || in_memory(for_backends, is_balancer)
}

fn finding(journal: &Node, holder: &Node, fix: &str) -> Warning {
    let (journal, name) = (journal.text().unwrap_or_default(), holder.text().unwrap_or_default());
    let message =
        format!("{} keeps spans in memory, behind the journal of {}", quoted(name), quoted(journal));
    Warning::new("memory_after_journal", name, message)
        .evidence("the journal forgets spans once they are taken, so a crash loses those that wait here")
        .help(fix)
        .at(holder.position)
}

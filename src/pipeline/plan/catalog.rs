//! Who runs each type of processor that a config can name.

use crate::ConfigError;
use crate::config::{ErrorKind, Node};
use crate::processors::{FACTORIES, Factory};
use crate::wording::{nearest, quoted};

/// They change no data, so our output is the same without them.
const HOST_PROCESSORS: [&str; 2] = ["batch", "memory_limiter"];

/// The Collector's other processors. Each is also spelt without its underscores.
const COLLECTOR_PROCESSORS: &str = "\
    adaptive_tail_sampling aws_ecs_attributes cardinality_guardian coralogix datadog datadog_semantics \
    delta_to_cumulative delta_to_rate dns_lookup drain dynamic_sampling experimental_metrics_generation \
    gen_ai_normalizer geoip group_by_attrs group_by_trace interval isolation_forest k8s_attributes log_dedup \
    logs_transform lookup metric_start_time metrics_generation redaction remote_tap resource_detection routing \
    schema service_graph span span_metrics span_pruning sumologic unroll";

/// Our processors that do the same work as one of those.
const COUNTERPARTS: [(&str, &str); 5] = [
    ("adaptive_tail_sampling", "tail_sampling"),
    ("gen_ai_normalizer", "genai"),
    ("redaction", "genai_redact"),
    ("span", "transform"),
    ("span_metrics", "genai_metrics"),
];

#[derive(Clone, Copy)]
pub enum Runner {
    Us(&'static Factory),
    Host,
    /// The Collector processor that runs this crate, with a config of its own.
    Spansieve,
    /// With its name in [`COLLECTOR_PROCESSORS`].
    Collector(&'static str),
    Unknown,
}

impl Runner {
    pub fn of(id: &Node) -> Self {
        let name = type_of(id.text().unwrap_or_default());
        let is_spelling = |own: &&str| letters(own).eq(letters(name));
        match FACTORIES.iter().find(|factory| factory.names.contains(&name)) {
            Some(factory) => Self::Us(factory),
            None if HOST_PROCESSORS.contains(&name) => Self::Host,
            None if name == "spansieve" => Self::Spansieve,
            None => COLLECTOR_PROCESSORS.split(' ').find(is_spelling).map_or(Self::Unknown, Self::Collector),
        }
    }
}

/// `transform/tokens` is of the type `transform`, and `traces/llm` of the signal `traces`.
pub fn type_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(name, _)| name)
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&c| c != '_')
}

/// Why a processor that is neither ours nor the host's cannot run. A name that is far from all that we know
/// is taken for a vendor's processor, and so for unsupported and not for a mistake.
pub fn refusal(id: &Node) -> ConfigError {
    let name = type_of(id.text().unwrap_or_default());
    let shown = quoted(name);
    match Runner::of(id) {
        Runner::Spansieve => {
            id.error("this is a Collector's config; give the one that it names under config or config_file")
        }
        Runner::Collector(own) => {
            let counterpart = COUNTERPARTS.iter().find(|(theirs, _)| *theirs == own);
            let instead = counterpart.map(|(_, ours)| format!(", or use {ours}")).unwrap_or_default();
            id.unsupported(format_args!(
                "{shown} is a processor of the Collector that spansieve does not run; leave it to the Collector{instead}"
            ))
        }
        _ => {
            let ours = FACTORIES.iter().flat_map(|factory| factory.names).chain(&HOST_PROCESSORS).copied();
            let known = ours.chain(COLLECTOR_PROCESSORS.split(' ')).chain(["spansieve"]);
            let near = nearest(name, known).unwrap_or_default();
            let [written, meant] =
                [name, near].map(|name| letters(name).take(100).collect::<String>().to_lowercase());
            let is_slip = strsim::osa_distance(&written, &meant) <= (meant.len() / 4).clamp(1, 3);
            id.error(format_args!("unknown processor {shown}; the nearest is {}", quoted(near)))
                .of_kind(if is_slip { ErrorKind::UnknownName } else { ErrorKind::Unsupported })
        }
    }
}

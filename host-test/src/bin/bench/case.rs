//! The cases, by name.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Case {
    /// The five processors that we ship, with the sampler of tail, against the stock chain of tail, in one
    /// Collector binary
    ProductionInCollector,
    /// The same, 20 spans a trace
    #[value(name = "production_20_in_collector")]
    Production20InCollector,
    /// The five on the agent recordings, against the nearest that stock OTTL and sampling can do
    AgentsInCollector,
    /// The work of production_in_collector, in the component by itself
    Production,
    /// Likewise production_20_in_collector
    #[value(name = "production_20")]
    Production20,
    /// Likewise agents_in_collector
    Agents,
    /// examples/configs/vllm.yaml without sampling, protobuf in and out
    Rename,
    /// The same with tail sampling, one span a trace
    Tail,
    /// The same, 20 spans a trace
    #[value(name = "tail_20")]
    Tail20,
    /// rename, with JSON in and out
    Json,
    /// Memory for each waiting span
    HeldMemory,
    /// tail, in one Collector binary, against its stock processors
    InCollector,
    /// tail_20, likewise
    #[value(name = "tail_20_in_collector")]
    Tail20InCollector,
    /// rename, likewise
    RenameInCollector,
    /// A Collector with no processor, which passes every span on
    EmptyCollector,
    /// production_in_collector with the journal, against the same without
    Journal,
    /// rename in Envoy, against Envoy without the filter
    Envoy,
    /// genai on the SDK recordings' spans, against the Collector's decoding and encoding alone
    Genai,
    /// The default pipeline on the SDK recordings
    DefaultPipeline,
    /// genai_redact masking prose
    Masking,
    /// Memory and decision cost with a million spans waiting (at the default size), and with a tenth
    Million,
    /// Time and memory on a steady stream, and on one ten times as long
    TenTimes,
    /// Peak memory on a steady stream, with and without a few runs that last as long as it does
    LongRuns,
    /// Time a span with 200 policies that match, and with 2,000
    ManyPolicies,
    /// The five processors at ten times the load, with 10,000 tenants, and with keys that never repeat
    Flat,
    /// Module sizes, start-up time, and what loading the price table costs
    Startup,
    /// The inspector in Chromium: loading 100 MB, and showing an edit
    Inspector,
}

impl Case {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The least ratio that we aim for.
    pub fn target(self) -> Option<f64> {
        match self {
            Self::Rename => Some(4.0),
            Self::Tail => Some(12.0),
            Self::Json => Some(1.2),
            Self::HeldMemory => Some(6.0),
            Self::InCollector => Some(2.5),
            Self::Tail20InCollector => Some(1.2),
            Self::ProductionInCollector => Some(1.6),
            Self::Production20InCollector => Some(0.8),
            Self::AgentsInCollector => Some(2.0),
            Self::Journal => Some(0.75),
            _ => None,
        }
    }

    pub fn needs_host(self) -> bool {
        self.name().ends_with("collector") || matches!(self, Self::Journal | Self::Envoy | Self::Inspector)
    }
}

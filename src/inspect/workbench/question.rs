//! What the page may ask.

use serde::Deserialize;

use super::config::PageConfig;
use super::findings::FindingsRequest;
use super::search::Search;
use super::waterfall::TraceRequest;

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Question {
    /// How much input there is.
    Contents,
    Findings(FindingsRequest),
    /// The signals of which the config has several pipelines.
    Pipelines {
        config: PageConfig,
    },
    /// What `check` finds in the config.
    Review {
        config: PageConfig,
    },
    /// What the config keeps.
    Retention {
        config: PageConfig,
        slow_seconds: f64,
    },
    Search {
        config: PageConfig,
        search: Search,
    },
    Trace {
        config: PageConfig,
        request: TraceRequest,
    },
    /// The processed data, as `spansieve process` writes it.
    Output {
        config: PageConfig,
    },
    /// The text of a config file.
    Text {
        bytes: Vec<u8>,
    },
    Traceparent {
        header: String,
        seed: u32,
    },
}

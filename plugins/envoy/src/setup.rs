//! Builds a worker's pipeline from the plugin's configuration and the VM's environment.

use serde_json::Value;
use spansieve::{Options, Pipeline};

use crate::traffic::{PASS_PATHS_VARIABLE, PassPaths};
use crate::wasi;

/// Chooses among several `service.pipelines`: names with commas between them.
const PIPELINE_VARIABLE: &str = "SPANSIEVE_PIPELINE";

/// More than any request can grow to, since it must leave in one piece.
const NEVER_SPLIT: usize = 1 << 30;

pub fn load(config: &[u8]) -> Result<(Pipeline, PassPaths), String> {
    let config = str::from_utf8(config).map_err(|error| format!("the config is not text: {error}"))?;
    require_order(config)?;

    let mut options = Options::new(wasi::seed().ok_or("the host gave no random seed")?);
    options.set_can_hold(false).set_max_batch_bytes(NEVER_SPLIT);
    let mut pass_paths = PassPaths::default();
    for (name, value) in wasi::environment().ok_or("the host gave no environment")? {
        if name == PIPELINE_VARIABLE {
            for pipeline in value.split(',') {
                options.select_pipeline(pipeline.trim());
            }
        } else if name == PASS_PATHS_VARIABLE {
            pass_paths = PassPaths::parse(&value)?;
        }
        options.set_env(name, value);
    }

    let bad_config = |error| format!("bad config: {error}");
    if let Some(file) = Pipeline::named_files(config, &options).map_err(bad_config)?.first() {
        return Err(format!("the config names the file {file:?}, and an Envoy filter cannot read files"));
    }
    Ok((Pipeline::new(config, &options).map_err(bad_config)?, pass_paths))
}

/// Without `service.pipelines`, processors run in the order of their keys. Istio, Envoy Gateway and Envoy's own
/// `Struct` hand a config over as JSON, after that order has been lost.
fn require_order(config: &str) -> Result<(), String> {
    let Ok(json) = serde_json::from_str::<Value>(config) else { return Ok(()) };
    let count = |pointer| json.pointer(pointer).and_then(Value::as_object).map_or(0, |map| map.len());
    if count("/processors") > 1 && count("/service/pipelines") == 0 {
        return Err(
            "bad config: it came as JSON, whose keys have no order, so the order of its processors is \
                    unknown; list them for each signal, as in `service: {pipelines: {traces: {processors: \
                    [genai, genai_cost, genai_redact]}}}`"
                .to_owned(),
        );
    }
    Ok(())
}

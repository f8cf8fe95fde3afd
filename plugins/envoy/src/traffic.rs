//! What a request's headers say that the filter must do with its body.

use spansieve::Signal;

use crate::export::{Compression, Export};
use crate::refusal::Refusal;
use crate::transport::Transport;

/// The variable of the VM's environment that holds [`PassPaths`], with commas between them.
pub const PASS_PATHS_VARIABLE: &str = "SPANSIEVE_PASS_PATHS";

/// How a path ends, and the signal that it carries. A gateway may put a prefix before it.
const OTLP_PATHS: [(&str, Signal); 6] = [
    ("/v1/traces", Signal::Traces),
    ("/v1/metrics", Signal::Metrics),
    ("/v1/logs", Signal::Logs),
    ("/opentelemetry.proto.collector.trace.v1.TraceService/Export", Signal::Traces),
    ("/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", Signal::Metrics),
    ("/opentelemetry.proto.collector.logs.v1.LogsService/Export", Signal::Logs),
];

/// The paths under which a body that is not OTLP goes upstream unchecked.
#[derive(Default)]
pub struct PassPaths {
    /// Without a slash at the end, so `/` is the empty text.
    prefixes: Vec<String>,
}

impl PassPaths {
    pub fn parse(list: &str) -> Result<Self, String> {
        let paths = list.split(',').map(str::trim).filter(|path| !path.is_empty());
        let prefixes = paths.map(|path| {
            if path.starts_with('/') && !path.contains(['*', '?', ' ']) {
                return Ok(path.trim_end_matches('/').to_owned());
            }
            Err(format!(
                "{PASS_PATHS_VARIABLE} has {path:?}; list the beginnings of paths, as in \"/v1/chat,/health\", \
                 or \"/\" for all"
            ))
        });
        Ok(Self { prefixes: prefixes.collect::<Result<_, _>>()? })
    }

    fn covers(&self, path: &str) -> bool {
        let mut rests = self.prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

pub enum Traffic {
    Export(Export),
    /// A body that the filter cannot check. It may hold prompts, so it must not go upstream.
    Refused(Transport, Refusal),
    Passed,
}

impl Traffic {
    /// Classifies a request that has a body. `header` gives a header's value, or an empty text.
    pub fn of(header: impl Fn(&str) -> String, pass_paths: &PassPaths) -> Self {
        let target = header(":path");
        let path = target.split('?').next().unwrap_or_default();
        let content_type = header("content-type").to_ascii_lowercase();
        let content_type = content_type.split(';').next().unwrap_or_default().trim();

        let known = OTLP_PATHS.iter().find(|(end, _)| path.trim_end_matches('/').ends_with(end));
        let export = match known {
            Some(&(_, signal)) => read_export(signal, content_type, header),
            // OTel Arrow carries the same spans in another form. When refused, its exporter falls back to OTLP.
            None if path.starts_with("/opentelemetry.proto.") => {
                Err(Refusal::unsupported_service(format!("{path:?} is not OTLP traces, metrics or logs")))
            }
            None if pass_paths.covers(path) => return Self::Passed,
            None => Err(Refusal::unsupported_service(format!(
                "a body for {path:?} cannot be checked for prompts; send OTLP to /v1/traces, /v1/metrics or \
                 /v1/logs, or list the path in {PASS_PATHS_VARIABLE} to let it pass unchecked"
            ))),
        };
        export.map_or_else(|refusal| Self::Refused(Transport::of_reply(content_type), refusal), Self::Export)
    }
}

fn read_export(
    signal: Signal,
    content_type: &str,
    header: impl Fn(&str) -> String,
) -> Result<Export, Refusal> {
    let transport = Transport::of(content_type).ok_or_else(|| {
        let known = "application/x-protobuf, application/json or application/grpc";
        Refusal::unsupported_format(format!("the content type is {content_type:?}, and must be {known}"))
    })?;
    let compression = match header(transport.compression_header()).to_ascii_lowercase().trim() {
        "" | "identity" => Compression::Identity,
        "gzip" => Compression::Gzip,
        "deflate" => Compression::Deflate,
        other => {
            let message = format!("the compression is {other:?}, and must be gzip, deflate or none");
            return Err(Refusal::unsupported_format(message));
        }
    };
    Ok(Export { signal, transport, compression })
}

//! Reads a Prometheus page at intervals.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::http::Uri;
use spansieve::files::{InputFile, Records};
use spansieve::{Request, Timestamp};
use tokio::sync::watch;

use super::intake::{Intake, IntakeEvent, MAX_REQUEST_BYTES};
use crate::terminal::{GOOD, WARNING, plain};

const INTERVAL: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct ScrapeTarget {
    url: Uri,
    /// The host and port, without any password.
    instance: String,
}

/// The scheme and the path may be left out.
impl FromStr for ScrapeTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        if !scheme.eq_ignore_ascii_case("http") {
            return Err("only http:// can be scraped; forward the server's own port, or save the page with \
                        curl and give it to `spansieve inspect`"
                .to_owned());
        }
        let rest = match rest.split_once('/').unwrap_or((rest, "")) {
            (authority, "") => format!("{authority}/metrics"),
            _ => rest.to_owned(),
        };
        let url: Uri = format!("http://{rest}").parse().map_err(|error| format!("{error}"))?;
        let authority = url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        Ok(Self { instance: authority.unwrap_or_default().to_owned(), url })
    }
}

/// Without a password or a query, which may hold a secret.
impl fmt::Display for ScrapeTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://{}{}", self.instance, self.url.path())
    }
}

impl ScrapeTarget {
    /// A last scrape follows the stop, so that the findings reach to the end.
    pub async fn scrape_until(self, mut stopped: watch::Receiver<()>, intake: Intake) {
        let (mut reported, mut is_last) = (None, false);
        loop {
            let problem = self.scrape(&intake).await.err();
            if is_last {
                return;
            }
            if problem != reported {
                intake.tell(IntakeEvent::Notice(match &problem {
                    Some(problem) => format!(
                        "{WARNING}warning{WARNING:#}: {}; trying again every {INTERVAL:?}",
                        plain(problem)
                    ),
                    None => format!("{GOOD}{self} answers now{GOOD:#}"),
                }));
                reported = problem;
            }
            is_last = tokio::time::timeout(INTERVAL, stopped.changed()).await.is_ok();
        }
    }

    /// What can be read of a page is delivered, even if some of its lines are bad.
    async fn scrape(&self, intake: &Intake) -> Result<(), String> {
        let target = self.clone();
        let (requests, problem) = tokio::task::spawn_blocking(move || target.read())
            .await
            .map_err(|error| error.to_string())?
            .map_err(|error| format!("cannot scrape {self}: {error}"))?;
        for request in requests {
            intake.deliver(request).await.map_err(|refusal| format!("{self}: {refusal}"))?;
        }
        problem.map_or(Ok(()), Err)
    }

    fn read(&self) -> Result<(Vec<Request>, Option<String>), ureq::Error> {
        // A proxy from the environment is for the internet, and cannot reach this machine's servers.
        let agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(TIMEOUT)).build().new_agent();
        let mut response = agent.get(&self.url).header("Accept", "text/plain;version=0.0.4").call()?;
        let page = response.body_mut().with_config().limit(MAX_REQUEST_BYTES as u64).read_to_vec()?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let page = InputFile::new(&self.to_string(), page.as_slice())
            .scraped_from(&self.instance, Timestamp(0) + now);

        let (mut requests, mut problem, mut bytes) = (Vec::new(), None, 0);
        for record in Records::from_iter([page]) {
            match record {
                Ok(record) => {
                    bytes += record.request.payload.len();
                    if bytes > MAX_REQUEST_BYTES {
                        return Err(ureq::Error::BodyExceedsLimit(MAX_REQUEST_BYTES as u64));
                    }
                    requests.push(record.request);
                }
                Err(error) => problem = problem.or_else(|| Some(error.to_string())),
            }
        }
        Ok((requests, problem))
    }
}

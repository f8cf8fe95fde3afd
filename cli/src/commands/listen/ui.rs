//! Serves the inspector. The page has no core of its own here: it asks this program's.

use std::io::Read;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use flate2::read::GzDecoder;
use serde_json::json;
use spansieve::Options;
use spansieve::inspect::Workbench;

use super::arrivals::{ArrivalCounts, SharedArrivals, lock};
use crate::config::Config;

/// Built from `inspector/` and committed, so that installing needs no Node.
const PAGE: &[u8] = include_bytes!("../../../assets/inspector.html.gz");

/// A question holds a config.
const MAX_QUESTION_BYTES: usize = 4 << 20;

pub struct Inspector {
    arrivals: SharedArrivals,
    config: String,
    options: Options,
    hint: String,
    /// Receiving never takes this lock, so a slow question holds up no sender.
    latest: Mutex<Snapshot>,
}

/// What had arrived at one moment. The page's answers agree with each other while more comes in.
#[derive(Default)]
struct Snapshot {
    id: u64,
    workbench: Option<Workbench>,
}

impl Inspector {
    pub fn new(arrivals: SharedArrivals, config: &Config, hint: String) -> Self {
        // The page may send any config, and must not read the rest of the environment through it.
        let mut settings = config.settings.clone();
        let is_named =
            |name: &str| ["${env:", "${"].iter().any(|opening| mentions(&config.text, opening, name));
        settings.env.retain(|(name, _)| is_named(name));
        Self {
            arrivals,
            config: config.text.clone(),
            options: settings.options(),
            hint,
            latest: Mutex::default(),
        }
    }

    pub fn routes(self) -> Router {
        let headers = [
            (CACHE_CONTROL, "no-store"),
            (CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        Router::new()
            .route("/", get(page))
            .route("/arrived", get(arrived))
            .route("/snapshots", post(take_snapshot))
            .route("/snapshots/{id}", post(ask))
            .layer(DefaultBodyLimit::max(MAX_QUESTION_BYTES))
            .layer(map_response(move |response: Response| std::future::ready((headers.clone(), response))))
            .with_state(Arc::new(self))
    }

    fn describe(&self, counts: ArrivalCounts, id: Option<u64>) -> Response {
        let ArrivalCounts { requests, spans, data_points, log_records, left_out, .. } = counts;
        as_json(
            json!({
                "id": id,
                "requests": requests,
                "spans": spans,
                "data_points": data_points,
                "log_records": log_records,
                "left_out": left_out,
                "config": self.config,
                "hint": self.hint,
            })
            .to_string()
            .into(),
        )
    }
}

fn mentions(text: &str, opening: &str, name: &str) -> bool {
    text.split(opening)
        .skip(1)
        .any(|rest| rest.strip_prefix(name).is_some_and(|after| after.starts_with(['}', ':'])))
}

fn as_json(body: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, "application/json")], body).into_response()
}

async fn page() -> Result<Html<Vec<u8>>, StatusCode> {
    let mut html = Vec::new();
    GzDecoder::new(PAGE).read_to_end(&mut html).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(Html(html))
}

async fn arrived(State(inspector): State<Arc<Inspector>>) -> Response {
    let counts = lock(&inspector.arrivals).counts;
    inspector.describe(counts, None)
}

async fn take_snapshot(State(inspector): State<Arc<Inspector>>) -> Response {
    off_the_network_thread(move || {
        let mut latest = lock(&inspector.latest);
        let arrivals = lock(&inspector.arrivals);
        let (counts, requests) = (arrivals.counts, arrivals.kept());
        drop(arrivals);
        latest.id += 1;
        let workbench = latest.workbench.insert(Workbench::new(inspector.options.clone()));
        match requests.iter().try_for_each(|request| workbench.add(request)) {
            Ok(()) => inspector.describe(counts, Some(latest.id)),
            Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.message).into_response(),
        }
    })
    .await
}

async fn ask(State(inspector): State<Arc<Inspector>>, Path(id): Path<u64>, question: Bytes) -> Response {
    off_the_network_thread(move || match &mut *lock(&inspector.latest) {
        Snapshot { id: latest, workbench: Some(workbench) } if *latest == id => {
            match workbench.answer(&question) {
                Ok(answer) => as_json(answer),
                Err(error) => (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
            }
        }
        _ => (StatusCode::GONE, "a newer snapshot has replaced this one").into_response(),
    })
    .await
}

async fn off_the_network_thread(work: impl FnOnce() -> Response + Send + 'static) -> Response {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

//! Keeps other sites' pages out. A browser lets any page send to loopback, and lets it read the answer
//! too if the site points its own name at 127.0.0.1.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// The names by which a container reaches its host's loopback. No site can own one.
const LOCAL_NAMES: [&str; 3] = ["localhost", "host.docker.internal", "host.containers.internal"];

pub async fn only_own_site(State(bound_to): State<IpAddr>, request: Request, next: Next) -> Response {
    if is_allowed(&request, bound_to) {
        return next.run(request).await;
    }
    let message = "spansieve listen answers only to localhost or an IP address, and never to another site\n";
    (StatusCode::FORBIDDEN, message).into_response()
}

/// A port that was opened to the network may be reached by any name.
fn is_allowed(request: &Request, bound_to: IpAddr) -> bool {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = header(HOST.as_str()).or(request.uri().authority().map(Authority::as_str)).unwrap_or_default();
    let is_local = is_local(host);
    let is_own_page = |origin: &str| is_local && origin.strip_prefix("http://") == Some(host);
    let is_link = request.method() == "GET" && request.uri().path() == "/";
    let is_from_other_site = header(ORIGIN.as_str()).is_some_and(|origin| !is_own_page(origin))
        || (matches!(header("sec-fetch-site"), Some("cross-site" | "same-site")) && !is_link);
    !is_from_other_site && (is_local || !bound_to.is_loopback())
}

fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        LOCAL_NAMES.iter().any(|local| local.eq_ignore_ascii_case(name))
            || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    })
}

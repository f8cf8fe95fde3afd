//! The addresses to listen on, and how to tell the user about them.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};

use anyhow::Result;

use super::scrape::ScrapeTarget;
use crate::status::BadUsage;
use crate::terminal::{STRONG, WARNING};

pub struct Ports {
    pub grpc: Port,
    pub http: Port,
    pub ui: Option<Port>,
}

pub struct Port {
    pub listener: TcpListener,
    /// With the port that the system chose, if it was asked to.
    pub address: SocketAddr,
}

/// A port alone, with or without its colon, is on loopback.
pub fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.split_once("://").map_or(text, |(_, rest)| rest.trim_end_matches('/'));
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let addresses = text.to_socket_addrs().map_err(|error| format!("{error}; give a port, or HOST:PORT"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "this name has no address".to_owned())
}

pub fn loopback_address(text: &str) -> Result<SocketAddr, String> {
    let refusal = "the inspector shows prompts and has no login, so it is served only on loopback; \
                   from another machine, reach it through `ssh -L`";
    Some(address(text)?).filter(|address| address.ip().is_loopback()).ok_or_else(|| refusal.to_owned())
}

impl Ports {
    pub fn bind(grpc: SocketAddr, http: SocketAddr, ui: Option<SocketAddr>) -> Result<Self> {
        Ok(Self {
            grpc: Port::bind(grpc, "--grpc")?,
            http: Port::bind(http, "--http")?,
            ui: ui.map(|ui| Port::bind(ui, "--ui")).transpose()?,
        })
    }

    /// How to point a sender here, as plain text.
    pub fn hint(&self) -> String {
        let (grpc, http) = (self.grpc.url_for_senders(), self.http.url_for_senders());
        format!(
            "To send from vLLM:\n  vllm serve MODEL --otlp-traces-endpoint {grpc}\n\
             To send from an OpenTelemetry SDK:\n  \
             export OTEL_EXPORTER_OTLP_ENDPOINT={http} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
        )
    }

    pub fn greeting(&self, targets: &[ScrapeTarget]) -> String {
        let mut lines = vec![
            format!("{STRONG}OTLP/gRPC:{STRONG:#} http://{}", self.grpc.address),
            format!("{STRONG}OTLP/HTTP:{STRONG:#} http://{}", self.http.address),
        ];
        lines.extend(self.ui.iter().map(|ui| format!("{STRONG}Inspector:{STRONG:#} http://{}", ui.address)));
        lines.extend(targets.iter().map(|target| format!("{STRONG}Scraping:{STRONG:#}  {target}")));
        for port in [&self.grpc, &self.http].into_iter().filter(|port| !port.address.ip().is_loopback()) {
            let address = port.address;
            lines.push(format!(
                "{WARNING}warning{WARNING:#}: anyone who can reach {address} can send to it, unencrypted"
            ));
        }
        lines.push(format!("\n{}", self.hint()));
        if targets.is_empty() {
            lines.push("To read the metrics of a vLLM that is running already, start again with:".to_owned());
            lines.push("  --scrape http://localhost:8000/metrics".to_owned());
        }
        lines.push("\nPress Ctrl-C for the findings.\n".to_owned());
        lines.join("\n")
    }
}

impl Port {
    fn bind(address: SocketAddr, flag: &str) -> Result<Self> {
        let listener = TcpListener::bind(address).map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::AddrInUse => "the port is in use, perhaps by a Collector".to_owned(),
                _ => error.to_string(),
            };
            BadUsage(format!("cannot listen on {address}: {cause}; choose another with {flag} PORT"))
        })?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    fn url_for_senders(&self) -> String {
        if self.address.ip().is_unspecified() {
            return format!("http://THIS_HOST:{}", self.address.port());
        }
        format!("http://{}", self.address)
    }
}

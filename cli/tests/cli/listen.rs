//! `spansieve listen`, over HTTP. The tests with real SDKs, which cover gRPC, are in `make e2e`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::{fs, thread};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/recordings");
const JSON: (&str, &str) = ("Content-Type", "application/json");
const PROTOBUF: (&str, &str) = ("Content-Type", "application/x-protobuf");
const GZIP: (&str, &str) = ("Content-Encoding", "gzip");

struct Listener {
    child: Child,
    stderr: BufReader<ChildStderr>,
    said: String,
}

impl Listener {
    fn start(sandbox: &Sandbox, args: &str) -> Self {
        let mut command = sandbox.command(format!("listen --grpc 0 --http 0 {args}").trim());
        let mut child =
            command.env("SECRET", "hunter2").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut listener = Self { child, stderr, said: String::new() };
        listener.wait_for("Press Ctrl-C");
        listener
    }

    fn wait_for(&mut self, text: &str) {
        while !self.said.contains(text) {
            assert_ne!(self.stderr.read_line(&mut self.said).unwrap(), 0, "{}", self.said);
        }
    }

    fn url(&self, label: &str) -> &str {
        self.said.lines().find_map(|line| line.strip_prefix(label)).unwrap().trim()
    }

    fn send(&self, signal: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> (u16, String) {
        call("POST", &format!("{}/v1/{signal}", self.url("OTLP/HTTP:")), headers, body.as_ref())
    }

    fn ask(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        call(method, &format!("{}{path}", self.url("Inspector:")), headers, body.as_bytes())
    }

    fn stop(mut self, signal: &str) -> Ran {
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.child.id())]).status().unwrap();
        let stdout = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        self.stderr.read_to_string(&mut self.said).unwrap();
        Ran { status: self.child.wait().unwrap().code().unwrap(), stdout, stderr: self.said.clone() }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn call(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, String) {
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    let request = ureq::http::Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let mut response = agent.run(request.body(body).unwrap()).unwrap();
    (response.status().as_u16(), String::from_utf8_lossy(&response.body_mut().read_to_vec().unwrap()).into())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn first_line(sandbox: &Sandbox) -> String {
    sandbox.read("traces.jsonl").lines().next().unwrap().to_owned()
}

#[test]
fn it_ends_with_the_file_of_process_and_the_findings_of_inspect() {
    let sandbox = Sandbox::new();
    let mut listener = Listener::start(&sandbox, "-o live.jsonl");
    let mut rest = &fs::read(format!("{RECORDINGS}/vllm/traces.binpb")).unwrap()[..];
    for (index, line) in sandbox.read("traces.jsonl").lines().enumerate() {
        let (length, after) = rest.split_first_chunk().unwrap();
        let message;
        (message, rest) = after.split_at(u32::from_be_bytes(*length) as usize);
        let (answer, expected) = match index % 3 {
            0 => {
                (listener.send("traces", &[("Content-Type", "application/json; charset=utf-8")], line), "{}")
            }
            1 => (listener.send("traces", &[PROTOBUF], message), ""),
            _ => (listener.send("traces", &[PROTOBUF, GZIP], gzip(message)), ""),
        };
        assert_eq!(answer, (200, expected.to_owned()));
    }
    listener.wait_for("Received 799 spans");
    let ran = listener.stop("INT").exits(0).says("--otlp-traces-endpoint http://127.0.0.1:");
    assert_eq!(ran.stdout, sandbox.run("inspect traces.jsonl").stdout);
    assert!(sandbox.read("live.jsonl") == sandbox.run("process traces.jsonl").stdout);
}

#[test]
fn sigterm_decides_the_traces_that_wait_though_a_sender_has_stalled() {
    let sandbox = Sandbox::new();
    sandbox.write("slow.yaml", sandbox.read("vllm.yaml").replace("30s", "600s"));
    let listener = Listener::start(&sandbox, "-c slow.yaml -o kept.jsonl --json");
    let mut stalled = TcpStream::connect(listener.url("OTLP/HTTP:").trim_start_matches("http://")).unwrap();
    stalled.write_all(b"POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{").unwrap();
    for line in sandbox.read("traces.jsonl").lines() {
        assert_eq!(listener.send("traces", &[JSON], line).0, 200);
    }
    let ran = listener.stop("TERM").exits(0).says("kept 152 of 404 traces");
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["first_token"]["slow"]["count"], 119);
    assert!(sandbox.run("inspect kept.jsonl").stdout.contains("traces 152"));
}

#[test]
fn all_three_signals_are_recorded_without_their_prompts() {
    let sandbox = Sandbox::new();
    let listener = Listener::start(&sandbox, "-o live.jsonl");
    let mut sent = String::new();
    for signal in ["traces", "metrics", "logs"] {
        let file = fs::read_to_string(format!("{RECORDINGS}/sdks/otel-genai/{signal}.jsonl")).unwrap();
        file.lines().for_each(|line| assert_eq!(listener.send(signal, &[JSON], line).0, 200));
        sent += &file;
    }
    listener.stop("INT").exits(0);
    sandbox.write("sent.jsonl", &sent);
    let written = sandbox.read("live.jsonl");
    assert!(written == sandbox.run("process sent.jsonl").stdout);
    assert!(sent.contains("gen_ai.input.messages") && !written.contains(r#""key":"gen_ai.input.messages""#));
}

#[test]
fn a_bad_request_gets_its_reason_and_loses_nothing_else() {
    let sandbox = Sandbox::new();
    let (listener, good) = (Listener::start(&sandbox, "-o live.jsonl"), first_line(&sandbox));
    let too_large = gzip(&vec![b' '; 1 << 20]).repeat(65);
    let refusals = [
        (listener.send("traces", &[JSON], &good[..100]), 400, "cut off"),
        (listener.send("logs", &[JSON], &good), 400, "it holds traces"),
        (listener.send("traces", &[PROTOBUF], &good), 400, "not an OTLP traces request"),
        (listener.send("traces", &[JSON, GZIP], &good), 400, "cannot be decompressed"),
        (listener.send("traces", &[JSON, GZIP], too_large), 413, "limit of 64 MiB"),
        (listener.send("traces", &[("Content-Type", "text/plain")], &good), 415, "Content-Type must be"),
        (
            listener.send("traces", &[JSON, ("Content-Encoding", "br")], &good),
            415,
            "Content-Encoding must be",
        ),
        (listener.send("trace", &[JSON], ""), 404, "/v1/traces"),
    ];
    assert_eq!(listener.send("traces", &[JSON], &good).0, 200);
    let mut ran = listener.stop("INT").exits(0).says("refused 8 requests");
    for (answer, status, reason) in refusals {
        assert!(answer.0 == status && answer.1.contains(reason), "{answer:?}");
        ran = ran.says(reason);
    }
    assert_eq!(sandbox.read("live.jsonl").lines().count(), 1);
}

#[test]
fn a_signal_that_the_config_has_no_pipeline_for_is_said_to_be_left_out() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs.yaml", "processors: {genai: {}}\nservice: {pipelines: {logs: {processors: [genai]}}}");
    let listener = Listener::start(&sandbox, "-c logs.yaml -o live.jsonl");
    assert_eq!(listener.send("traces", &[JSON], first_line(&sandbox)).0, 200);
    listener.stop("INT").exits(1).says("the -o file lacks 1 request");
}

#[test]
fn a_port_in_use_or_an_idle_run_leaves_the_earlier_file() {
    let sandbox = Sandbox::new();
    sandbox.write("live.jsonl", "earlier");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    (sandbox.run(&format!("listen --grpc 0 --http {address} -o live.jsonl")).exits(2))
        .says(&format!("cannot listen on {address}: the port is in use"))
        .says("--http PORT");
    Listener::start(&sandbox, "-o live.jsonl").stop("INT").exits(0).says("Nothing arrived");
    assert_eq!((sandbox.read("live.jsonl").as_str(), sandbox.file_count()), ("earlier", 4));
}

#[test]
fn another_site_gets_no_answer() {
    let sandbox = Sandbox::new();
    let listener = Listener::start(&sandbox, "--ui 0");
    for header in [
        ("Origin", "http://site.test"),
        ("Origin", "null"),
        ("Host", "site.test"),
        ("Sec-Fetch-Site", "cross-site"),
    ] {
        assert_eq!(listener.send("traces", &[JSON, header], "{}").0, 403, "{header:?}");
        assert_eq!(listener.ask("GET", "/arrived", &[header], "").0, 403, "{header:?}");
        assert_eq!(listener.ask("POST", "/snapshots", &[header], "").0, 403, "{header:?}");
    }
    assert_eq!(listener.ask("GET", "/", &[("Host", "localhost.site.test")], "").0, 403);
    assert_eq!(listener.ask("POST", "/snapshots", &[("Origin", listener.url("Inspector:"))], "").0, 200);
    assert_eq!(listener.send("traces", &[JSON, ("Host", "host.docker.internal:4318")], "{}").0, 200);
}

#[test]
fn the_inspector_is_served_and_answers_from_its_latest_snapshot() {
    let sandbox = Sandbox::new();
    let listener = Listener::start(&sandbox, "--ui 0");
    assert!(listener.ask("GET", "/", &[], "").1.contains("<title>spansieve inspector</title>"));
    let snapshot = || serde_json::from_str::<Value>(&listener.ask("POST", "/snapshots", &[], "").1).unwrap();
    assert_eq!(snapshot()["requests"], 0);
    sandbox.read("traces.jsonl").lines().for_each(|line| drop(listener.send("traces", &[JSON], line)));
    let latest = snapshot();
    assert_eq!(json!([latest["id"], latest["requests"], latest["spans"]]), json!([2, 130, 799]));

    let findings = |id, config| {
        let question =
            json!({"ask": "findings", "config": {"text": config, "pipelines": []}, "slow_seconds": 1});
        listener.ask("POST", &format!("/snapshots/{id}"), &[JSON], &question.to_string())
    };
    assert!(findings(2, "").1.contains("119 of 391 requests"));
    assert_eq!(findings(1, "").0, 410);
    let from_environment = findings(2, "processors: {genai: {service_name: '${env:SECRET:-unset}'}}").1;
    assert!(from_environment.contains(r#""unset"#) && !from_environment.contains("hunter2"));
}

#[test]
fn past_its_memory_the_inspector_says_what_it_has_left_out() {
    let sandbox = Sandbox::new();
    let listener = Listener::start(&sandbox, "--ui 0");
    // A field that OTLP does not have, of 48 MiB.
    let large = [&[0x12, 0x80, 0x80, 0x80, 0x18][..], &vec![0; 48 << 20]].concat();
    for _ in 0..3 {
        assert_eq!(listener.send("traces", &[PROTOBUF], &large).0, 200);
    }
    let arrived: Value = serde_json::from_str(&listener.ask("GET", "/arrived", &[], "").1).unwrap();
    assert_eq!(json!([arrived["requests"], arrived["left_out"]]), json!([3, 1]));
    listener.stop("INT").exits(0).says("has left out the oldest 1 request");
}

/// Answers each request with the next of `responses`, and returns its address.
fn serve(responses: Vec<(u16, Vec<u8>)>) -> String {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for (status, page) in responses {
            let mut stream = server.accept().unwrap().0;
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            assert!(head[0].starts_with("GET /metrics "));
            write!(
                stream,
                "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                page.len()
            )
            .unwrap();
            stream.write_all(&page).unwrap();
        }
    });
    address
}

#[test]
fn servers_are_scraped_at_the_start_and_the_end_and_a_failure_is_shown() {
    let page = |name| (200, fs::read(format!("{RECORDINGS}/vllm/scrapes/{name}.prom")).unwrap());
    let (healthy, failing) =
        (serve(vec![page("10"), page("11"), page("11")]), serve(vec![(503, Vec::new()); 3]));
    let mut listener = Listener::start(
        &Sandbox::new(),
        &format!("--scrape {healthy} --scrape http://{failing}/metrics --json"),
    );
    listener.wait_for(&format!("cannot scrape http://{failing}/metrics: http status: 503"));
    let findings: Value = serde_json::from_str(&listener.stop("INT").exits(0).stdout).unwrap();
    let series = &findings["histograms"][0];
    assert_eq!(
        json!([
            series["instance"],
            series["total"]["count"],
            series["windows"][0]["count"],
            series["restarts"]
        ]),
        json!([healthy, 395, 25, 0])
    );
}

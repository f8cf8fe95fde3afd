//! The journal, with a map as the host's storage.

use std::collections::{BTreeMap, BTreeSet};

use opentelemetry_proto::tonic::trace::v1::{Span, Status};
use serde_json::json;
use spansieve::{Encoding, JournalError, Options, Pipeline, Signal, Timestamp};

use crate::build::{NOON, SECOND, span, trace_id, traces};
use crate::derived_metrics::totals;
use crate::run::{Run, object};

const ERRORS: &str = "{name: errors, type: status_code, status_code: {status_codes: [ERROR]}}";

fn keep_errors(settings: &str) -> String {
    format!("processors: {{tail_sampling: {{{settings}, policies: [{ERRORS}]}}}}")
}

type Disk = BTreeMap<u64, Vec<u8>>;

/// A pipeline with a journal. Dropping it is a crash.
struct Gateway {
    run: Run,
    disk: Disk,
    /// Whether the next component takes the output.
    delivers: bool,
    delivered: u64,
}

impl Gateway {
    fn start(config: &str, disk: &Disk) -> Self {
        Self::try_start(config, disk).unwrap()
    }

    fn try_start(config: &str, disk: &Disk) -> Result<Self, JournalError> {
        let mut options = Options::new(disk.len() as u64);
        options.set_journal(true);
        let mut gateway =
            Self { run: Run::new(config, options), disk: disk.clone(), delivers: true, delivered: 0 };
        while gateway.sync()? {}
        Ok(gateway)
    }

    /// Says whether the pipeline has asked for records.
    fn sync(&mut self) -> Result<bool, JournalError> {
        if self.delivers {
            self.delivered = self.run.batches.len() as u64;
        }
        let changes = self.run.pipeline.sync_journal(self.delivered)?;
        self.disk.extend(changes.writes);
        changes.deletes.iter().for_each(|key| drop(self.disk.remove(key)));
        for (key, bytes) in changes.reads.iter().filter_map(|key| self.disk.get_key_value(key)) {
            self.run.pipeline.load_record(*key, bytes);
        }
        Ok(!changes.reads.is_empty())
    }

    fn send(&mut self, second: u64, spans: Vec<Span>) {
        self.run.send(&traces(spans), Some(NOON + second * SECOND));
        self.sync().unwrap();
    }

    fn tick(&mut self, second: u64) {
        self.run.tick(Some(NOON + second * SECOND));
        self.sync().unwrap();
    }

    fn drained(mut self) -> Run {
        self.run.drain();
        self.run
    }

    fn disk_bytes(&self) -> usize {
        self.disk.values().map(Vec::len).sum()
    }
}

fn step(trace: u64, name: &str) -> Span {
    let span_id = fastrand::Rng::with_seed(
        name.bytes().fold(trace, |seed, byte| seed.rotate_left(7) ^ u64::from(byte)),
    )
    .u64(1..);
    Span { name: name.to_owned(), span_id: span_id.to_be_bytes().into(), ..span(trace, &json!({})) }
}

fn failure(trace: u64, name: &str) -> Span {
    Span { status: Some(Status { code: 2, ..Status::default() }), ..step(trace, name) }
}

fn names(run: &Run) -> Vec<String> {
    let mut names: Vec<_> = run.spans().into_iter().map(|span| span.name).collect();
    names.sort();
    names
}

#[test]
fn a_trace_waits_on_after_a_crash_and_the_time_spent_down_does_not_count() {
    let config = keep_errors("decision_wait: 30s");
    let mut first = Gateway::start(&config, &Disk::new());
    first.send(0, vec![step(1, "plan"), step(2, "healthy")]);
    first.tick(20);

    let mut second = Gateway::start(&config, &first.disk);
    second.tick(3600);
    second.send(3605, vec![failure(1, "act")]);
    second.tick(3609);
    assert_eq!(second.run.total("spans_held"), 3);
    second.tick(3611);
    assert_eq!(names(&second.run), ["act", "plan"]);
    assert_eq!(second.run.total("spans_recovered_total"), 2);
    assert!(second.disk_bytes() < 400, "only the head and two decisions are left");
}

#[test]
fn only_what_was_not_delivered_is_sent_again_and_decisions_stand() {
    let config = keep_errors("decision_wait: 30s");
    for (delivers, again) in [(true, vec!["late", "waits"]), (false, vec!["kept", "late", "waits"])] {
        let mut first = Gateway::start(&config, &Disk::new());
        first.send(0, vec![step(1, "first"), step(2, "first")]);
        first.send(10, vec![failure(1, "kept"), step(2, "discarded"), failure(3, "waits")]);
        first.delivers = delivers;
        first.tick(31);
        assert_eq!(names(&first.run), ["first", "kept"]);

        // These policies would keep everything.
        let keep_all = "processors: {tail_sampling/new: {policies: [{name: all, type: span_count, span_count: {min_spans: 1}}]}}";
        let second = Gateway::start(keep_all, &first.disk);
        let mut third = Gateway::start(&config, &second.disk);
        third.send(100, vec![step(1, "late"), step(2, "late and discarded")]);
        let mut expected = again;
        expected.extend((!delivers).then_some("first"));
        expected.sort_unstable();
        assert_eq!(names(&third.drained()), expected);
        assert!(!names(&second.drained()).contains(&"discarded".to_owned()));
    }
}

#[test]
fn a_late_span_that_has_left_is_not_sent_again() {
    let config = keep_errors("decision_wait: 30s");
    let mut first = Gateway::start(&config, &Disk::new());
    first.send(0, vec![failure(1, "kept")]);
    first.send(40, vec![step(1, "late"), failure(2, "waits")]);
    assert_eq!(names(&first.run), ["kept", "late"]);
    assert_eq!(names(&Gateway::start(&config, &first.disk).drained()), ["waits"]);
}

fn chat(trace: u64) -> Span {
    let attributes = json!({
        "gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4o",
        "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100, "gen_ai.prompt": "CANARY",
    });
    span(trace, &attributes)
}

const KEEP_ALL: &str = "tail_sampling: {policies: [{name: all, type: always_sample}]}";

#[test]
fn recovered_spans_meet_only_the_sampler_and_what_follows_it() {
    let set = |id: &str, value: &str| {
        format!("attributes/{id}: {{actions: [{{key: {id}, action: upsert, value: {value}}}]}}")
    };
    let config = |value: &str, sampler: &str| {
        format!(
            "processors: {{genai: , genai_metrics: , {}, {sampler} {}}}",
            set("before", value),
            set("after", value)
        )
    };
    let mut first = Gateway::start(&config("old", &format!("{KEEP_ALL},")), &Disk::new());
    first.send(0, vec![chat(1)]);

    for sampler in [format!("{KEEP_ALL},"), String::new()] {
        let second = Gateway::start(&config("new", &sampler), &first.disk).drained();
        let [span] = second.spans().try_into().unwrap();
        let attributes = object(&span.attributes);
        assert_eq!((&attributes["before"], &attributes["after"]), (&json!("old"), &json!("new")));
        assert!(second.metrics().is_empty(), "the call was counted before the crash");
    }
}

#[test]
fn prompts_reach_the_disk_only_by_choice_and_then_meet_the_next_redaction() {
    let holds_prompt = |bytes: &Vec<u8>| bytes.windows(6).any(|window| window == b"CANARY");
    let by_default = format!("processors: {{{KEEP_ALL}}}");
    let keep_when =
        format!("processors: {{{KEEP_ALL}, genai_redact: {{keep_when: ['span.name == \"work\"']}}}}");
    let keep = format!("processors: {{genai_redact: {{mode: keep}}, {KEEP_ALL}}}");
    for (config, is_stored) in [(&by_default, false), (&keep_when, true), (&keep, true)] {
        let mut first = Gateway::start(config, &Disk::new());
        first.send(0, vec![chat(1)]);
        assert_eq!(first.disk.values().any(holds_prompt), is_stored, "{config}");
        for next in [by_default.as_str(), ""] {
            let second = Gateway::start(next, &first.disk).drained();
            assert_eq!(second.spans().len(), 1);
            assert!(!second.batches.iter().any(|batch| holds_prompt(&batch.payload)), "{config}");
        }
    }

    let late = format!("processors:\n  {KEEP_ALL}\n  genai_redact: {{errors: drop}}");
    assert!(Pipeline::new(&late, &Options::new(1)).is_ok());
    let error = Pipeline::new(&late, Options::new(1).set_journal(true)).err().unwrap();
    assert!(error.line == 3 && error.message.contains("would reach the disk"), "{error}");
}

#[test]
fn one_trace_that_waits_long_does_not_keep_the_others_on_disk() {
    let config = keep_errors("decision_wait: 1h, decision_wait_after_root_received: 1s");
    let mut first = Gateway::start(&config, &Disk::new());
    let mut largest = 0;
    for second in 0..100 {
        let child = Span { parent_span_id: vec![1; 8], ..failure(0, &format!("long {second}")) };
        let large = Span { trace_state: "x".repeat(1 << 20), ..step(1 + second, "short") };
        first.send(second, vec![child, large]);
        largest = largest.max(first.disk_bytes());
    }
    assert!(largest < 45 << 20, "{largest} bytes");
    assert_eq!(Gateway::start(&config, &first.disk).drained().spans().len(), 100);
}

#[test]
fn two_samplers_in_a_row_each_keep_what_waits_in_them() {
    let config = format!(
        "processors: {{tail_sampling/a: {{decision_wait: 10s, policies: [{ERRORS}]}}, \
         tail_sampling/b: {{decision_wait: 60s, policies: [{ERRORS}]}}}}"
    );
    let mut first = Gateway::start(&config, &Disk::new());
    first.send(0, vec![failure(1, "in b")]);
    first.send(15, vec![failure(2, "in a")]);
    assert_eq!(names(&Gateway::start(&config, &first.disk).drained()), ["in a", "in b"]);
}

#[test]
fn every_span_of_a_kept_trace_arrives_wherever_the_crashes_fall() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let config = keep_errors("decision_wait: 10s");
        let mut gateway = Gateway::start(&config, &Disk::new());
        let (mut wanted, mut arrived, mut down) = (BTreeSet::new(), BTreeSet::new(), 0);
        let id = |span: Span| (span.trace_id, span.name);
        // Each second starts a trace, and ends the one that started five seconds before.
        for second in 5..100 {
            let (starts, ends, fails) = (second, second - 5, random.bool());
            let last = if fails { failure(ends, "last") } else { step(ends, "last") };
            wanted.extend(
                ["first", "last"]
                    .map(|name| (trace_id(ends), name.to_owned()))
                    .into_iter()
                    .filter(|(_, name)| fails && (ends >= 5 || name == "last")),
            );
            gateway.delivers = random.u8(..4) > 0;
            gateway.send(second + down, vec![step(starts, "first"), last]);
            if random.u8(..5) == 0 {
                gateway.run.batches.truncate(gateway.delivered as usize);
                arrived.extend(gateway.run.spans().into_iter().map(id));
                gateway = Gateway::start(&config, &gateway.disk);
                down += random.u64(..1000);
            }
        }
        arrived.extend(gateway.drained().spans().into_iter().map(id));
        assert_eq!(arrived, wanted, "seed {seed}");
    }
}

#[test]
fn a_torn_record_is_skipped_and_counted() {
    let config = keep_errors("decision_wait: 30s");
    let mut first = Gateway::start(&config, &Disk::new());
    (1..=3).for_each(|trace| first.send(trace, vec![failure(trace, "waits")]));
    for (&key, bytes) in &first.disk {
        let mut flipped = bytes.clone();
        flipped[bytes.len() / 2] ^= 1;
        for damaged in [bytes[..bytes.len() - 1].to_vec(), flipped, Vec::new()] {
            let mut disk = first.disk.clone();
            disk.insert(key, damaged);
            let second = Gateway::start(&config, &disk);
            assert_eq!(second.run.total("journal_records_damaged_total"), 1);
            assert_eq!(second.run.warning("journal_damaged").subject, "journal");

            let third = Gateway::start(&config, &second.disk).drained();
            assert_eq!(third.total("journal_records_damaged_total"), 0);
            let is_head = key < 2;
            assert_eq!(third.spans().len(), if is_head { 3 } else { 2 });
        }
    }
}

#[test]
fn a_journal_that_cannot_be_taken_over_is_refused() {
    let config = keep_errors("decision_wait: 30s");
    let mut first = Gateway::start(&config, &Disk::new());
    first.send(0, vec![failure(1, "waits")]);
    let only_logs = "{processors: {genai: }, service: {pipelines: {logs: {processors: [genai]}}}}";
    assert_eq!(Gateway::try_start(only_logs, &first.disk).err(), Some(JournalError::NoTracesPipeline));

    first.disk.values_mut().for_each(|record| record[3] = 2);
    assert_eq!(Gateway::try_start(&config, &first.disk).err(), Some(JournalError::LaterVersion(2)));
}

#[test]
fn nothing_is_taken_in_before_the_journal_has_been_read() {
    let mut pipeline = Pipeline::new("", Options::new(1).set_journal(true)).unwrap();
    assert_eq!(
        pipeline.process(Signal::Traces, Encoding::Protobuf, &[], None).unwrap_err().code,
        "recovering"
    );
}

#[test]
fn a_step_of_the_clock_that_the_host_announces_counts_toward_no_wait() {
    let mut run = Run::new(&keep_errors("decision_wait: 30s"), Options::new(1));
    run.send(&traces(vec![failure(1, "waits")]), Some(NOON));
    run.pipeline.set_clock(Timestamp(NOON + 3600 * SECOND));
    run.tick(Some(NOON + 3629 * SECOND));
    assert!(run.batches.is_empty());
    run.tick(Some(NOON + 3631 * SECOND));
    assert_eq!(names(&run), ["waits"]);
}

const BY_TENANT: &str = "genai: , genai_cost: , genai_metrics: {dimensions: [tenant.id]}";

fn child_chat(trace: u64) -> Span {
    Span { span_id: vec![7; 8], parent_span_id: span(trace, &json!({})).span_id, ..chat(trace) }
}

/// gpt-4o costs $2.50 for a million input tokens, and $10 for a million output tokens.
fn assert_one_call_is_charged_to(run: &Run, tenant: &str) {
    for labels in [json!({}), json!({"tenant.id": tenant})] {
        let (_, cost) = totals(run, "spansieve.gen_ai.cost", &labels);
        assert!((cost - 0.0035).abs() < 1e-9, "{labels}: {cost}");
    }
}

#[test]
fn cost_that_waits_for_a_dimension_finds_it_after_a_stop() {
    let config = format!("processors: {{{BY_TENANT}}}");
    let mut first = Gateway::start(&config, &Disk::new());
    first.send(0, vec![child_chat(1)]);
    first.run.batches.extend(first.run.pipeline.suspend(None).batches);
    first.sync().unwrap();
    assert_eq!(totals(&first.run, "spansieve.gen_ai.cost", &json!({})).1, 0.0);

    let mut second = Gateway::start(&config, &first.disk);
    second.send(1000, vec![span(1, &json!({"tenant.id": "acme"}))]);
    second.tick(1100);
    assert_one_call_is_charged_to(&second.run, "acme");
    assert_eq!(second.disk.len(), 2, "only the head is left");
}

/// The file has records, each after its key in 8 bytes and its length in 4, big-endian. Later releases must
/// read it as it is. Its pipeline had these traces:
///
/// 1. an error, kept and delivered
/// 2. healthy, sampled out
/// 3. an error, kept and not delivered
/// 4. a priced call that waits, as does its cost, for a root span with a tenant
#[test]
fn a_journal_of_version_1_is_taken_over() {
    let (mut file, mut disk) = (&include_bytes!("../cases/journal/version-1.journal")[..], Disk::new());
    while let Some((key, rest)) = file.split_first_chunk() {
        let (length, rest) = rest.split_first_chunk().unwrap();
        let (record, rest) = rest.split_at(u32::from_be_bytes(*length) as usize);
        disk.insert(u64::from_be_bytes(*key), record.to_vec());
        file = rest;
    }
    let costly = "{name: costly, type: numeric_attribute, numeric_attribute: {key: gen_ai.usage.cost, min_value: 0.003}}";
    let config = format!("processors: {{{BY_TENANT}, tail_sampling: {{policies: [{costly}]}}}}");
    let mut gateway = Gateway::start(&config, &disk);
    let root = Span { name: "4 root".to_owned(), ..span(4, &json!({"tenant.id": "acme"})) };
    gateway.send(0, vec![step(1, "1 late"), step(2, "2 late"), root]);

    let run = gateway.drained();
    assert_eq!(names(&run), ["1 late", "3 first", "4 root", "work"]);
    assert_one_call_is_charged_to(&run, "acme");
    assert_eq!(run.total("journal_records_damaged_total"), 0);
}

"""`spansieve listen`, with the OpenTelemetry SDK for Python as the sender. SPANSIEVE names the program."""

import json
import os
import pathlib
import re
import signal
import subprocess
import tempfile
import unittest
from unittest import mock

import grpc
from opentelemetry.exporter.otlp.proto.grpc import log_exporter as grpc_logs
from opentelemetry.exporter.otlp.proto.grpc import metric_exporter as grpc_metrics
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_traces
from opentelemetry.exporter.otlp.proto.http import log_exporter as http_logs
from opentelemetry.exporter.otlp.proto.http import metric_exporter as http_metrics
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_traces
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

PROGRAM = os.environ["SPANSIEVE"]
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


def send(traces, metrics, logs):
    """Ten requests as vLLM reports them, three of which queued for 4 s; one point; one log record."""
    tracers = TracerProvider()
    tracers.add_span_processor(BatchSpanProcessor(traces.OTLPSpanExporter(), max_export_batch_size=4))
    for queue in [0.0] * 7 + [4.0] * 3:
        attributes = {
            "gen_ai.latency.time_in_queue": queue,
            "gen_ai.latency.time_in_model_prefill": 0.25,
            "gen_ai.latency.time_to_first_token": queue + 0.25,
            "gen_ai.usage.prompt_tokens": 100,
            "gen_ai.usage.completion_tokens": 10,
            "gen_ai.prompt": "CANARY in a prompt",
        }
        tracers.get_tracer("vllm.llm_engine").start_span("llm_request", attributes=attributes).end()
    meters = MeterProvider([PeriodicExportingMetricReader(metrics.OTLPMetricExporter())])
    meters.get_meter("shop").create_histogram("wait").record(2)
    loggers = LoggerProvider()
    loggers.add_log_record_processor(BatchLogRecordProcessor(logs.OTLPLogExporter()))
    loggers.get_logger("shop").emit(body="started")
    for provider in (tracers, meters, loggers):
        provider.shutdown()


class Listen(unittest.TestCase):
    def setUp(self):
        self.output = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()), "live.jsonl")
        command = [PROGRAM, "listen", "--grpc", "0", "--http", "0", "--json", "-o", self.output]
        self.listener = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        self.addCleanup(self.listener.kill)
        greeting = ""
        for line in self.listener.stderr:
            greeting += line
            if "Ctrl-C" in line:
                break
        # The senders are set up as the greeting tells a user to.
        self.for_vllm = re.search(r"--otlp-traces-endpoint (\S+)", greeting)[1]
        self.for_sdks = dict(re.findall(r"(OTEL_\w+)=(\S+)", greeting))

    def check(self, rounds):
        self.listener.send_signal(signal.SIGINT)
        stdout, stderr = self.listener.communicate(timeout=60)
        self.assertEqual(self.listener.returncode, 0, stderr)
        findings = json.loads(stdout)
        counts = [findings["input"][items] for items in ("spans", "data_points", "log_records")]
        self.assertEqual(counts, [10 * rounds, rounds, rounds])
        cause = findings["first_token"]["causes"][0]
        self.assertEqual((cause["cause"], cause["count"]), ("queue", 3 * rounds))
        written = self.output.read_text()
        self.assertEqual(written.count('"llm_request"'), 10 * rounds)
        self.assertNotIn("CANARY", written)

    def send_compressed(self, compressions, environment, *exporters):
        for compression in compressions:
            choice = {"OTEL_EXPORTER_OTLP_COMPRESSION": compression} if compression else {}
            with mock.patch.dict(os.environ, environment | choice | {"no_proxy": "127.0.0.1"}):
                send(*exporters)

    def test_grpc(self):
        environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": self.for_vllm}
        self.send_compressed([None, "gzip"], environment, grpc_traces, grpc_metrics, grpc_logs)
        self.check(rounds=2)

    def test_http(self):
        self.send_compressed([None, "gzip", "deflate"], self.for_sdks, http_traces, http_metrics, http_logs)
        self.check(rounds=3)

    def test_a_bad_grpc_request_gets_its_reason_and_loses_nothing_else(self):
        address = self.for_vllm.removeprefix("http://")
        # The channel stays open while the listener stops, as a running server's does.
        channel = self.enterContext(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
        for message, compression, reason in [
            (b"\x0a\xff", None, "not an OTLP traces request"),
            (bytes(65 << 20), None, "limit of 64 MiB"),
            (bytes(65 << 20), grpc.Compression.Gzip, "size limit"),
        ]:
            with self.assertRaises(grpc.RpcError) as refusal:
                channel.unary_unary(EXPORT)(message, timeout=60, compression=compression)
            self.assertIn(reason, refusal.exception.details())
        self.assertEqual(channel.unary_unary(EXPORT)(b"", timeout=60), b"")
        self.send_compressed([None], self.for_sdks, http_traces, http_metrics, http_logs)
        self.check(rounds=1)

"""Records Haystack or AutoGen against a mock of OpenAI's API on loopback: record.py haystack|autogen."""

import asyncio
import base64
import json
import logging
import os
import sys
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Callable

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "false"
os.environ["HAYSTACK_CONTENT_TRACING_ENABLED"] = "true"
os.environ["OPENAI_API_KEY"] = "sk-proj-CANARYKEY0123456789abcdefghij"

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.instrumentation.logging.handler import LoggingHandler
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

MODEL = "gpt-4o-mini"
SYSTEM = "You are a support agent. CANARYSYSTEM"
QUESTIONS = {
    "answered": "Where is my order? CANARYPROMPT",
    "tool_fails": "Where is my broken order? CANARYPROMPT",
    "rejected": "Reject this, please. CANARYPROMPT",
}


class MockApi(BaseHTTPRequestHandler):
    """Asks for one tool call, and then answers."""

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        asked = json.dumps(messages)
        arguments = json.dumps({"order": "CANARYARGUMENT" + ("-broken" if "broken" in asked else "")})
        call = {"id": "call_1", "type": "function", "function": {"name": "lookup_order", "arguments": arguments}}
        if messages[-1]["role"] == "tool":
            choice = {"message": {"role": "assistant", "content": "It left today. CANARYANSWER"}, "finish_reason": "stop"}
        else:
            choice = {"message": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "tool_calls"}
        usage = {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150}
        answer = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": f"{MODEL}-2024-07-18"}
        status, body = 200, {**answer, "choices": [{"index": 0, **choice}], "usage": usage}
        if "Reject" in asked:
            status, body = 400, {"error": {"message": "Invalid prompt: my diagnosis is CANARYERROR"}}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: Any) -> None:
        pass


def lookup_order(order: str) -> str:
    """Looks up an order. CANARYDESCRIPTION"""
    if "broken" in order:
        raise ValueError(f"no order {order} for CANARYTOOLERROR")
    return "Shipped to CANARYRESULT"


def haystack(url: str) -> Callable[[str], object]:
    from haystack import Document, Pipeline, tracing
    from haystack.components.agents import Agent
    from haystack.components.builders import ChatPromptBuilder
    from haystack.components.generators.chat import OpenAIChatGenerator
    from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
    from haystack.dataclasses import ChatMessage
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack.tools import create_tool_from_function
    from haystack_integrations.tracing.opentelemetry import OpenTelemetryTracer

    tracing.enable_tracing(OpenTelemetryTracer(trace.get_tracer("haystack")))
    store = InMemoryDocumentStore()
    store.write_documents([Document(content="An order ships in two days. CANARYDOCUMENT")])
    template = [ChatMessage.from_user("{{ question }} {% for d in documents %}{{ d.content }}{% endfor %}")]
    model = OpenAIChatGenerator(model=MODEL, api_base_url=url)
    tools = [create_tool_from_function(lookup_order)]
    pipeline = Pipeline(metadata={"team": "Customer Care"})
    pipeline.add_component("retriever", InMemoryBM25Retriever(store))
    pipeline.add_component("builder", ChatPromptBuilder(template, required_variables="*"))
    pipeline.add_component("support", Agent(chat_generator=model, tools=tools, system_prompt=SYSTEM))
    pipeline.connect("retriever", "builder.documents")
    pipeline.connect("builder", "support.messages")
    return lambda question: pipeline.run({"retriever": {"query": question}, "builder": {"question": question}})


def autogen(url: str) -> Callable[[str], object]:
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    async def ask(question: str) -> object:
        model = OpenAIChatCompletionClient(model=MODEL, base_url=url)
        agent = AssistantAgent("support", model, tools=[lookup_order], system_message=SYSTEM, reflect_on_tool_use=True)
        try:
            return await RoundRobinGroupChat([agent], max_turns=1).run(task=question)
        finally:
            await model.close()

    return lambda question: asyncio.run(ask(question))


def with_hex_ids(value: Any) -> Any:
    """OTLP's JSON has its ids in hex, where protobuf's has base64."""
    if isinstance(value, list):
        return [with_hex_ids(each) for each in value]
    if not isinstance(value, dict):
        return value
    ids = ("traceId", "spanId", "parentSpanId")
    return {key: base64.b64decode(own).hex() if key in ids else with_hex_ids(own) for key, own in value.items()}


def write(path: Path, request: Message) -> None:
    line = json.dumps(with_hex_ids(MessageToDict(request, use_integers_for_enums=True)), separators=(",", ":"))
    for local, shown in [
        (sysconfig.get_path("purelib"), "/app/site-packages"),
        (sysconfig.get_path("stdlib"), "/usr/lib/python3"),
        (str(Path(__file__).resolve().parent), "/app"),
    ]:
        line = line.replace(local, shown)
    path.parent.mkdir(exist_ok=True)
    path.write_text(line + "\n")


def main(library: str) -> None:
    resource = Resource.create({"service.name": "helpdesk"})
    spans, records = InMemorySpanExporter(), InMemoryLogRecordExporter()
    tracers, loggers = TracerProvider(resource=resource), LoggerProvider(resource=resource)
    tracers.add_span_processor(SimpleSpanProcessor(spans))
    loggers.add_log_record_processor(SimpleLogRecordProcessor(records))
    trace.set_tracer_provider(tracers)

    server = ThreadingHTTPServer(("127.0.0.1", 0), MockApi)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    ask = {"haystack": haystack, "autogen": autogen}[library](f"http://127.0.0.1:{server.server_port}/v1")
    logging.basicConfig(level=logging.INFO, handlers=[LoggingHandler(logger_provider=loggers)], format="%(message)s")
    logging.getLogger("haystack").setLevel(logging.DEBUG)
    log = logging.getLogger("shop.chat")
    for scenario, question in QUESTIONS.items():
        attributes = {"tenant.id": "acme", "http.route": "/chat", "shop.note": "came from the help page"}
        try:
            with trace.get_tracer("shop").start_as_current_span("POST /chat", attributes=attributes):
                log.info("user 'u17' opened a chat: scenario %s", scenario)
                ask(question)
        except Exception:
            log.warning("the chat failed, so a person takes over")

    folder = Path(__file__).resolve().parent / library
    write(folder / "traces.jsonl", encode_spans(spans.get_finished_spans()))
    write(folder / "logs.jsonl", encode_logs(records.get_finished_logs()))


if __name__ == "__main__":
    main(sys.argv[1])

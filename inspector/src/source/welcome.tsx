import { FilePicker, type OnFiles } from "../parts/files.tsx";
import { Icon } from "../parts/icon.tsx";
import { agentSample, vllmSample } from "./samples.ts";

export function Welcome({ onFiles }: { onFiles: OnFiles }) {
  return (
    <div class="welcome">
      <h2>See what is slow, what it costs, and what sampling would lose</h2>
      <p>For OpenTelemetry data from vLLM, other engines, and LLM SDKs.</p>
      <div class="landing">
        <Icon name="upload" />
        <strong>Drop traces, metrics and logs here</strong>
        <p>
          OTLP as JSON or protobuf, Jaeger's JSON, the Python SDK's console output, and Prometheus scrapes.
          Plain, gzip or zstd, several at once.
        </p>
        <div class="row">
          <FilePicker label="Choose files" onFiles={onFiles} />
          <button class="primary" onClick={() => onFiles(vllmSample)}>
            Load a sample
          </button>
        </div>
        <p>
          The sample is a real vLLM server under load. For costs and tool loops, try{" "}
          <button class="link" onClick={() => onFiles(agentSample)}>
            an agent's traces
          </button>
          .
        </p>
      </div>
      <p class="private">
        <Icon name="lock" /> Traces hold prompts, so this page makes no network request. Telemetry stays in
        this tab and is never stored. Your config is kept until the tab closes.
      </p>
      <details>
        <summary>How do I get a file?</summary>
        <p>Add the file exporter to a Collector's pipelines:</p>
        <pre>{"exporters:\n  file:\n    path: telemetry.jsonl"}</pre>
        <p>Or save two scrapes of an engine, some time apart:</p>
        <pre>curl -o 1.prom localhost:8000/metrics</pre>
      </details>
    </div>
  );
}

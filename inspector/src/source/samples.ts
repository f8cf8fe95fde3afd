import agentTraces from "../../../examples/recordings/sdks/pydantic-ai/traces.jsonl?gzip";
import vllmMetrics from "../../../examples/recordings/vllm/metrics.jsonl?gzip";
import vllmTraces from "../../../examples/recordings/vllm/traces.binpb?gzip";

export const vllmSample = [
  new File([vllmTraces], "vllm-traces.binpb.gz"),
  new File([vllmMetrics], "vllm-metrics.jsonl.gz"),
];

export const agentSample = [new File([agentTraces], "pydantic-ai-traces.jsonl.gz")];

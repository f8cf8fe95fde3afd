// The whole of a host: hand each request to the component, drain it, and read its report.

import { $init, pipeline } from "../generated/component/spansieve.js";
import type { ConfigError, Output } from "../generated/component/interfaces/spansieve-processor-pipeline.js";

const signalOf = (request: string) =>
  request.includes('"resourceMetrics"') ? "metrics" : request.includes('"resourceLogs"') ? "logs" : "traces";

/** jco throws the `error` of a WIT result as it is: a record with a message, and for a config a line. */
function reason(error: unknown) {
  const { message, line } = error as Partial<ConfigError>;
  return line ? `config line ${line}: ${message}` : (message ?? String(error));
}

function run(config: string, requests: string[]) {
  const [seed = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  const processor = pipeline.create(config, new pipeline.Options(seed));
  const data: BlobPart[] = [];
  const messages: string[] = [];

  function collect(output: Output, next: () => Output) {
    for (const { payload } of output.batches) data.push(payload as Uint8Array<ArrayBuffer>, "\n");
    if (output.more) collect(next(), next);
  }

  // With no time given, the clock follows the data, so the result is the same on every run.
  const [tick, drain] = [() => processor.tick(undefined), () => processor.drain(undefined)];
  for (const [index, request] of requests.entries()) {
    if (request.trim() === "") continue;
    const payload = new TextEncoder().encode(request);
    try {
      collect(processor.process({ signal: signalOf(request), encoding: "json", payload }, undefined), tick);
    } catch (error) {
      messages.push(`line ${index + 1}: ${reason(error)}`);
    }
  }
  collect(drain(), drain);

  const { counters, warnings } = processor.report();
  const counts = counters.filter(({ name }) => name.startsWith("spans_"));
  messages.push(
    ...counts.map(({ name, value }) => `${name} ${value}`),
    ...warnings.map(({ message }) => message),
  );
  return { data: new Blob(data), messages };
}

const find = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag) => document.querySelector(tag)!;

addEventListener("input", async () => {
  const [file] = find("input").files ?? [];
  if (!file) return;
  find("a").hidden = true;
  try {
    await $init;
    const { data, messages } = run(find("textarea").value, (await file.text()).split("\n"));
    find("output").textContent = messages.join("\n");
    Object.assign(find("a"), { href: URL.createObjectURL(data), hidden: false });
  } catch (error) {
    find("output").textContent = reason(error);
  }
});

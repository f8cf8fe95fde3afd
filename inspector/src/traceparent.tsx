import { useState } from "preact/hooks";
import { useAnswer } from "./answer.ts";
import type { Data } from "./core.ts";
import { Icon } from "./parts/icon.tsx";
import { Section } from "./parts/section.tsx";
import { traceLink } from "./state/route.ts";
import type { HeaderCheck } from "./shapes.ts";

const EXAMPLE = "00-7d2421ee1bb4afbe65dbe2b7d493e4d3-c27bbf21d6eb2eea-01";

const randomSeed = () => crypto.getRandomValues(new Uint32Array(1))[0] ?? 0;

export function TraceParentChecker({ data }: { data: Data }) {
  const [header, setHeader] = useState("");
  const [seed] = useState(randomSeed);
  const { value: result } = useAnswer(data, { ask: "traceparent", header, seed }, header !== "");
  return (
    <div class="narrow">
      <Section
        title="Check a traceparent header"
        note="A server ignores an invalid header without a word, and starts a new trace."
      >
        <input
          class="header-field"
          aria-label="traceparent header"
          placeholder="00-{32 hex digits}-{16 hex digits}-01"
          spellcheck={false}
          value={header}
          onInput={(event) => setHeader(event.currentTarget.value)}
        />
        <output>
          {header !== "" && result ? (
            <Verdict result={result} />
          ) : (
            <button class="link" onClick={() => setHeader(EXAMPLE)}>
              Try one from the sample
            </button>
          )}
        </output>
      </Section>
    </div>
  );
}

function Verdict({ result }: { result: HeaderCheck }) {
  if (result.is === "invalid") {
    return (
      <div class="notice danger">
        <Icon name="alert" />
        <div>
          <strong>Invalid</strong> <code>{result.rule}</code>
          <p>{result.message}</p>
        </div>
      </div>
    );
  }
  return (
    <>
      <div class={`notice ${result.sampled ? "good" : "warning"}`}>
        <Icon name={result.sampled ? "check" : "alert"} />
        <div>
          <strong>Valid, {result.sampled ? "and sampled" : "but not sampled"}</strong>
          {!result.sampled && <p>A server that follows its caller, as vLLM does, records no span for it.</p>}
        </div>
      </div>
      <dl class="fields">
        <dt>Version</dt>
        <dd>{result.version}</dd>
        <dt>Trace id</dt>
        <dd>
          <a href={traceLink(result.trace_id)}>{result.trace_id}</a>
        </dd>
        <dt>Parent id</dt>
        <dd>{result.parent_id}</dd>
        <dt>A child's header</dt>
        <dd>
          {result.child} <CopyButton key={result.child} text={result.child} />
        </dd>
      </dl>
    </>
  );
}

function CopyButton({ text }: { text: string }) {
  const [label, setLabel] = useState("Copy");
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("The browser refused to copy"),
    );
  return (
    <button onClick={copy}>
      <Icon name="copy" /> {label}
    </button>
  );
}

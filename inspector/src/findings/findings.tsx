import { useState } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import type { Data } from "../core.ts";
import { Icon } from "../parts/icon.tsx";
import { ConfigErrorNotice, Results } from "../parts/results.tsx";
import type { Answers, Headline, PageConfig } from "../shapes.ts";
import { FirstTokenSection } from "./first-token.tsx";
import { HistogramsSection } from "./histograms.tsx";
import { SoundnessSection } from "./soundness.tsx";
import { StartupSection } from "./startup.tsx";
import { UsageSection } from "./usage.tsx";

const TOPICS: Record<string, string> = {
  first_token: "First token",
  startup: "Start-up",
  histograms: "Now",
  usage: "Cost",
  soundness: "Telemetry",
};

interface Props {
  data: Data;
  config: PageConfig;
  slow: number;
  isShown: boolean;
  onSlow(seconds: number): void;
}

export function FindingsView({ data, config, slow, isShown, onSlow }: Props) {
  const [costKey, setCostKey] = useState("");
  const by = costKey.trim() || null;
  const answer = useAnswer(data, { ask: "findings", config, slow_seconds: slow, by }, isShown);
  const { findings, error, key_refusal } = answer.value ?? {};

  const sections = (found: Answers): Record<string, preact.JSX.Element> => ({
    first_token: <FirstTokenSection key="first_token" waits={found.first_token} {...{ slow, onSlow }} />,
    startup: <StartupSection key="startup" startups={found.startup} />,
    histograms: <HistogramsSection key="histograms" histograms={found.histograms} />,
    usage: (
      <UsageSection
        key="usage"
        findings={found}
        costKey={costKey}
        keyRefusal={key_refusal}
        onCostKey={setCostKey}
      />
    ),
    soundness: <SoundnessSection key="soundness" findings={found} />,
  });
  // Questions that this telemetry cannot answer go last.
  const order = new Set([...(findings?.headlines ?? []).map(({ topic }) => topic), ...Object.keys(TOPICS)]);
  return (
    <Results of={answer}>
      {error && (
        <ConfigErrorNotice error={error}>
          These findings use none of its prices and mappings.
        </ConfigErrorNotice>
      )}
      {findings && (
        <ul class="headlines" aria-label="Headlines">
          {findings.headlines.map((headline, index) => (
            <HeadlineCard key={index} headline={headline} />
          ))}
        </ul>
      )}
      {findings && [...order].map((topic) => sections(findings)[topic])}
    </Results>
  );
}

function HeadlineCard({ headline: { topic, needs_attention, title, detail } }: { headline: Headline }) {
  function show() {
    const section = document.getElementById(topic);
    section?.focus({ preventScroll: true });
    section?.scrollIntoView();
  }
  return (
    <li>
      <button class={`card ${needs_attention ? "attention" : ""}`} onClick={show}>
        <small>
          {needs_attention && <Icon name="alert" />} {TOPICS[topic]}
        </small>
        <strong>{title}</strong>
        <span>{detail}</span>
      </button>
    </li>
  );
}

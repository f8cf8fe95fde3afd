import { Icon } from "../parts/icon.tsx";
import type { ConfigError, Findings, Headline, Topic } from "../shapes.ts";
import { FirstTokenSection } from "./first-token.tsx";
import { HistogramsSection } from "./histograms.tsx";
import { SoundnessSection } from "./soundness.tsx";
import { StartupSection } from "./startup.tsx";
import { UsageSection } from "./usage.tsx";

const TOPICS: Record<Topic, string> = {
  first_token: "First token",
  startup: "Start-up",
  histograms: "Now",
  usage: "Cost",
  soundness: "Telemetry",
};

interface Props {
  findings: Findings;
  error: ConfigError | undefined;
  isBusy: boolean;
  slow: number;
  onSlow(seconds: number): void;
}

export function FindingsView({ findings, error, isBusy, slow, onSlow }: Props) {
  const sections: Record<Topic, preact.JSX.Element> = {
    first_token: <FirstTokenSection key="first_token" waits={findings.first_token} {...{ slow, onSlow }} />,
    startup: <StartupSection key="startup" startups={findings.startup} />,
    histograms: <HistogramsSection key="histograms" histograms={findings.histograms} />,
    usage: <UsageSection key="usage" usage={findings.usage} loops={findings.tool_loops} />,
    soundness: (
      <SoundnessSection key="soundness" soundness={findings.soundness} warnings={findings.warnings} />
    ),
  };
  // Questions that these files cannot answer go last.
  const order = new Set([
    ...findings.headlines.map(({ topic }) => topic),
    ...(Object.keys(TOPICS) as Topic[]),
  ]);
  return (
    <div class="stack" aria-busy={isBusy}>
      {error && (
        <p class="notice warning">
          <span>
            These findings are not updated while <a href="#lab">the config</a> has a mistake, on line{" "}
            {error.line}.
          </span>
        </p>
      )}
      <ul class="headlines" aria-label="Headlines">
        {findings.headlines.map((headline) => (
          <HeadlineCard key={headline.title} headline={headline} />
        ))}
      </ul>
      {[...order].map((topic) => sections[topic])}
    </div>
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

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { isEmpty } from "./core.ts";
import { FindingsView } from "./findings/findings.tsx";
import { Lab } from "./lab/lab.tsx";
import { DropTarget, FilePicker, type OnFiles } from "./parts/files.tsx";
import { Icon } from "./parts/icon.tsx";
import { Message } from "./parts/messages.tsx";
import { configText } from "./source/config-file.ts";
import type { Source } from "./source/source.ts";
import { type NamedConfig, useConfigs } from "./state/configs.ts";
import { type Route, VIEWS, type View, traceLink } from "./state/route.ts";
import { useStored } from "./state/stored.ts";
import { TraceParentChecker } from "./traceparent.tsx";
import { Traces } from "./traces/traces.tsx";
import "./styles/theme.css";
import "./styles/frame.css";
import "./styles/parts.css";
import "./styles/views.css";
import "./styles/narrow.css";

const DEFAULT_SLOW_SECONDS = 1;

interface Props {
  route: Route;
  source: Source;
  presets: NamedConfig[];
}

/**
 * Every view stays mounted, whichever shows and whatever is opened, so nothing that the user has typed,
 * chosen or scrolled to is lost. A view asks the core only while it shows.
 */
export function App({ route: { view, traceId }, source, presets }: Props) {
  const { data } = source;
  const configs = useConfigs(presets);
  const [slow, setSlow] = useStored("sessionStorage", "slow", DEFAULT_SLOW_SECONDS);

  async function open(files: File[], onTelemetry: OnFiles = source.openTelemetry) {
    const texts = await Promise.all(files.map((file) => configText(data.core, file)));
    const telemetry = files.filter((_, index) => texts[index] === undefined);
    texts.filter((text) => text !== undefined).forEach((text) => configs.add(text));
    if (telemetry.length > 0) onTelemetry(telemetry);
    if (telemetry.length === 0 && files.length > 0) location.hash = "lab";
    if (telemetry.length > 0 && view === "traceparent") location.hash = "findings";
  }

  const isWaiting = isEmpty(data.contents) && (view === "findings" || view === "traces");
  const shows = (name: View) => name === view && !isWaiting;
  const config = configs.current;
  return (
    <DropTarget onFiles={open}>
      <header class="top">
        <h1>
          <Icon name="sieve" /> spansieve <span>inspector</span>
        </h1>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([name, label]) => (
            <a
              key={name}
              href={name === "traces" ? traceLink(traceId) : `#${name}`}
              aria-current={name === view ? "page" : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        <FilePicker label={source.openLabel} onFiles={open} />
        <ThemeSwitch />
      </header>
      {source.bar(open)}
      <Failure key={data.id} />
      <main>
        {isWaiting && source.welcome(open)}
        <div hidden={!shows("findings")}>
          <FindingsView
            {...{ data, config, slow }}
            isShown={shows("findings")}
            onSlow={(seconds) => setSlow(() => seconds)}
          />
        </div>
        <div hidden={!shows("lab")}>
          <Lab {...{ data, configs, slow }} isShown={shows("lab")} />
        </div>
        <div hidden={!shows("traces")}>
          <Traces {...{ data, config, traceId }} isShown={shows("traces")} />
        </div>
        <div hidden={!shows("traceparent")}>
          <TraceParentChecker data={data} />
        </div>
      </main>
    </DropTarget>
  );
}

/** The core fails only if it runs out of memory or is gone. That must not look like a long wait. */
function Failure() {
  const [reason, setReason] = useState("");
  useEffect(() => {
    const show = (event: PromiseRejectionEvent) => setReason(String(event.reason));
    addEventListener("unhandledrejection", show);
    return () => removeEventListener("unhandledrejection", show);
  }, []);
  if (!reason) return null;
  return (
    <Message tone="danger" title="The core did not answer" onDismiss={() => setReason("")}>
      <p>{reason}. Reload the page to start again. Your config is kept.</p>
    </Message>
  );
}

function ThemeSwitch() {
  const [chosen, choose] = useStored("localStorage", "theme", "");
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";
  useLayoutEffect(() => document.documentElement.setAttribute("data-theme", chosen), [chosen]);
  return (
    <button class="quiet" onClick={() => choose(() => other)} aria-label={`Switch to the ${other} theme`}>
      <Icon name={isDark ? "sun" : "moon"} />
    </button>
  );
}

import { useEffect, useState } from "preact/hooks";
import { spareCore } from "./core.ts";
import { DropTarget, FileBar, FilePicker, Loading, Problems } from "./files.tsx";
import { PRESETS } from "./lab/presets.ts";
import { useLoading } from "./loading.ts";
import { Icon } from "./parts/icon.tsx";
import { VIEWS, useRoute } from "./route.ts";
import { TraceParentChecker } from "./traceparent.tsx";
import { Welcome } from "./welcome.tsx";
import { Workspace } from "./workspace.tsx";

const isConfig = (file: File) => /\.ya?ml$/i.test(file.name);

export function App() {
  const { view, traceId } = useRoute();
  const { data, progress, reading, load, cancel, dismiss } = useLoading();
  const [config, setConfig] = useState<string>(PRESETS[0].config);
  const failure = useFailure(data?.id);

  async function open(files: File[], beside: File[] = []) {
    const configFile = files.find(isConfig);
    const telemetry = files.filter((file) => !isConfig(file));
    const text = configFile ? await (await spareCore()).api.configText(configFile) : config;
    setConfig(text);
    if (telemetry.length > 0) {
      location.hash = "findings";
      await load([...beside, ...telemetry], text);
    } else if (configFile) {
      location.hash = "lab";
    }
  }

  return (
    <DropTarget onFiles={open}>
      <header class="top">
        <h1>
          <Icon name="sieve" /> spansieve <span>inspector</span>
        </h1>
        <nav aria-label="Views">
          {Object.entries(VIEWS).map(([name, label]) => (
            <a key={name} href={`#${name}`} aria-current={name === view ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <FilePicker label="Open files" onFiles={open} />
        <ThemeSwitch />
      </header>
      {data && <FileBar data={data} onMore={(files) => open(files, data.files)} />}
      <main>
        {failure && (
          <p class="notice danger" role="alert">
            Something failed in this page: {failure}. Open the files again to start afresh.
          </p>
        )}
        {progress && <Loading progress={progress} onCancel={cancel} />}
        {reading && !progress && <Problems reading={reading} onDismiss={dismiss} />}
        {data && <Workspace key={data.id} {...{ data, view, traceId, config }} onConfig={setConfig} />}
        {view === "traceparent" ? <TraceParentChecker /> : !data && !progress && <Welcome onFiles={open} />}
      </main>
    </DropTarget>
  );
}

/** A call to the core fails only if the tab runs out of memory. That must not look like a long wait. */
function useFailure(dataId: number | undefined) {
  const [failure, setFailure] = useState("");
  useEffect(() => addEventListener("unhandledrejection", (event) => setFailure(String(event.reason))), []);
  useEffect(() => setFailure(""), [dataId]);
  return failure;
}

function ThemeSwitch() {
  const [isDark, setDark] = useState(matchMedia("(prefers-color-scheme: dark)").matches);
  function flip() {
    document.documentElement.dataset["theme"] = isDark ? "light" : "dark";
    setDark(!isDark);
  }
  return (
    <button class="quiet" onClick={flip} aria-label={`Switch to the ${isDark ? "light" : "dark"} theme`}>
      <Icon name={isDark ? "sun" : "moon"} />
    </button>
  );
}

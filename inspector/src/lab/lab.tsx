import type { Core } from "../core.ts";
import { Icon } from "../parts/icon.tsx";
import { Notice, Notices } from "../parts/notice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import type { ConfigError, Trial, Warning } from "../shapes.ts";
import { Editor } from "./editor.tsx";
import { Kept } from "./kept.tsx";
import { PRESETS } from "./presets.ts";

interface Props {
  api: Core["api"];
  config: string;
  onConfig(config: string): void;
  trial: Trial | undefined;
  error: ConfigError | undefined;
  isBusy: boolean;
}

/** A sampler that keeps nothing gets a banner of its own only if no policy's banner says why. */
function bannersOf(warnings: Warning[]) {
  const having = (wanted: string) => warnings.filter(({ code }) => code === wanted);
  return having("zero_kept").length > 0 ? having("zero_kept") : having("nothing_kept");
}

function download(name: string, contents: BlobPart) {
  const href = URL.createObjectURL(new Blob([contents]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function Lab({ api, config, onConfig, trial, error, isBusy }: Props) {
  const warnings = [...(trial?.report.warnings ?? []), ...(trial?.report.notes ?? [])];
  const banners = bannersOf(trial?.report.warnings ?? []);
  const presets = (
    <select aria-label="Start from" value={config} onChange={(event) => onConfig(event.currentTarget.value)}>
      {!PRESETS.some((preset) => preset.config === config) && <option value={config}>Your config</option>}
      {PRESETS.map((preset) => (
        <option key={preset.label} value={preset.config}>
          {preset.label}
        </option>
      ))}
    </select>
  );
  return (
    <div class="lab">
      <Section title="Config" controls={presets}>
        <Editor text={config} error={error} onChange={onConfig} />
        <output>
          {error && (
            <div class="notice danger">
              <Icon name="alert" />
              <div>
                <strong>
                  Line {error.line}, column {error.column}
                </strong>
                <p>{error.message}</p>
              </div>
            </div>
          )}
        </output>
        <div class="row">
          <button onClick={() => download("spansieve.yaml", config)}>
            <Icon name="download" /> Config
          </button>
          <button
            disabled={!trial || Boolean(error)}
            onClick={async () => download("processed.jsonl", await api.output())}
          >
            <Icon name="download" /> Processed file
          </button>
        </div>
      </Section>
      <div class={`stack ${error ? "stale" : ""}`} aria-busy={isBusy}>
        {banners.map((warning) => (
          <Notice key={`${warning.code} ${warning.subject}`} warning={warning} isBanner />
        ))}
        {trial ? (
          <Kept trial={trial} />
        ) : (
          <Empty>{error ? "Mend the config to see what it keeps." : "Running…"}</Empty>
        )}
        <Notices warnings={warnings.filter((warning) => !banners.includes(warning))} />
      </div>
    </div>
  );
}

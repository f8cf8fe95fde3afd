import { type Core, ask } from "../core.ts";

const MAX_CONFIG_BYTES = 800_000;

/** What stands at the top of a Collector's config, of a Kubernetes object, or of Helm values. */
const TOP_KEYS = ["processors", "receivers", "exporters", "service", "apiVersion", "config"];

function topKeys(text: string): string[] {
  try {
    return Object.keys(JSON.parse(text));
  } catch {
    return text.match(/^\w+(?=:(\s|$))/gm) ?? [];
  }
}

/** The file's text if it is a config, by its name or by what it holds. */
export async function configText(core: Core, file: File): Promise<string | undefined> {
  if (file.size > MAX_CONFIG_BYTES) return undefined;
  // What cannot be read goes with the telemetry, whose reader says why.
  const contents = await file.arrayBuffer().catch(() => undefined);
  if (!contents) return undefined;
  const text = await ask(core, { ask: "text", bytes: [...new Uint8Array(contents)] });
  const isConfig = /\.ya?ml$/i.test(file.name) || topKeys(text).some((key) => TOP_KEYS.includes(key));
  return isConfig ? text : undefined;
}

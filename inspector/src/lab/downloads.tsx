import { useRef, useState } from "preact/hooks";
import { type Data, isEmpty, processedFile } from "../core.ts";
import * as format from "../format.ts";
import { Icon } from "../parts/icon.tsx";
import { titleOf } from "../parts/notice.tsx";
import type { TraceRetention, PageConfig } from "../shapes.ts";

interface Props {
  data: Data;
  config: PageConfig;
  /** What this very config does, once that is known. */
  retention: TraceRetention | undefined;
}

function save(name: string, contents: Blob) {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** The processed file can be had only once the page has said what this config lets through. */
export function Downloads({ data, config, retention }: Props) {
  const [isWriting, setWriting] = useState(false);
  const onScreen = useRef("");
  onScreen.current = JSON.stringify([data.id, config]);
  const refusal = retention?.omission;

  async function download() {
    const wanted = onScreen.current;
    setWriting(true);
    const file = await processedFile(data.core, config).finally(() => setWriting(false));
    // A large file takes a while, and the user may have changed the config meanwhile.
    if (wanted === onScreen.current) save("processed.jsonl", file);
  }

  return (
    <>
      <div class="row">
        <button onClick={() => save("spansieve.yaml", new Blob([config.text]))}>
          <Icon name="download" /> Config
        </button>
        <button
          disabled={!retention || Boolean(refusal) || isWriting || isEmpty(data.contents)}
          onClick={download}
        >
          <Icon name="download" /> Processed file
        </button>
      </div>
      {refusal && (
        <p class="notice note">
          No processed file, since it would not be what this config asks for: {titleOf(refusal)}
        </p>
      )}
      {retention && retention.items_with_content > 0 && (
        <p class="notice warning">
          <Icon name="alert" />
          <span>
            This config lets prompts or other content through, in{" "}
            {format.counted(retention.items_with_content, "record")}.
          </span>
        </p>
      )}
    </>
  );
}

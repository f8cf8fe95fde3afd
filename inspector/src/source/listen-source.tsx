import { useEffect, useState } from "preact/hooks";
import { isEmpty } from "../core.ts";
import * as format from "../format.ts";
import { Message } from "../parts/messages.tsx";
import type { View } from "../state/route.ts";
import { type Snapshot, takeSnapshot, whatArrived } from "./listener.ts";
import type { Source } from "./source.ts";

const POLL_MS = 1000;

/** The findings follow what arrives. The other views hold still until the user asks for more. */
export function useListenSource(first: Snapshot, view: View): Source {
  const [snapshot, setSnapshot] = useState(first);
  const [requests, setRequests] = useState(first.arrived.requests);
  const [follows, setFollows] = useState(true);
  const [isConnected, setConnected] = useState(true);
  const [refusedFile, setRefusedFile] = useState("");
  const refreshes = isEmpty(snapshot.contents) || (follows && view === "findings");
  const { left_out, hint, requests: shownRequests } = snapshot.arrived;

  useEffect(() => {
    let timer = setTimeout(poll, POLL_MS);
    let isOver = false;
    async function poll() {
      try {
        const arrived = await whatArrived();
        setRequests(arrived.requests);
        setConnected(true);
        const isWanted = refreshes && !isOver && !document.hidden && !snapshot.isBusy();
        if (isWanted && arrived.requests !== snapshot.arrived.requests) setSnapshot(await takeSnapshot());
      } catch {
        setConnected(false);
      }
      if (!isOver) timer = setTimeout(poll, POLL_MS);
    }
    return () => {
      isOver = true;
      clearTimeout(timer);
    };
  }, [snapshot, refreshes]);

  const bar = (
    <section class="file-bar" aria-label="What has arrived">
      <span class={`tag ${isConnected ? "good" : "danger"}`}>
        {isConnected ? "listening" : "spansieve listen has stopped"}
      </span>
      {view === "findings" && (
        <label>
          <input type="checkbox" checked={follows} onChange={() => setFollows(!follows)} /> Follow
        </label>
      )}
      {!refreshes && isConnected && requests > shownRequests && (
        <button class="link" onClick={async () => setSnapshot(await takeSnapshot())}>
          Show {format.counted(requests - shownRequests, "new request")}
        </button>
      )}
      {left_out > 0 && (
        <span class="tag warning">
          The oldest {format.counted(left_out, "request")} did not fit in memory
        </span>
      )}
      <span class="contents">{format.contents(snapshot.contents)}</span>
      {refusedFile && (
        <Message tone="warning" title={`${refusedFile} was not opened`} onDismiss={() => setRefusedFile("")}>
          <p>
            This page shows what has arrived. For files, run <code>spansieve inspect</code>.
          </p>
        </Message>
      )}
    </section>
  );
  return {
    data: snapshot,
    openTelemetry: ([file]) => setRefusedFile(file?.name ?? ""),
    openLabel: "Open a config",
    bar: () => bar,
    welcome: () => (
      <div class="welcome">
        <h2>Waiting for telemetry</h2>
        <pre>{hint}</pre>
      </div>
    ),
  };
}

import { useCallback, useState } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import type { Core } from "../core.ts";
import * as format from "../format.ts";
import { Choice } from "../parts/choice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import { traceLink } from "../route.ts";
import type { JudgedTrace, Search, Trial } from "../shapes.ts";
import { Fate, Waterfall } from "./waterfall.tsx";

const PAGE = 100;
const FILTERS: Record<Search["only"], string> = { all: "All", kept: "Kept", lost: "Lost", errors: "Errors" };
const ORDERS: Record<Search["order"], string> = {
  seconds: "Longest",
  first_token: "Slowest first token",
  cost_usd: "Dearest",
  tokens: "Most tokens",
  start: "Earliest",
};

interface Props {
  api: Core["api"];
  /** The core answers as of this trial of the config. */
  trial: Trial | undefined;
  traceId: string | undefined;
}

export function Traces({ api, trial, traceId }: Props) {
  const [search, setSearch] = useState<Search>({ text: "", only: "all", order: "seconds", limit: PAGE });
  const narrow = (change: Partial<Search>) => setSearch({ ...search, limit: PAGE, ...change });

  const find = useCallback(async () => trial && api.search(search), [api, search, trial]);
  const [found, isSearching] = useAnswer(find);
  const shownId = traceId ?? found?.traces[0]?.trace_id;
  const open = useCallback(async () => trial && shownId && api.trace(shownId), [api, shownId, trial]);
  const [trace] = useAnswer(open);

  if (!found) {
    return (
      <Empty>
        Traces show once <a href="#lab">the config</a> has run without a mistake.
      </Empty>
    );
  }
  const order = (
    <select
      aria-label="Order"
      value={search.order}
      onChange={(event) => narrow({ order: event.currentTarget.value as Search["order"] })}
    >
      {Object.entries(ORDERS).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
  return (
    <div class="traces">
      <Section title={format.counted(found.count, "trace")} controls={order}>
        <input
          type="search"
          aria-label="Search traces"
          placeholder="Search names, ids and attributes"
          onInput={(event) => narrow({ text: event.currentTarget.value })}
        />
        <Choice label="Show" options={FILTERS} value={search.only} onChange={(only) => narrow({ only })} />
        <ul class="trace-list" aria-label="Traces" aria-busy={isSearching}>
          {found.traces.map((row) => (
            <Entry key={row.trace_id} trace={row} isCurrent={row.trace_id === shownId} />
          ))}
          {found.count > found.traces.length && (
            <li>
              <button class="link" onClick={() => narrow({ limit: search.limit + PAGE })}>
                Show more
              </button>
            </li>
          )}
        </ul>
        {found.count === 0 && <Empty>No trace matches. Every word must occur in one span.</Empty>}
      </Section>
      {trace && <Waterfall key={trace.trace_id} trace={trace} />}
      {trace === null && <Empty>These files hold no trace with the id {shownId}.</Empty>}
    </div>
  );
}

/** Up and down move through the list, opening each trace. */
function step(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const item = event.currentTarget.parentElement;
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  const link = next?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus();
  link.click();
}

function Entry({ trace, isCurrent }: { trace: JudgedTrace; isCurrent: boolean }) {
  const details = [
    format.counted(trace.spans, "span"),
    trace.first_token !== null && `first token ${format.seconds(trace.first_token)}`,
    trace.cost_usd === null
      ? trace.tokens > 0 && format.counted(trace.tokens, "token")
      : format.dollars(trace.cost_usd),
  ];
  return (
    <li>
      <a href={traceLink(trace.trace_id)} aria-current={isCurrent} onKeyDown={step}>
        <b>{trace.name || "(no name)"}</b>
        <b>{format.seconds(trace.seconds)}</b>
        <small>{details.filter(Boolean).join(" · ")}</small>
        <span>
          {trace.error && <span class="tag danger">error</span>}
          <Fate trace={trace} />
        </span>
      </a>
    </li>
  );
}

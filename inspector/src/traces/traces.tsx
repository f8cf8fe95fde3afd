import { useState } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import type { Data } from "../core.ts";
import * as format from "../format.ts";
import { Choice } from "../parts/choice.tsx";
import { ConfigErrorNotice, Results } from "../parts/results.tsx";
import { Empty, Section } from "../parts/section.tsx";
import type { PageConfig, SampledTrace, Search } from "../shapes.ts";
import { traceLink } from "../state/route.ts";
import { KeptTag, WaterfallView } from "./waterfall.tsx";

const PAGE = 100;
const FILTERS: Record<Search["only"], string> = { all: "All", kept: "Kept", lost: "Lost", errors: "Errors" };
const ORDERS: Record<Search["order"], string> = {
  seconds: "Longest",
  first_token: "Slowest first token",
  cost_usd: "Most expensive",
  tokens: "Most tokens",
  start: "Earliest",
};

interface Props {
  data: Data;
  config: PageConfig;
  /** The trace that the user has chosen. With none, the first in the list is open. */
  traceId: string | undefined;
  isShown: boolean;
}

export function Traces({ data, config, traceId, isShown }: Props) {
  const [search, setSearch] = useState<Search>({ text: "", only: "all", order: "seconds", limit: PAGE });
  const answer = useAnswer(data, { ask: "search", config, search }, isShown);
  const { value: found, error } = answer.value ?? {};
  const shownId = traceId ?? found?.traces[0]?.trace_id;

  /** The chosen trace may not be in the new list, so the choice ends. */
  function narrow(change: Partial<Search>) {
    setSearch({ ...search, limit: PAGE, ...change });
    if (traceId) location.replace(traceLink(undefined));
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
    <>
      {error && !answer.isOutdated && (
        <ConfigErrorNotice error={error}>
          Traces show what it does to each span, so fix it first.
        </ConfigErrorNotice>
      )}
      <Results of={answer} isBlocked={Boolean(error)}>
        <div class="traces">
          <Section title={format.counted(found?.count ?? 0, "trace")} controls={order}>
            <input
              type="search"
              aria-label="Search traces"
              placeholder='A word, "a phrase", key=value or an id'
              spellcheck={false}
              onInput={(event) => narrow({ text: event.currentTarget.value })}
            />
            <Choice
              label="Show"
              options={FILTERS}
              value={search.only}
              onChange={(only) => narrow({ only })}
            />
            <ul class="trace-list" aria-label="Traces">
              {found?.traces.map((row) => (
                <Entry key={row.trace_id} trace={row} isCurrent={row.trace_id === shownId} />
              ))}
              {found && found.count > found.traces.length && (
                <li>
                  <button class="link" onClick={() => setSearch({ ...search, limit: search.limit + PAGE })}>
                    Show more
                  </button>
                </li>
              )}
            </ul>
            {found?.count === 0 && <Empty>No trace matches. Every term must occur in one span.</Empty>}
          </Section>
          {shownId && (
            <OpenTrace
              {...{ data, config }}
              id={shownId}
              search={search.text}
              isWanted={isShown && answer.isCurrent}
            />
          )}
        </div>
      </Results>
    </>
  );
}

interface OpenTraceProps {
  data: Data;
  config: PageConfig;
  id: string;
  search: string;
  isWanted: boolean;
}

function OpenTrace({ data, config, id, search, isWanted }: OpenTraceProps) {
  const [choice, choose] = useState({ id: "", search: "", span: 0 });
  const span = choice.id === id && choice.search === search ? choice.span : null;
  const answer = useAnswer(data, { ask: "trace", config, request: { id, search, span } }, isWanted);
  const waterfall = answer.value?.value;
  return (
    <div class="stack">
      <Results of={answer}>
        {waterfall && (
          <WaterfallView waterfall={waterfall} onChoose={(index) => choose({ id, search, span: index })} />
        )}
        {waterfall === null && answer.isCurrent && <Empty>There is no trace with the id {id} here.</Empty>}
      </Results>
    </div>
  );
}

/** Up and down move through the list, opening each trace. The back button skips them. */
function step(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const item = event.currentTarget.parentElement;
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  const link = next?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus();
  location.replace(link.href);
}

function Entry({ trace, isCurrent }: { trace: SampledTrace; isCurrent: boolean }) {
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
          <KeptTag trace={trace} />
        </span>
      </a>
    </li>
  );
}

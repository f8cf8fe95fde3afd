import { useCallback, useRef, useState } from "preact/hooks";
import { useAnswer } from "./answer.ts";
import { FindingsView } from "./findings/findings.tsx";
import { Lab } from "./lab/lab.tsx";
import { DEFAULT_SLOW_SECONDS, type Data } from "./loading.ts";
import type { View } from "./route.ts";
import type { Outcome } from "./shapes.ts";
import { Traces } from "./traces/traces.tsx";

interface Props {
  data: Data;
  view: View;
  traceId: string | undefined;
  config: string;
  onConfig(config: string): void;
}

/** The views of one set of files. Each is worked out only while it shows. */
export function Workspace({ data, view, traceId, config, onConfig }: Props) {
  const { api } = data.core;
  const [slow, setSlow] = useState(DEFAULT_SLOW_SECONDS);

  const inspect = useCallback(() => api.inspect(config, slow), [api, config, slow]);
  const [inspected, isInspecting] = useAnswer(view === "findings" ? inspect : null, data.outcome);
  const findings = useLastValue(inspected) ?? data.findings;

  const tryConfig = useCallback(() => api.tryConfig(config, slow), [api, config, slow]);
  const [tried, isTrying] = useAnswer(view === "lab" || view === "traces" ? tryConfig : null);
  const trial = useLastValue(tried);

  switch (view) {
    case "findings":
      return (
        <FindingsView
          {...{ findings, slow }}
          error={inspected?.error}
          isBusy={isInspecting}
          onSlow={setSlow}
        />
      );
    case "lab":
      return <Lab {...{ api, config, onConfig, trial }} error={tried?.error} isBusy={isTrying} />;
    case "traces":
      return <Traces {...{ api, trial, traceId }} />;
    case "traceparent":
      return null;
  }
}

/** While a config is half typed, what the last sound one gave stays on the page. */
function useLastValue<T>(outcome: Outcome<T> | undefined) {
  const last = useRef<T | undefined>(undefined);
  return (last.current = outcome?.value ?? last.current);
}

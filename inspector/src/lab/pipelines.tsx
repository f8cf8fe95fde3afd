import { useAnswer } from "../answer.ts";
import type { Data } from "../core.ts";
import type { Configs } from "../state/configs.ts";

/** One choice for each signal that has several pipelines. */
export function PipelineChoices({
  data,
  configs,
  isShown,
}: {
  data: Data;
  configs: Configs;
  isShown: boolean;
}) {
  const { value: choices = [] } = useAnswer(data, { ask: "pipelines", config: configs.current }, isShown);
  const choose = (signal: string, name: string) =>
    configs.setPipelines(choices.map((choice) => (choice.signal === signal ? name : choice.chosen)));
  return choices.map(({ signal, names, chosen }) => (
    <label key={signal} class="inline-field">
      Pipeline for {signal}{" "}
      <select value={chosen} onChange={(event) => choose(signal, event.currentTarget.value)}>
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  ));
}

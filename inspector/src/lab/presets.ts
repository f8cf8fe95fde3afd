import budget from "../../presets/budget.yaml";
import coinToss from "../../presets/coin-toss.yaml";
import slowFirstToken from "../../presets/slow-first-token.yaml";
import slowestAndErrors from "../../presets/slowest-and-errors.yaml";
import wrongUnit from "../../presets/wrong-unit.yaml";
import type { NamedConfig } from "../state/configs.ts";

export const PRESETS: NamedConfig[] = [
  { label: "The slowest, and errors", text: slowestAndErrors },
  { label: "Slow first tokens", text: slowFirstToken },
  { label: "A budget, shared fairly", text: budget },
  { label: "A 10% coin toss", text: coinToss },
  { label: "A mistake: the wrong unit", text: wrongUnit },
];

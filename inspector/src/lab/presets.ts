import coinToss from "../../presets/coin-toss.yaml";
import slowFirstToken from "../../presets/slow-first-token.yaml";
import slowestAndErrors from "../../presets/slowest-and-errors.yaml";
import wrongUnit from "../../presets/wrong-unit.yaml";

export const PRESETS = [
  { label: "The slowest, and errors", config: slowestAndErrors },
  { label: "Slow first tokens", config: slowFirstToken },
  { label: "A 10% coin toss", config: coinToss },
  { label: "A mistake: the wrong unit", config: wrongUnit },
] as const;

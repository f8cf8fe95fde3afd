package released

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

// The release wrote testdata/output.jsonl, output.binpb and output-report.json from these files.
const outputSources = sdk + "traces.jsonl " + sdk + "logs.jsonl " + sdk + "metrics.jsonl"

func stored(name string) string { return rig.Path("collector/e2e/released/testdata/" + name) }

func parse(t *testing.T, text []byte) (value map[string]any) {
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

func TestItsOutputOpensWhole(t *testing.T) {
	// The Collector's own decoder says what the file holds.
	want, err := rig.ReadRequests(stored("output.jsonl"))
	require.NoError(t, err)
	written := parse(t, []byte(readText(t, stored("output-report.json"))))
	unchanged := write(t, t.TempDir(), "unchanged.yaml", "processors: {genai_redact: {mode: keep}}")

	for _, file := range []string{stored("output.jsonl"), stored("output.binpb")} {
		got, err := rig.ParseLines(shell(t, "spansieve process -c "+unchanged+" "+file))
		require.NoError(t, err)
		require.NoError(t, rig.Compare(got, want), file)

		findings := parse(t, shell(t, "spansieve inspect --json "+file))
		for _, items := range []string{"spans", "data_points", "log_records"} {
			require.Equal(t, written[items].(map[string]any)["emitted"], findings["input"].(map[string]any)[items], items)
		}
		require.InDelta(t, costIn(want), findings["usage"].(map[string]any)["cost_usd"], 1e-9, "the stored costs stand")
	}
}

func costIn(requests []rig.Request) (sum float64) {
	for span := range rig.Spans(requests) {
		if cost, ok := span.Attributes().Get("gen_ai.usage.cost"); ok {
			sum += cost.Double()
		}
	}
	return sum
}

// No program of ours reads a report. Users' programs do, and they must find the same fields in old and new ones.
func TestItsReportsHaveNoFieldThatOursLack(t *testing.T) {
	const vllm, demo = " examples/recordings/vllm/traces.jsonl", " -c examples/configs/demo.yaml"
	const report = " --report new.json > /dev/null && cat new.json"
	for name, command := range map[string]string{
		"output-report.json": "spansieve process " + outputSources + report,
		"report.json":        "spansieve process" + vllm + demo + report,
		"inspect.json": "spansieve inspect" + vllm + " examples/recordings/vllm/scrapes/11.prom" +
			" examples/recordings/sdks/pydantic-ai/traces.jsonl --json" + demo,
	} {
		theirs, ours := fields(parse(t, []byte(readText(t, stored(name))))), fields(parse(t, shell(t, command)))
		require.Empty(t, slices.DeleteFunc(theirs, func(field string) bool { return slices.Contains(ours, field) }), name)
	}
}

// fields lists the path and type of each value in a report. A counter's name counts as part of its path.
func fields(report map[string]any) []string {
	found := map[string]bool{}
	var visit func(path string, value any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			if _, isCounter := value["labels"]; isCounter {
				path += fmt.Sprint(value["name"])
			}
			for key, child := range value {
				visit(path+"."+key, child)
			}
		case []any:
			for _, child := range value {
				visit(path+"[]", child)
			}
		case nil: // Not known, which a later release may know.
		default:
			found[fmt.Sprintf("%s %T", path, value)] = true
		}
	}
	visit("", report)
	return slices.Sorted(maps.Keys(found))
}

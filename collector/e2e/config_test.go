package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

func validate(overlays ...string) (string, error) {
	cmd := rig.Command("dist/otelcol-spansieve", "validate", "--config", rig.Production, "--config", rig.Cached)
	for _, overlay := range overlays {
		cmd.Args = append(cmd.Args, "--config", overlay)
	}
	cmd.Env = append(os.Environ(), "STORAGE_DIR="+os.TempDir())
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestABadConfigFailsValidateAndStart(t *testing.T) {
	typo := tempFile(t, "typo.yaml", "processors:\n  tail_sampling:\n    decision_wiat: 5s\n")
	redactsLate := tempFile(t, "redacts-late.yaml", "processors:\n  tail_sampling: {policies: [{name: all, type: always_sample}]}\n  genai_redact: {errors: drop}\n")
	notAComponent := tempFile(t, "core.wasm", "\x00asm\x01\x00\x00\x00")
	cutShort := tempFile(t, "cut.wasm", "\x00asm\x0d\x00\x01\x00\x01\x7f")
	for settings, want := range map[string]string{
		"config_file: " + typo:                       `typo.yaml: line 3, column 5: .*decision_wiat`,
		"config_file: nowhere.yaml":                  `nowhere.yaml: no such file`,
		"config_file: examples/configs/gateway.yaml": `cannot process logs: no_pipeline`,
		"config: 'processors: {genai: }'":            `config_file or config, not both`,
		"config_file: '', config: {processors: {}}":  `'config' expected type 'string'`,
		"config_file: '', config: 'processors: [1]'": `config: line 1`,
		"wasm_file: nowhere.wasm":                    `wasm_file: .*nowhere.wasm: no such file`,
		"wasm_file: " + notAComponent:                `not a WebAssembly component`,
		"wasm_file: " + cutShort:                     `cut short`,
		"storage: null":                              `(?s)a restart would lose them.*storage: file_storage.*storage: none`,
		"config_file: " + redactsLate:                `redacts-late.yaml: line 3.*prompts would reach the disk`,
	} {
		overlay := "yaml:processors::spansieve: {" + settings + "}"
		output, err := validate(overlay)
		require.Error(t, err, settings)
		require.Regexp(t, want, output)

		_, err = rig.StartCollector(nil, rig.Production, rig.Cached, rig.NoScraping, overlay)
		require.Error(t, err, settings)
		require.Regexp(t, want, err.Error())
	}
}

func TestAConnectorWithoutItsProcessorFailsTheStart(t *testing.T) {
	_, err := rig.StartCollector(nil, rig.Production, rig.Cached, rig.NoScraping, `yaml:{
  connectors: {spansieve/typo: },
  service: {pipelines: {traces: {exporters: [spansieve/typo]}, metrics/derived: {receivers: [spansieve, spansieve/typo]}}}}`)
	require.ErrorContains(t, err, "processor of the same name")
}

func TestInlineConfigIsExpandedOnce(t *testing.T) {
	t.Setenv("TEAM", "search")
	backend := startBackend(t)
	collector := startCollector(t, backend, "", tempFile(t, "inline.yaml", `processors:
  spansieve:
    config_file: ""
    config: |
      processors:
        attributes:
          actions:
            - {key: note, action: upsert, value: "${env:TEAM} pays $${price} in $$$$"}
`))
	require.NoError(t, collector.Send(rig.Transport{}, read(t, vllmTraces)[0]))
	got, err := backend.TakeSpans(1)
	require.NoError(t, err)
	for span := range rig.Spans(got) {
		require.Equal(t, "search pays ${price} in $$", span.Attributes().AsRaw()["note"])
	}
}

func TestTheExampleWritesWaitingTracesToAFile(t *testing.T) {
	dir := t.TempDir()
	collector, err := rig.StartCollector([]string{"OUTPUT_DIR=" + dir, "DRAIN_ON_SHUTDOWN=true"}, rig.Production, "collector/examples/to-file.yaml", rig.Cached, rig.NoScraping)
	require.NoError(t, err)
	t.Cleanup(collector.Kill)
	require.NoError(t, collector.Send(rig.Transport{}, read(t, agentTraces)...))
	require.NoError(t, collector.Stop())
	// The agent that loops is decided at SIGTERM, and is kept, priced and scrubbed.
	written := readText(t, filepath.Join(dir, "traces.jsonl"))
	require.Contains(t, written, "gen_ai.usage.cost")
	require.NotContains(t, written, "CANARY-USER")
}

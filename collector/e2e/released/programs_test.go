package released

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

const sdk = "examples/recordings/sdks/otel-openai-v2/"

func TestItsConfigsRun(t *testing.T) {
	configs := yamlBlocks(t, startingWith("processors:"))
	for _, path := range append(glob(t, "examples/configs/*.yaml"), released("collector/examples/spansieve.yaml")) {
		configs = append(configs, readText(t, path))
	}
	require.Len(t, configs, 25)
	for i, config := range configs {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Log(config)
			folder := t.TempDir()
			for _, file := range regexp.MustCompile(`prices_file: (\S+)`).FindAllStringSubmatch(config, -1) {
				write(t, folder, file[1], "[]")
			}
			for _, variable := range regexp.MustCompile(`\$\{env:(\w+)\}`).FindAllStringSubmatch(config, -1) {
				t.Setenv(variable[1], "a value of the reader's own, long enough for a key")
			}
			path := write(t, folder, "config.yaml", config)
			shell(t, "spansieve check "+path)
			shell(t, "spansieve process -c "+path+" "+sdk+"traces.jsonl")
		})
	}
}

func TestItsCommandsRun(t *testing.T) {
	// The files that the docs take for the reader's own.
	shell(t, `cp examples/recordings/vllm/traces.jsonl . && gzip -kf traces.jsonl &&
		cp examples/recordings/vllm/traces.binpb export.binpb && cp examples/configs/gateway.yaml collector.yaml`)
	commands := inDocs(t, `(?m)^(?:\$ |curl .* \| )?(spansieve (?:process|check|inspect|traceparent)\b[^[\n]*)$`)
	require.Len(t, commands, 7)
	for _, command := range commands {
		// One of them reads a scrape from a pipe.
		shell(t, "cat examples/recordings/vllm/scrapes/11.prom | "+command)
	}
}

func TestItsFlagsExist(t *testing.T) {
	usages := append(inDocs(t, `(?m)^spansieve (\w+ .*\[-.*)$`), "traceparent --child")
	require.Len(t, usages, 4)
	for _, usage := range usages {
		command, _, _ := strings.Cut(usage, " ")
		help := string(shell(t, "spansieve "+command+" --help"))
		for _, flag := range regexp.MustCompile(`-[a-z-]+`).FindAllString(usage, -1) {
			require.Regexp(t, ` `+flag+`\b`, help, command)
		}
	}
	require.NotEmpty(t, shell(t, "replay --component "+rig.Path("dist/spansieve.wasm")+" "+sdk+"traces.jsonl"))
}

func TestItsMakeTargetsExist(t *testing.T) {
	database := exec.Command("make", "--print-data-base", "--dry-run", "help")
	database.Dir = rig.Root()
	rules, err := database.Output()
	require.NoError(t, err)
	for _, target := range inDocs(t, "(?m)(?:^|`)make ([a-z][\\w./-]*)") {
		// A target of a pattern rule, such as fuzz-json, shows only as another's prerequisite.
		require.True(t, regexp.MustCompile(`(?m)^(`+target+`:|[a-z]+:.* `+target+`\b)`).Match(rules), target)
	}
}

// A host that was built against the old WIT fits a component that has each of its types and functions
// unchanged. Interfaces and resources may have gained functions.
func TestItsWITIsPartOfOurs(t *testing.T) {
	ours := declarations(readText(t, rig.Path("wit/processor.wit")))
	theirs := declarations(readText(t, released("wit/processor.wit")))
	require.Contains(t, theirs, "interface pipeline / resource processor / report: func() -> report;")
	require.Subset(t, ours, theirs)
}

// declarations lists a WIT file's types and functions, each after the blocks that hold it.
func declarations(wit string) (all []string) {
	wit = strings.Join(strings.Fields(regexp.MustCompile(`//.*`).ReplaceAllString(wit, "")), " ")
	var blocks []string
	for _, part := range regexp.MustCompile(`(record|enum|variant|flags) [\w-]+ \{.*?\}|[^ {};][^{};]*[{;]|\}`).FindAllString(wit, -1) {
		if name, opens := strings.CutSuffix(part, " {"); opens {
			blocks = append(blocks, name)
		} else if part == "}" {
			blocks = blocks[:len(blocks)-1]
		} else {
			all = append(all, strings.Join(append(blocks, part), " / "))
		}
	}
	return all
}

func TestItsGoImportPathsAreStillBuilt(t *testing.T) {
	manifest := readText(t, rig.Path("collector/builder.yaml"))
	for _, line := range inDocs(t, `((?:gomod|import): spansieve/.*)`) {
		require.Contains(t, manifest, line+"\n")
	}
}

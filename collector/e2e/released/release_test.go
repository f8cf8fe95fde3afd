// Package released checks the two promises of docs/architecture.md against the last release: what its
// docs show still works, and what it wrote opens whole. Its docs and examples come from git's history,
// and testdata has files that it wrote. tests/released.rs does the same for Rust programs.
package released

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spansieve/collector/e2e/rig"
)

const commit = "490462e"

// checkout holds the release's files.
var checkout string

func TestMain(m *testing.M) {
	var err error
	if checkout, err = os.MkdirTemp("", "released"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(checkout)
	export := exec.Command("sh", "-ec", `git archive --output "$1/all.tar" "$0"; tar -xf "$1/all.tar" -C "$1"`, commit, checkout)
	export.Dir = rig.Root()
	if output, err := export.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%s: these tests need the commit %s; try `git fetch --unshallow`", output, commit))
	}
	m.Run()
}

func released(path string) string { return filepath.Join(checkout, path) }

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, folder, name, text string) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(released(pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

// inDocs returns the first group of each match in the release's README and docs.
func inDocs(t *testing.T, pattern string) (found []string) {
	for _, page := range append(glob(t, "docs/*.md"), released("README.md")) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(readText(t, page), -1) {
			found = append(found, match[1])
		}
	}
	require.NotEmpty(t, found, pattern)
	return found
}

// shell runs a command line in the release's checkout, with today's spansieve, and expects status 0.
func shell(t *testing.T, line string) []byte {
	var messages bytes.Buffer
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Stderr = checkout, &messages
	cmd.Env = append(os.Environ(), "PATH="+rig.Path("dist")+":"+os.Getenv("PATH"))
	output, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", line, &messages)
	return output
}

func yamlBlocks(t *testing.T, wanted func(block string) bool) (blocks []string) {
	for _, block := range inDocs(t, "(?s)```yaml\n(.*?)```") {
		if wanted(block) {
			blocks = append(blocks, block)
		}
	}
	require.NotEmpty(t, blocks)
	return blocks
}

func startingWith(prefix string) func(string) bool {
	return func(block string) bool { return strings.HasPrefix(block, prefix) }
}

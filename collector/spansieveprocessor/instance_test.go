package spansieveprocessor

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"spansieve/collector/internal/embedded"
	"spansieve/collector/internal/guest"
)

// startCramped runs an instance that traps when it needs more than 32 MiB.
func startCramped(t *testing.T, storage *disk) *gateway {
	wasm, err := embedded.Module()
	require.NoError(t, err)
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	require.NoError(t, err)
	cramped, err := guest.Compile(t.Context(), wasm, wazero.NewRuntimeConfig().WithCompilationCache(cache).WithMemoryLimitPages(512))
	require.NoError(t, err)
	g := newGateway(t, Config{Config: holdPrompts, Storage: &diskID})
	if storage == nil {
		g.config.Storage = &noStorage
	}
	require.NoError(t, g.create())
	g.sieve.create = func(journal bool) (*guest.Instance, error) {
		return cramped.Create([]byte(holdPrompts), guest.Options{Journal: journal, MaxBatchBytes: 1 << 20})
	}
	require.NoError(t, g.Start(t.Context(), storage))
	return g
}

func TestATrapLosesWhatWaitsOnlyWithoutAJournal(t *testing.T) {
	for storage, lost := range map[*disk]int{nil: 3, newDisk(): 0} {
		g := startCramped(t, storage)
		g.send(calls(3, 0))
		g.runFor(time.Second)
		err := g.ConsumeTraces(t.Context(), calls(40, 1<<20))
		require.ErrorIs(t, err, guest.ErrTrapped)
		require.True(t, consumererror.IsPermanent(err))
		require.Equal(t, 1, g.log.FilterLevelExact(zap.ErrorLevel).FilterMessageSnippet("trapped").Len())
		require.EqualValues(t, 3-lost, g.figure("spans_held"))

		g.send(calls(5, 0))
		g.runFor(70 * time.Second)
		g.awaitSpans(8 - lost)
		require.EqualValues(t, 1, g.figure("traps_total"))
		require.EqualValues(t, lost, g.figure("spans_lost_total"))
		require.Zero(t, g.figure("spans_held"))
	}
}

func TestMemoryComesBackAfterABurst(t *testing.T) {
	for _, storage := range []*disk{nil, newDisk()} {
		g := start(t, holdPrompts, storage)
		g.refuseWith(consumererror.NewPermanent(errOutage)) // So that the test does not keep the burst.
		for request := range 30 {
			g.send(callsFrom(10*request, 10, 1<<20))
		}
		g.runFor(30 * time.Second)
		require.Greater(t, g.figure("memory_bytes"), float64(300<<20))
		if storage != nil {
			g.send(callsFrom(1000, 4, 0))
		}
		g.runFor(32 * time.Second)
		g.await(func() bool {
			return g.figure("instances_replaced_total") == 1 && g.figure("spans_undelivered_total") == 300
		})

		g.obstacle.Store(nil)
		g.runFor(time.Minute)
		require.Less(t, g.figure("memory_bytes"), float64(150<<20))
		if storage != nil {
			g.awaitSpans(4)
		}
		g.stop()
	}
}

func TestABatchThatIsRefusedIsTheSendersMistake(t *testing.T) {
	g := start(t, "", nil)
	err := g.ConsumeTraces(t.Context(), calls(1, 64<<20))
	require.True(t, consumererror.IsPermanent(err))
	require.Equal(t, codes.InvalidArgument, status.Code(err))
	require.EqualValues(t, 1, g.figure("batches_refused_total"))
}

func TestAModuleOfAnotherReleaseIsRefused(t *testing.T) {
	wasm, err := embedded.Module()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "other.wasm")
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(wasm, []byte("sync-journal"), []byte("sync-nothing")), 0o600))
	require.ErrorContains(t, (&Config{WasmFile: path, CacheDir: cacheDir}).Validate(), "does not fit this Collector")
}

func asUTF16(text string) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return encoded
}

func TestAConfigSavedAsUTF16NamesItsPipelineAndAFileBesideIt(t *testing.T) {
	config := asUTF16(`
processors:
  genai_cost: {prices_file: prices.json}
service:
  pipelines:
    traces/plain: {processors: []}
    traces/priced: {processors: [genai_cost]}
`)
	const prices = `[{"id": "acme", "name": "Acme", "api_pattern": "acme",
		"models": [{"id": "in-house", "match": {"equals": "in-house"}, "prices": {"input_mtok": 2.5}}]}]`
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), config, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prices.json"), asUTF16(prices), 0o600))
	g := newGateway(t, Config{ConfigFile: filepath.Join(dir, "config.yaml"), Pipeline: "traces/priced"}).startOn(nil)
	g.send(calls(1, 0))
	span := g.sink.AllTraces()[0].ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
	require.Equal(t, 2.5, span.Attributes().AsRaw()["gen_ai.usage.cost"])
}

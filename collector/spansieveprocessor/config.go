package spansieveprocessor

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"go.opentelemetry.io/collector/component"

	"spansieve/collector/internal/embedded"
	"spansieve/collector/internal/guest"
)

const (
	// Some backends refuse a request of 1 MiB, and gRPC's usual limit is 4 MiB.
	defaultMaxBatchBytes   = 1_000_000
	defaultMaxJournalBytes = 2 << 30

	minBatchBytes = 1 << 10
	// Decisions, and spans that wait to be compacted away, take up to about 40 MiB.
	minJournalBytes = 64 << 20
)

// noStorage is the value of `storage` that chooses memory.
var noStorage = component.MustNewID("none")

// Config is the processor's section of the Collector's config.
type Config struct {
	// ConfigFile is the path of spansieve's own config. With neither it nor Config, the default
	// pipeline runs.
	ConfigFile string `mapstructure:"config_file"`
	// Config is the same YAML as a string. It cannot be a map, which would lose the processors' order.
	Config string `mapstructure:"config"`
	// Pipeline chooses one of several service.pipelines of a signal in that config.
	Pipeline string `mapstructure:"pipeline"`
	// Storage is the storage extension that holds the journal, or `none`. It must be set if spans wait.
	Storage *component.ID `mapstructure:"storage"`
	// MaxJournalBytes is the size of the journal at which senders of spans are turned away.
	MaxJournalBytes uint64 `mapstructure:"max_journal_bytes"`
	// DrainOnShutdown decides waiting traces at shutdown, rather than leave them in the journal.
	DrainOnShutdown bool `mapstructure:"drain_on_shutdown"`
	// MaxBatchBytes is the largest request that is sent on, unless one item is larger.
	MaxBatchBytes int `mapstructure:"max_batch_bytes"`
	// WasmFile is the path of a spansieve.wasm to run in place of the one in the binary.
	WasmFile string `mapstructure:"wasm_file"`
	// CacheDir is a folder in which compiled code is kept, so that the next start is quick.
	CacheDir string `mapstructure:"cache_dir"`

	_ struct{} // Keeps literals keyed, so that settings can be added.
}

// Validate has the module itself load the config.
func (c *Config) Validate() error {
	if size := c.maxBatchBytes(); size < minBatchBytes || size > maxRequestBytes {
		return fmt.Errorf("max_batch_bytes must be from %d to %d", minBatchBytes, maxRequestBytes)
	}
	if c.maxJournalBytes() < minJournalBytes {
		return fmt.Errorf("max_journal_bytes must be at least %d", minJournalBytes)
	}
	create, err := c.load("")
	if err != nil {
		return err
	}
	instance, err := create(false)
	if err == nil {
		instance.Close()
	}
	return err
}

func (c *Config) hasJournal() bool        { return c.Storage != nil && *c.Storage != noStorage }
func (c *Config) maxBatchBytes() int      { return cmp.Or(c.MaxBatchBytes, defaultMaxBatchBytes) }
func (c *Config) maxJournalBytes() uint64 { return cmp.Or(c.MaxJournalBytes, defaultMaxJournalBytes) }

// instanceMaker starts an instance, with or without a journal.
type instanceMaker func(journal bool) (*guest.Instance, error)

// load reads each file once, so that an instance that replaces another runs the config that the
// Collector started with.
func (c *Config) load(instanceID string) (instanceMaker, error) {
	contents, origin, err := c.contents()
	if err != nil {
		return nil, err
	}
	module, err := c.module()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	options := guest.Options{Environment: os.Environ(), Pipeline: c.Pipeline, InstanceID: instanceID}
	// The Collector's encoding is a little larger than the module's. This makes a second split rare.
	options.MaxBatchBytes = uint32(c.maxBatchBytes() - c.maxBatchBytes()/16)
	options.ReadFile = func(name string) (contents []byte, err error) {
		if files[name] == nil {
			files[name], err = os.ReadFile(c.resolve(name))
		}
		return files[name], err
	}
	return func(journal bool) (*guest.Instance, error) {
		options.Journal = journal
		instance, err := module.Create(contents, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		return instance, nil
	}, nil
}

func (c *Config) contents() (contents []byte, origin string, err error) {
	if c.ConfigFile == "" {
		// The Collector has expanded this string already, and the module must not do so again.
		return []byte(strings.NewReplacer("$$", "$$$$", "${", "$${").Replace(c.Config)), "config", nil
	}
	if c.Config != "" {
		return nil, "", errors.New("set config_file or config, not both")
	}
	contents, err = os.ReadFile(c.ConfigFile)
	return contents, c.ConfigFile, err
}

// resolve finds a file that the config names, starting from the config's own folder.
func (c *Config) resolve(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(c.ConfigFile), name)
}

// modules keeps compiled code for the life of the process, by the hash of its source: validation and
// every pipeline want the same, and a reload picks up a new file.
var modules = struct {
	sync.Mutex
	byHash map[[sha256.Size]byte]*guest.Module
}{byHash: map[[sha256.Size]byte]*guest.Module{}}

func (c *Config) module() (*guest.Module, error) {
	wasm, origin, err := c.moduleBytes()
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(wasm)
	modules.Lock()
	defer modules.Unlock()
	if module, ok := modules.byHash[hash]; ok {
		return module, nil
	}
	runtime := wazero.NewRuntimeConfig()
	if c.CacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(c.CacheDir)
		if err != nil {
			return nil, fmt.Errorf("cache_dir: %w", err)
		}
		runtime = runtime.WithCompilationCache(cache)
	}
	module, err := guest.Compile(context.Background(), wasm, runtime)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	modules.byHash[hash] = module
	return module, nil
}

func (c *Config) moduleBytes() (wasm []byte, origin string, err error) {
	if c.WasmFile == "" {
		wasm, err = embedded.Module()
		return wasm, "the module in this binary", err
	}
	if wasm, err = os.ReadFile(c.WasmFile); err != nil {
		err = fmt.Errorf("wasm_file: %w; without this key, the module in the binary runs", err)
	}
	return wasm, "wasm_file " + c.WasmFile, err
}

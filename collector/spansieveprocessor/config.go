package spansieveprocessor

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"spansieve/collector/internal/guest"
)

// Config is the processor's section of the Collector's config.
type Config struct {
	// ConfigFile is the path of spansieve's own config. With neither it nor Config, the default
	// pipeline runs.
	ConfigFile string `mapstructure:"config_file"`
	// Config is the same YAML as a string. It cannot be a map, which would lose the processors' order.
	Config string `mapstructure:"config"`
	// Pipeline chooses one of several service.pipelines of a signal in that config.
	Pipeline string `mapstructure:"pipeline"`
	// WasmFile is the path of spansieve.wasm. By default it is beside the Collector's executable.
	WasmFile string `mapstructure:"wasm_file"`
	// CacheDir is a folder in which compiled code is kept, so that the next start is quick.
	CacheDir string `mapstructure:"cache_dir"`

	_ struct{} // Keeps literals keyed, so that settings can be added.
}

// Validate has the module itself load the config.
func (c *Config) Validate() error {
	create, err := c.load()
	if err != nil {
		return err
	}
	instance, err := create()
	if err == nil {
		instance.Close()
	}
	return err
}

// load returns a maker of instances. Each file is read once, so that an instance that replaces a
// trapped one runs the config that the Collector started with.
func (c *Config) load() (func() (*guest.Instance, error), error) {
	text, origin, err := c.text()
	if err != nil {
		return nil, err
	}
	module, err := c.module()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	options := guest.Options{Environment: os.Environ(), Pipeline: c.Pipeline}
	options.ReadFile = func(name string) (contents []byte, err error) {
		if files[name] == nil {
			files[name], err = os.ReadFile(c.resolve(name))
		}
		return files[name], err
	}
	return func() (*guest.Instance, error) {
		instance, err := module.Create(text, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		return instance, nil
	}, nil
}

func (c *Config) text() (text, origin string, err error) {
	if c.ConfigFile == "" {
		// The Collector has expanded this string already, and the module must not do so again.
		return strings.NewReplacer("$$", "$$$$", "${", "$${").Replace(c.Config), "config", nil
	}
	if c.Config != "" {
		return "", "", errors.New("set config_file or config, not both")
	}
	contents, err := os.ReadFile(c.ConfigFile)
	if err == nil {
		contents, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), contents)
	}
	return string(contents), c.ConfigFile, err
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
	path := c.WasmFile
	if path == "" {
		executable, err := os.Executable()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(filepath.Dir(executable), "spansieve.wasm")
	}
	wasm, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; put spansieve.wasm beside the Collector's executable, or set wasm_file", err)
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
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	modules.byHash[hash] = module
	return module, nil
}

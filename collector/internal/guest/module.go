// Package guest runs spansieve.wasm in pure Go.
//
// wazero knows nothing of components. But this component has no imports and keeps all its code in
// one core module, so the package takes that module out and speaks the canonical ABI of
// wit/processor.wit to it.
package guest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

const witInterface = "spansieve:processor/pipeline@0.1.0"

// parameterCounts lists the WIT functions that an Instance calls, as the canonical ABI flattens them.
var parameterCounts = map[string]int{
	"[constructor]options":                1,
	"[method]options.set-env":             5,
	"[method]options.select-pipeline":     3,
	"[method]options.set-file":            5,
	"[method]options.set-max-batch-bytes": 2,
	"[method]options.set-instance-id":     3,
	"[method]options.set-journal":         2,
	"[method]processor.process":           7,
	"[method]processor.tick":              3,
	"[method]processor.drain":             3,
	"[method]processor.suspend":           3,
	"[method]processor.set-clock":         2,
	"[method]processor.holds-spans":       1,
	"[method]processor.sync-journal":      2,
	"[method]processor.load-record":       4,
	"[method]processor.report":            1,
	"config-text":                         2,
	"named-files":                         3,
	"create":                              3,
	"memory-in-use":                       0,
}

// Module is the compiled code, which any number of instances share.
type Module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Compile turns the bytes of spansieve.wasm into machine code. That takes seconds.
func Compile(ctx context.Context, component []byte, config wazero.RuntimeConfig) (*Module, error) {
	core, err := mainCoreModule(component)
	if err == nil {
		core, err = rewrite(core)
	}
	if err != nil {
		return nil, err
	}
	m := &Module{runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), core)
	if err == nil {
		err = m.checkExports()
	}
	if err == nil {
		err = m.supplyHandles(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, m.runtime.Close(ctx))
	}
	return m, nil
}

func (m *Module) checkExports() error {
	exports := m.compiled.ExportedFunctions()
	for _, name := range slices.Sorted(maps.Keys(parameterCounts)) {
		if export, ok := exports[witInterface+"#"+name]; !ok || len(export.ParamTypes()) != parameterCounts[name] {
			return fmt.Errorf("the module does not fit this Collector, which calls %s of %s; "+
				"use the spansieve.wasm of the same release", name, witInterface)
		}
	}
	return nil
}

// supplyHandles stands in for the component model's handle tables. The host is the only holder of
// handles and an instance is thrown away whole, so a handle can be the guest's own pointer.
func (m *Module) supplyHandles(ctx context.Context) error {
	host := m.runtime.NewHostModuleBuilder("[export]" + witInterface)
	for _, imported := range m.compiled.ImportedFunctions() {
		switch _, name, _ := imported.Import(); {
		case strings.HasPrefix(name, "[resource-new]"), strings.HasPrefix(name, "[resource-rep]"):
			host.NewFunctionBuilder().WithFunc(func(pointer uint32) uint32 { return pointer }).Export(name)
		case strings.HasPrefix(name, "[resource-drop]"):
			host.NewFunctionBuilder().WithFunc(func(uint32) {}).Export(name)
		}
	}
	_, err := host.Instantiate(ctx)
	return err
}

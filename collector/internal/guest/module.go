// Package guest runs spansieve.wasm in pure Go.
//
// wazero knows nothing of components. But this component has no imports and keeps all its code in
// one core module, so the package takes that module out and speaks the canonical ABI of
// wit/processor.wit to it.
package guest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
)

const witInterface = "spansieve:processor/pipeline@0.1.0"

// Module is the compiled code, which any number of instances share.
type Module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Compile turns the bytes of spansieve.wasm into machine code. That takes seconds.
func Compile(ctx context.Context, component []byte, config wazero.RuntimeConfig) (*Module, error) {
	core, err := mainCoreModule(component)
	if err != nil {
		return nil, err
	}
	m := &Module{runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), core)
	if err == nil {
		err = m.supplyHandles(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, m.runtime.Close(ctx))
	}
	return m, nil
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
	if _, ok := m.compiled.ExportedFunctions()[witInterface+"#create"]; !ok {
		return fmt.Errorf("the component does not export %s", witInterface)
	}
	_, err := host.Instantiate(ctx)
	return err
}

// mainCoreModule returns the component's largest core module. The others are a few lines of glue.
func mainCoreModule(component []byte) ([]byte, error) {
	const coreModuleSection = 1
	sections, ok := bytes.CutPrefix(component, []byte("\x00asm\x0d\x00\x01\x00"))
	if !ok {
		return nil, errors.New("not a WebAssembly component: the file to use is spansieve.wasm")
	}
	var largest []byte
	for len(sections) > 0 {
		id, rest := sections[0], sections[1:]
		size, width := binary.Uvarint(rest)
		if width <= 0 || size > uint64(len(rest)-width) {
			return nil, errors.New("the component is cut short")
		}
		body := rest[width:][:size]
		if id == coreModuleSection && len(body) > len(largest) {
			largest = body
		}
		sections = rest[width:][size:]
	}
	if largest == nil {
		return nil, errors.New("the component holds no code")
	}
	return largest, nil
}

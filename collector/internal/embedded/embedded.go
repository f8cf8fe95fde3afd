// Package embedded holds the spansieve.wasm that is built into the binary.
package embedded

import (
	"embed"
	"errors"
)

// The module is built, so a fresh checkout lacks it. A folder can be embedded all the same.
//
//go:embed module
var folder embed.FS

// Module returns the bytes of spansieve.wasm.
func Module() ([]byte, error) {
	module, err := folder.ReadFile("module/spansieve.wasm")
	if err != nil {
		return nil, errors.New("this binary was built without spansieve.wasm: run `make collector-module` " +
			"in the spansieve checkout and build it again, or set wasm_file")
	}
	return module, nil
}

package guest

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
)

// spinner is a module whose function `spin` sets byte 1 of its memory, and loops until byte 0 is set.
func spinner() []byte {
	const load8, store8, brIf = 0x2d, 0x3a, 0x0d
	code := []byte{
		0, // No locals.
		opI32Const, 1, opI32Const, 1, store8, 0, 0,
		opLoop, noResult, opLoop, noResult, opEnd,
		opI32Const, 0, load8, 0, 0, opI32Eqz, brIf, 0, opEnd,
		opEnd,
	}
	section := func(id byte, body ...byte) []byte { return appendSized([]byte{id}, body) }
	return slices.Concat(
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(1, 1, 0x60, 0, 0), // A type without parameters or results,
		section(3, 1, 0),          // one function of it,
		section(5, 1, 0, 1),       // and a page of memory.
		section(globalSection, 0),
		section(7, []byte("\x01\x04spin\x00\x00")...),
		section(codeSection, appendSized([]byte{1}, code)...),
	)
}

// Without the pauses this hangs: the garbage collector waits for the call, and the call for the test.
func TestGarbageIsCollectedDuringACall(t *testing.T) {
	wasm, err := makePreemptible(spinner())
	require.NoError(t, err)
	module, err := wazero.NewRuntime(t.Context()).Instantiate(t.Context(), wasm)
	require.NoError(t, err)

	returned := make(chan error)
	go func() {
		_, err := module.ExportedFunction("spin").Call(context.Background())
		returned <- err
	}()
	for started := byte(0); started == 0; runtime.Gosched() {
		started, _ = module.Memory().ReadByte(1)
	}
	runtime.GC()
	module.Memory().WriteByte(0, 1)
	require.NoError(t, <-returned)
}

func TestAModuleThatIsCutShortGivesAnError(t *testing.T) {
	module := spinner()
	_, err := makePreemptible(module[:len(module)-1])
	require.ErrorIs(t, err, errCutShort)
}

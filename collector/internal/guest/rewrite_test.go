package guest

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const pageBytes = 1 << 16

// moduleOf returns a module with a page of memory, whose function `run` takes an address and runs this code.
func moduleOf(code ...byte) []byte {
	section := func(id byte, body ...byte) []byte { return appendSized([]byte{id}, body) }
	return slices.Concat(
		[]byte("\x00asm\x01\x00\x00\x00"),
		section(typeSection, 1, 0x60, 1, typeI32, 0),
		section(functionSection, 1, 0),
		section(5, 1, 0, 1), // The memory.
		section(globalSection, 0),
		section(7, []byte("\x01\x03run\x00\x00")...), // The export.
		section(codeSection, appendSized([]byte{1}, slices.Concat([]byte{0 /* locals */}, code, []byte{opEnd}))...),
	)
}

func instantiateRewritten(t *testing.T, module []byte) api.Module {
	wasm, err := rewrite(module)
	require.NoError(t, err)
	ctx := experimental.WithMemoryAllocator(t.Context(), new(linearMemory))
	instance, err := wazero.NewRuntime(ctx).Instantiate(ctx, wasm)
	require.NoError(t, err)
	return instance
}

func run(instance api.Module, address uint64) error {
	_, err := instance.ExportedFunction("run").Call(context.Background(), address)
	return err
}

// Without the pauses this hangs: the garbage collector waits for the call, and the call for the test.
func TestGarbageIsCollectedDuringACall(t *testing.T) {
	const store8, brIf = 0x3a, 0x0d
	// It sets byte 1 of its memory, and loops until byte 0 is set.
	spinner := instantiateRewritten(t, moduleOf(
		opI32Const, 1, opI32Const, 1, store8, 0, 0,
		opLoop, noResult, opLoop, noResult, opEnd,
		opI32Const, 0, opI32Load8, 0, 0, opI32Eqz, brIf, 0, opEnd,
	))
	returned := make(chan error)
	go func() { returned <- run(spinner, 0) }()
	for started := byte(0); started == 0; runtime.Gosched() {
		started, _ = spinner.Memory().ReadByte(1)
	}
	runtime.GC()
	spinner.Memory().WriteByte(0, 1)
	require.NoError(t, <-returned)
}

// copier moves a value of each type from the 16 bytes at its address to the 112 after them.
func copier() []byte {
	var code []byte
	for i, pair := range [][2][]byte{
		{{0x28}, {0x36}}, {{0x29}, {0x37}}, {{0x2a}, {0x38}}, {{0x2b}, {0x39}}, // i32, i64, f32 and f64,
		{{0x2c}, {0x3b}}, {{0x33}, {0x3e}}, // parts of the first two,
		{{opVectorPrefix, 0}, {opVectorPrefix, opVectorStore}},
	} {
		code = slices.Concat(code, []byte{opLocalGet, 0, opLocalGet, 0}, pair[0], []byte{0, 0}, pair[1], []byte{0, byte(16 * (i + 1))})
	}
	return moduleOf(code...)
}

func TestLoadsAndStoresDoWhatTheyDidUpToTheLastByte(t *testing.T) {
	original, err := wazero.NewRuntime(t.Context()).Instantiate(t.Context(), copier())
	require.NoError(t, err)
	var memories [][]byte
	for _, instance := range []api.Module{original, instantiateRewritten(t, copier())} {
		for _, address := range []uint32{0, 1001, pageBytes - 128} {
			instance.Memory().WriteString(address, "\xf1 sixteen bytes!")
			require.NoError(t, run(instance, uint64(address)))
		}
		memory, _ := instance.Memory().Read(0, pageBytes)
		memories = append(memories, memory)
	}
	require.Equal(t, "\xf1 sixteen bytes!", string(memories[0][pageBytes-16:]))
	require.Equal(t, memories[0], memories[1])
}

func TestAnAddressOutsideTheMemoryStillTraps(t *testing.T) {
	for _, address := range []uint64{pageBytes + 1, pageBytes + slackBytes, 1<<32 - 1} {
		require.ErrorContains(t, run(instantiateRewritten(t, copier()), address), "out of bounds memory access")
	}
}

func TestAMemoryThatGrowsKeepsItsBytesAndGetsZeros(t *testing.T) {
	memory := instantiateRewritten(t, moduleOf()).Memory()
	memory.WriteString(pageBytes-4, "kept")
	for _, pages := range []uint32{1, 200, 1000} {
		_, ok := memory.Grow(pages)
		require.True(t, ok)
	}
	pages, _ := memory.Grow(0)
	require.EqualValues(t, 1202, pages)
	bytes, _ := memory.Read(pageBytes-4, 8)
	require.Equal(t, "kept\x00\x00\x00\x00", string(bytes))
}

func TestAModuleThatIsCutShortGivesAnError(t *testing.T) {
	module := copier()
	_, err := rewrite(module[:len(module)-1])
	require.ErrorIs(t, err, errCutShort)
}

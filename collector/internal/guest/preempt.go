package guest

import (
	"encoding/binary"
	"maps"
	"slices"
)

// Go cannot interrupt the machine code that wazero has made. Whenever its runtime stops the world, to
// collect garbage or to measure memory, the whole Collector waits until that code returns to Go.
//
// wazero's remedy, WithCloseOnContextDone, returns to Go in every turn of every loop, at many times
// the cost. We add a countdown to the module's loops instead, and return only when it runs out: by
// growing the memory by 0 pages, which wazero does in Go.

// turnsBetweenPauses is 512, as a signed LEB128.
var turnsBetweenPauses = []byte{0x80, 0x04}

// addCountdown returns the section of globals with one more, and the code that counts it down.
func addCountdown(section *decoder) (globals, countdown []byte) {
	// The module imports no globals, so the count of its own is the new one's index.
	count := section.number()
	globals = slices.Concat(binary.AppendUvarint(nil, count+1), section.rest,
		[]byte{typeI32, 1 /* mutable */, opI32Const}, turnsBetweenPauses, []byte{opEnd})
	return globals, countdownOn(binary.AppendUvarint(nil, count))
}

func countdownOn(global []byte) []byte {
	get, set := append([]byte{opGlobalGet}, global...), append([]byte{opGlobalSet}, global...)
	return slices.Concat(
		get, []byte{opI32Const, 1, opI32Sub}, set,
		get, []byte{opI32Eqz, opIf, noResult},
		[]byte{opI32Const}, turnsBetweenPauses, set,
		[]byte{opI32Const, 0, opMemoryGrow, 0, opDrop, opEnd},
	)
}

// insertInLongLoops puts code at the start of each loop that holds a call or another loop. The other
// loops are the hottest, and end after one pass over one value.
func insertInLongLoops(function *decoder, code []byte) []byte {
	body := function.rest
	function.skipNumbers(2 * function.number()) // The locals: a count and a type for each kind.

	var opened []byte        // The opcodes of the blocks that are open.
	var loopStarts []int     // Of those that are loops.
	isLong := map[int]bool{} // By a loop's start.
	for len(function.rest) > 0 {
		op := function.instruction()
		// A call that is followed by `unreachable` is a panic.
		returns := (op == opCall || op == opCallIndirect) && len(function.rest) > 0 && function.rest[0] != opUnreachable
		if (returns || op == opLoop) && len(loopStarts) > 0 {
			isLong[loopStarts[len(loopStarts)-1]] = true
		}
		switch {
		case op == opLoop:
			loopStarts = append(loopStarts, len(body)-len(function.rest))
			fallthrough
		case op == opBlock, op == opIf:
			opened = append(opened, op)
		case op == opEnd && len(opened) > 0:
			if opened[len(opened)-1] == opLoop {
				loopStarts = loopStarts[:len(loopStarts)-1]
			}
			opened = opened[:len(opened)-1]
		}
	}

	out, copied := make([]byte, 0, len(body)+len(isLong)*len(code)), 0
	for _, start := range slices.Sorted(maps.Keys(isLong)) {
		out, copied = append(append(out, body[copied:start]...), code...), start
	}
	return append(out, body[copied:]...)
}

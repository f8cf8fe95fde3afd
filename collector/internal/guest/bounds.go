package guest

import (
	"encoding/binary"
	"slices"
)

// wazero checks the bounds of every load and store, each with a branch that is taken. It leaves a check
// out if the same address has already passed one at a higher offset, but code mostly goes through a struct
// or a stack frame upward.
//
// So before each access we put a load at a high offset, whose value is dropped. wazero keeps the check of
// the first such load from an address, and no other. The memory has slack behind its last page, so that this
// check passes whenever the access's own would. The module still reaches nothing but that memory.

// slackBytes is less than a page, so the module sees no more pages than it has asked for.
const slackBytes = 4096

// widestAccess is that of a vector.
const widestAccess = 16

// scratchTypes are those of the locals that hold an access's value meanwhile. The last holds its address.
var scratchTypes = []byte{typeI32, typeI64, typeF32, typeF64, typeV128, typeI32}

func widenBoundsChecks(function *decoder, parameters uint64) []byte {
	out, firstScratch := addLocals(function, parameters, scratchTypes)
	local := func(op byte, scratch int) []byte {
		return binary.AppendUvarint([]byte{op}, firstScratch+uint64(scratch))
	}
	address := len(scratchTypes) - 1
	probe := slices.Concat(local(opLocalTee, address),
		binary.AppendUvarint([]byte{opI32Load8, 0 /* alignment */}, slackBytes-1), []byte{opDrop},
		local(opLocalGet, address))

	for len(function.rest) > 0 {
		instruction := function.rest
		function.instruction()
		instruction = instruction[:len(instruction)-len(function.rest)]
		switch valueType, offset, isAccess := memoryAccess(instruction); {
		case !isAccess || offset+widestAccess > slackBytes:
		case valueType == noResult:
			out = append(out, probe...)
		default:
			value := slices.Index(scratchTypes, valueType)
			out = append(append(append(out, local(opLocalSet, value)...), probe...), local(opLocalGet, value)...)
		}
		out = append(out, instruction...)
	}
	return out
}

// addLocals reads a function's locals, and returns them with more, and the index of the first new one.
func addLocals(function *decoder, parameters uint64, types []byte) (locals []byte, first uint64) {
	kinds, old := function.number(), function.rest
	first = parameters
	for i := uint64(0); i < kinds && function.err == nil; i++ {
		first += function.number()
		function.byte()
	}
	locals = binary.AppendUvarint(make([]byte, 0, 2*len(old)), kinds+uint64(len(types)))
	locals = append(locals, old[:len(old)-len(function.rest)]...)
	for _, valueType := range types {
		locals = append(locals, 1, valueType)
	}
	return locals, first
}

// memoryAccess says whether an instruction is a load or a store. A store takes a value after its address.
func memoryAccess(instruction []byte) (valueType byte, offset uint64, isAccess bool) {
	d := decoder{rest: instruction}
	switch op := d.byte(); {
	case opFirstLoad <= op && op < opFirstStore:
		valueType = noResult
	case opFirstStore <= op && op <= opLastStore:
		valueType = []byte{typeI32, typeI64, typeF32, typeF64, typeI32, typeI32, typeI64, typeI64, typeI64}[op-opFirstStore]
	case op != opVectorPrefix:
		return 0, 0, false
	default:
		switch op := d.number(); {
		case op < opVectorStore:
			valueType = noResult
		case op == opVectorStore:
			valueType = typeV128
		default:
			return 0, 0, false
		}
	}
	d.number() // The alignment.
	return valueType, d.number(), true
}

package guest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

var errCutShort = errors.New("the component is cut short")

// decoder reads WebAssembly's binary format. After an error it is empty and reads zeros, so callers
// check once, at the end.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.rest = nil
}

func (d *decoder) take(length uint64) (taken []byte) {
	if length > uint64(len(d.rest)) {
		d.fail(errCutShort)
		return nil
	}
	taken, d.rest = d.rest[:length], d.rest[length:]
	return taken
}

// number reads a LEB128. A signed one is passed over correctly, but its value is not meaningful.
func (d *decoder) number() (value uint64) {
	for shift := 0; ; shift += 7 {
		next := d.byte()
		value |= uint64(next&0x7f) << shift
		if next < 0x80 {
			return value
		}
	}
}

func (d *decoder) byte() byte {
	if taken := d.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (d *decoder) sized() []byte { return d.take(d.number()) }

func appendSized(out, body []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(body))), body...)
}

// mainCoreModule returns the component's largest core module. The others are a few lines of glue.
func mainCoreModule(component []byte) (largest []byte, err error) {
	const coreModuleSection = 1
	sections, ok := bytes.CutPrefix(component, []byte("\x00asm\x0d\x00\x01\x00"))
	if !ok {
		return nil, errors.New("not a WebAssembly component: the file to use is spansieve.wasm")
	}
	d := decoder{rest: sections}
	for len(d.rest) > 0 {
		if id, body := d.byte(), d.sized(); id == coreModuleSection && len(body) > len(largest) {
			largest = body
		}
	}
	if d.err == nil && largest == nil {
		return nil, errors.New("the component holds no code")
	}
	return largest, d.err
}

// Types.
const (
	typeI32  = 0x7f
	typeI64  = 0x7e
	typeF32  = 0x7d
	typeF64  = 0x7c
	typeV128 = 0x7b
	noResult = 0x40
)

// Opcodes.
const (
	opUnreachable  = 0x00
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opEnd          = 0x0b
	opBrTable      = 0x0e
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opTypedSelect  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opFirstLoad    = 0x28
	opI32Load8     = 0x2d
	opFirstStore   = 0x36
	opLastStore    = 0x3e
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opF32Const     = 0x43
	opF64Const     = 0x44
	opI32Eqz       = 0x45
	opI32Sub       = 0x6b
	opBulkPrefix   = 0xfc
	opVectorPrefix = 0xfd
	opVectorStore  = 11 // After the prefix. The lower ones are loads.
)

// instruction passes over one instruction of WebAssembly 2.0, and returns its opcode.
func (d *decoder) instruction() byte {
	op := d.byte()
	switch {
	case op == opBrTable:
		d.skipNumbers(d.number() + 1)
	case op == opTypedSelect:
		d.sized()
	case op == opF32Const:
		d.take(4)
	case op == opF64Const:
		d.take(8)
	case op == opBulkPrefix:
		d.skipBulkOperands(d.number())
	case op == opVectorPrefix:
		d.skipVectorOperands(d.number())
	case op == opCallIndirect, opFirstLoad <= op && op <= opLastStore:
		d.skipNumbers(2)
	case opBlock <= op && op <= opIf, op == 0x0c, op == 0x0d, op == opCall, // br and br_if among them.
		0x20 <= op && op <= 0x26, // Variables and tables.
		0x3f <= op && op <= 0x42, // The memory's size, and integer constants.
		op == 0xd0, op == 0xd2:   // ref.null and ref.func.
		d.number()
	case op <= 0x01, op == 0x05, op == opEnd, op == 0x0f, op == opDrop, op == 0x1b, op == 0xd1,
		opI32Eqz <= op && op <= 0xc4: // These have no operands.
	default:
		d.fail(fmt.Errorf("the module has an instruction, %#x, that this Collector does not know", op))
	}
	return op
}

func (d *decoder) skipNumbers(count uint64) {
	for ; count > 0 && d.err == nil; count-- {
		d.number()
	}
}

func (d *decoder) skipBulkOperands(op uint64) {
	switch op {
	case 8, 10, 12, 14: // init and copy, of memories and tables.
		d.skipNumbers(2)
	case 9, 11, 13, 15, 16, 17:
		d.number()
	}
}

func (d *decoder) skipVectorOperands(op uint64) {
	switch {
	case op <= opVectorStore, op == 92, op == 93: // Loads and stores.
		d.skipNumbers(2)
	case op == 12, op == 13: // A constant and a shuffle.
		d.take(16)
	case 21 <= op && op <= 34: // A lane.
		d.byte()
	case 84 <= op && op <= 91: // Loads and stores of a lane.
		d.skipNumbers(2)
		d.byte()
	}
}

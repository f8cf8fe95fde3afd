package guest

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/tetratelabs/wazero/api"
)

var errOutOfBounds = errors.New("the module returned a pointer outside its memory")

// cursor reads values from the guest's memory as the canonical ABI lays them out: one after the
// other, each aligned to its own size. After an error it reads zeros, so callers check once, at the end.
type cursor struct {
	memory api.Memory
	offset uint32
	err    error
}

func (c *cursor) view(offset, length uint32) []byte {
	view, ok := c.memory.Read(offset, length)
	if !ok {
		c.err = errOutOfBounds
	}
	return view
}

func (c *cursor) align(size uint32) { c.offset = (c.offset + size - 1) &^ (size - 1) }

func (c *cursor) scalar(size uint32) uint64 {
	var little [8]byte
	c.align(size)
	copy(little[:], c.view(c.offset, size))
	c.offset += size
	return binary.LittleEndian.Uint64(little[:])
}

func (c *cursor) u8() uint8    { return uint8(c.scalar(1)) }
func (c *cursor) u32() uint32  { return uint32(c.scalar(4)) }
func (c *cursor) u64() uint64  { return c.scalar(8) }
func (c *cursor) f64() float64 { return math.Float64frombits(c.scalar(8)) }

// bytes returns a view, which is good until the next call into the guest.
func (c *cursor) bytes() []byte  { return c.view(c.u32(), c.u32()) }
func (c *cursor) string() string { return string(c.bytes()) }

// liftList relies on each of our list elements ending on a multiple of its own alignment.
func liftList[T any](c *cursor, liftElement func(*cursor) T) []T {
	elements := cursor{memory: c.memory, offset: c.u32()}
	var list []T
	for left := c.u32(); left > 0 && elements.err == nil; left-- {
		list = append(list, liftElement(&elements))
	}
	c.err = errors.Join(c.err, elements.err)
	return list
}

// liftResult reads a `result`. Both cases start at the alignment of the wider one.
func liftResult[T any](c *cursor, alignment uint32, liftOK func(*cursor) T, liftError func(*cursor) error) (ok T, err error) {
	failed := c.u8() != 0
	c.align(alignment)
	if failed {
		return ok, liftError(c)
	}
	return liftOK(c), nil
}

package guest

import "github.com/tetratelabs/wazero/experimental"

// Up to this size a memory doubles when it is full. Beyond it, spare room costs more than copying.
const doublingBytes = 128 << 20

// heapMemory is an instance's memory. wazero's own grows by a quarter at a time from the start, and
// does not tell how much it has reserved. It stays on Go's heap, where memory_limiter can see it.
type heapMemory struct{ bytes []byte }

func (m *heapMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

func (m *heapMemory) Reallocate(size uint64) []byte {
	if reserved := uint64(cap(m.bytes)); size > reserved {
		spare := max(min(reserved, doublingBytes), reserved/4)
		grown := make([]byte, max(size, reserved+spare))
		preferHugePages(grown)
		copy(grown, m.bytes)
		m.bytes = grown
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

func (m *heapMemory) Free() { m.bytes = nil }

package guest

import "github.com/tetratelabs/wazero/experimental"

// doublingMemory is an instance's memory. wazero's own grows by a quarter at a time, and so copies
// the waiting traces about five times over while they pile up. It stays on Go's heap, where
// memory_limiter can see it.
type doublingMemory struct{ bytes []byte }

var doublingAllocator = experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory {
	return &doublingMemory{}
})

func (m *doublingMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.bytes)) {
		m.bytes = append(make([]byte, 0, max(size, 2*uint64(cap(m.bytes)))), m.bytes...)
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

func (m *doublingMemory) Free() { m.bytes = nil }

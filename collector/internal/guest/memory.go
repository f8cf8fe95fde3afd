package guest

import "github.com/tetratelabs/wazero/experimental"

// linearMemory is an instance's memory. wazero's own has no slack, and does not tell how much it has reserved.
type linearMemory struct{ region }

func (m *linearMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate returns nil if there is no room, which makes the module trap.
func (m *linearMemory) Reallocate(size uint64) []byte {
	length := int(size + slackBytes)
	if length > len(m.bytes) && m.grow(length) != nil {
		return nil
	}
	return m.bytes[:length]
}

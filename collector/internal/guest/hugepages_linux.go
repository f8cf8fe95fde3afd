package guest

import "syscall"

// preferHugePages spares a large memory most of its page faults, and its hash tables most TLB misses.
func preferHugePages(memory []byte) {
	const worthwhileBytes = 8 << 20
	if len(memory) >= worthwhileBytes {
		_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // It is only advice.
	}
}

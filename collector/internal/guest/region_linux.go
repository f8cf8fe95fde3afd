package guest

import "golang.org/x/sys/unix"

// stepBytes is a few huge pages.
const stepBytes = 8 << 20

// region is memory that grows without being copied, so it never exists twice.
type region struct {
	bytes []byte
	// ballast is as large, and has no pages. It is there for memory_limiter, which sees only Go's heap.
	ballast [][]byte
}

func (r *region) grow(length int) (err error) {
	length = (length + stepBytes - 1) / stepBytes * stepBytes
	var grown []byte
	if r.bytes == nil {
		grown, err = unix.Mmap(-1, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	} else {
		grown, err = unix.Mremap(r.bytes, length, unix.MREMAP_MAYMOVE)
	}
	if err != nil {
		return err
	}
	ballast := make([]byte, length-len(r.bytes))
	// Both are only advice. Huge pages spare it most page faults, and its hash tables most TLB misses.
	_ = unix.Madvise(ballast, unix.MADV_DONTNEED)
	_ = unix.Madvise(grown, unix.MADV_HUGEPAGE)
	r.bytes, r.ballast = grown, append(r.ballast, ballast)
	return nil
}

func (r *region) Free() {
	_ = unix.Munmap(r.bytes) // It fails only if nothing is mapped.
	*r = region{}
}

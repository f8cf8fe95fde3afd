//go:build !linux

package guest

// region is memory on Go's heap, where memory_limiter can see it.
type region struct{ bytes []byte }

func (r *region) grow(length int) error {
	grown := make([]byte, max(length, len(r.bytes)+len(r.bytes)/2))
	copy(grown, r.bytes)
	r.bytes = grown
	return nil
}

func (r *region) Free() { r.bytes = nil }

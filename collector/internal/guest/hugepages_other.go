//go:build !linux

package guest

func preferHugePages([]byte) {}

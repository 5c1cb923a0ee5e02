//go:build !linux

package cpu

func wantHugePages[T float]([]T) {}

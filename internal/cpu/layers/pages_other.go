//go:build !linux

package layers

func wantHugePages[T float]([]T) {}

//go:build !linux && !darwin

package guard

// fenced returns plain memory, since package syscall protects no pages here.
func fenced(_ Test, size int) []byte { return make([]byte, (size+7)&^7) }

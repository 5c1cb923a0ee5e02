//go:build !(darwin || dragonfly || freebsd || linux || netbsd || openbsd)

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"
)

// lock has nothing to do on Windows, which refuses to remove an open file.
func (partial) lock() {}

// commit closes the file first, since Windows does not rename an open one either.
func (p partial) commit(path string) error {
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return cause(err)
	}
	return os.Rename(p.file.Name(), path)
}

// removeIfAbandoned goes by age. On Windows that need only cover the moment
// between closing and renaming.
func removeIfAbandoned(path string) {
	patience := 24 * time.Hour
	if runtime.GOOS == "windows" {
		patience = 10 * time.Second
	}
	if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > patience {
		_ = os.Remove(path)
	}
}

func (partial) takeOwner(fs.FileInfo) {}

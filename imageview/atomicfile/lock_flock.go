//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// lock may fail, on a file system without locks. Then so does a sweep's, which leaves the file.
func (p partial) lock() { _ = flock(p.file, syscall.LOCK_EX) }

// commit renames the file while it is still locked.
func (p partial) commit(path string) error {
	if err := p.file.Sync(); err != nil {
		return cause(err)
	}
	return os.Rename(p.file.Name(), path)
}

func removeIfAbandoned(path string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if flock(file, syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = os.Remove(path)
	}
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// takeOwner does what it may: only root gives a file away, but a member can set its group.
func (p partial) takeOwner(old fs.FileInfo) {
	if s, ok := old.Sys().(*syscall.Stat_t); ok && p.file.Chown(int(s.Uid), int(s.Gid)) != nil {
		_ = p.file.Chown(-1, int(s.Gid))
	}
}

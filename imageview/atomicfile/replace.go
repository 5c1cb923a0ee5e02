//go:build !windows

package atomicfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

func replace(dir, name string, fill func(io.Writer) error) error {
	path := filepath.Join(dir, name)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("creating a file in %s: %w", dir, cause(err))
	}
	defer func() { _ = file.Cleanup() }()
	if old, err := os.Stat(path); err == nil {
		// Only root gives a file away, but a member can set its group.
		if s, ok := old.Sys().(*syscall.Stat_t); ok && file.Chown(int(s.Uid), int(s.Gid)) != nil {
			_ = file.Chown(-1, int(s.Gid))
		}
	}
	if err := fill(file); err != nil {
		return err
	}
	return cause(file.CloseAtomicallyReplace())
}

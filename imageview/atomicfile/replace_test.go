//go:build darwin || dragonfly || freebsd || linux || netbsd || openbsd

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteKeepsTheMode(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	require.NoError(t, writeLine(path, 1))
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o750} {
		require.NoError(t, os.Chmod(path, mode))
		hasMode := func() {
			for _, name := range names(t, dir) {
				info, err := os.Stat(filepath.Join(dir, name))
				require.NoError(t, err)
				assert.Equal(t, mode, info.Mode(), name)
			}
		}
		require.NoError(t, Write(path, func(io.Writer) error { hasMode(); return nil }))
		hasMode()
	}
}

func TestWriteFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(
		os.MkdirAll("store/runs", 0o777), os.Symlink("store/runs", "runs"),
		os.Symlink("../weights", "runs/last"), os.Symlink("runs/last", "best"), os.Symlink("loop", "loop"),
	))
	for i := range 2 { // the first time, the links lead to no file
		require.NoError(t, errors.Join(Check("best"), writeLine("best", i)))
		assert.Equal(t, fmt.Sprintln(i), text(t, "store/weights"))
		assert.Equal(t, []string{"best", "loop", "runs", "store"}, names(t, "."))
	}
	assert.ErrorIs(t, writeLine("loop", 1), syscall.ELOOP)
}

func TestWriteFeedsAPipe(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	require.NoError(t, Check(pipe))
	done := make(chan error)
	go func() { done <- writeLine(pipe, 7) }()
	assert.Equal(t, "7\n", text(t, pipe))
	assert.NoError(t, <-done)
}

// Root may write anywhere, so the system's own verdict is the reference.
func TestCheckAgreesWithTheSystemOnPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(os.Mkdir("locked", 0o555), os.WriteFile("protected", nil, 0o444)))
	for _, path := range []string{"locked/a", "protected"} {
		checked, written := Check(path), writeLine(path, 1)
		denied := errors.Is(os.WriteFile(path, nil, 0o666), fs.ErrPermission)
		assert.Equal(t, denied, errors.Is(checked, fs.ErrPermission), path)
		assert.Equal(t, denied, errors.Is(written, fs.ErrPermission), path)
	}
}

func TestWriteGivesANewFileTheUsualMode(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "a")
	require.NoError(t, writeLine(path, 1))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
}

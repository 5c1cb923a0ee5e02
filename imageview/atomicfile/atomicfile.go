// Package atomicfile writes files whole or not at all, so that a full disk or a killed
// program never leaves half a result in place of the old one.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path what fill writes, creating its folder if need be. The bytes
// go to a hidden partial file that takes path's place once it is complete, so
// after a failure path is as it was. Partial files that killed programs left in
// that folder are removed.
//
// A file that is replaced keeps its permissions and, where the system allows, its
// owner. A symbolic link is followed and stays. A device or a pipe is written to.
func Write(path string, fill func(io.Writer) error) error {
	t, err := targetOf(path)
	switch {
	case err != nil:
	case t.isStream():
		err = t.stream(fill)
	default:
		err = t.replace(fill)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// Check returns an error if [Write] would fail on one of the paths, by writing
// a trial file beside it. It leaves neither that nor a new folder behind. Call
// it before the work whose results are to go there.
func Check(paths ...string) error {
	tried := map[string]bool{}
	for _, path := range paths {
		t, err := targetOf(path)
		if err == nil && !t.isStream() && !tried[t.folder()] {
			tried[t.folder()] = true
			err = t.try()
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	return nil
}

// A target is the file that a path leads to.
type target struct {
	path string      // of a regular file, no link
	old  fs.FileInfo // nil if there is no file yet
}

func targetOf(path string) (target, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return target{}, cause(err)
	case old.IsDir():
		return target{}, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		return target{path, old}, nil
	default:
		// A rename would replace a write-protected file without a word.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err == nil {
			_ = file.Close()
		} else if errors.Is(err, fs.ErrPermission) {
			return target{}, cause(err)
		}
	}
	return target{followLinks(path), old}, nil
}

// followLinks returns where path leads, whether or not a file is there. It cleans
// no path, since ".." after a linked folder is not that folder's removal.
func followLinks(path string) string {
	const mostLinks = 255 // os.Stat has refused a loop, but one could be made since
	for range mostLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = target{path: path}.folder() + next
		}
		path = next
	}
	return path
}

// folder ends in a separator.
func (t target) folder() string {
	if dir, _ := filepath.Split(t.path); dir != "" {
		return dir
	}
	return "." + string(filepath.Separator)
}

func (t target) isStream() bool { return t.old != nil && !t.old.Mode().IsRegular() }

func (t target) stream(fill func(io.Writer) error) error {
	file, err := os.OpenFile(t.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(pour(file, fill), file.Close())
}

func (t target) replace(fill func(io.Writer) error) error {
	p, err := newPartial(t)
	if err != nil {
		return err
	}
	defer p.discard()
	if err := pour(p.file, fill); err != nil {
		return err
	}
	return p.commit(t.path)
}

func (t target) try() error {
	var missing []string // the deepest first
	for dir := filepath.Clean(t.folder()); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		missing = append(missing, dir)
	}
	defer func() {
		for _, dir := range missing {
			_ = os.Remove(dir) // fails if another program has begun to use it
		}
	}()
	p, err := newPartial(t)
	if err != nil {
		return err
	}
	defer p.discard()
	_, err = p.file.Write(make([]byte, 4096)) // an empty file fits on a full disk
	return cause(err)
}

func pour(file *os.File, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := fill(buffered); err != nil {
		return err
	}
	return cause(buffered.Flush())
}

// cause drops the name from a file's error: the caller gives one that the user knows.
func cause(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	return err
}

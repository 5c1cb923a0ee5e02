// Package atomicfile writes files whole or not at all, so that a full disk or a killed
// program never leaves half a result in place of the old one.
package atomicfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path what fill writes, creating its folder if need be. The bytes go to a file
// beside it that takes its place once it is complete, so after a failure path is as it was.
//
// A file that is replaced keeps its permissions and, where the system allows, its
// owner. A symbolic link is followed and stays. A device or a pipe is written to.
func Write(path string, fill func(io.Writer) error) error {
	err := write(path, func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 1<<16)
		if err := fill(buffered); err != nil {
			return err
		}
		return cause(buffered.Flush())
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func write(path string, fill func(io.Writer) error) error {
	isStream, err := inspect(path)
	if err != nil {
		return err
	}
	if isStream {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cause(err)
		}
		return errors.Join(fill(file), file.Close())
	}
	dir, name := filepath.Split(followLinks(path))
	if err := os.MkdirAll(dir+".", 0o777); err != nil {
		return err
	}
	return replace(resolve(dir), name, fill)
}

// Check returns an error if [Write] would fail on one of the paths, by writing
// a trial file beside it. It leaves neither that nor a new folder behind. Call
// it before the work whose results are to go there.
func Check(paths ...string) error {
	tried := map[string]bool{}
	for _, path := range paths {
		isStream, err := inspect(path)
		if dir, name := filepath.Split(followLinks(path)); err == nil && !isStream && !tried[dir] {
			tried[dir], err = true, try(resolve(dir), name)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	return nil
}

// try begins to write a file in dir, or in the nearest folder above it that exists.
func try(dir, name string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return try(filepath.Dir(dir), name)
	}
	abandon := errors.New("only a trial")
	err := replace(dir, name, func(file io.Writer) error {
		_, err := file.Write(make([]byte, 4096)) // an empty file fits on a full disk
		return cmp.Or(cause(err), abandon)
	})
	if errors.Is(err, abandon) {
		return nil
	}
	return err
}

// inspect refuses what a rename must not replace, and tells a device or a pipe from a file.
func inspect(path string) (isStream bool, err error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, cause(err)
	case old.IsDir():
		return false, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		return true, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) {
		return false, cause(err)
	}
	_ = file.Close()
	return false, nil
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
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return path
}

// resolve cleans what [filepath.Split] gave for a folder, by way of its links if it exists.
func resolve(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir + "."); err == nil {
		return resolved
	}
	return filepath.Clean(dir)
}

// cause drops the name from a file's error: the caller gives one that the user knows.
func cause(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	return err
}

// Package atomicfile writes files whole or not at all, and keeps outputs off inputs.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write gives path what fill writes, creating its folder if need be. The bytes
// go to a temporary file that takes path's place once it is complete, so after
// a failure path is as it was.
func Write(path string, fill func(io.Writer) error) error {
	if err := replace(path, fill); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func replace(path string, fill func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Unlike os.CreateTemp, this leaves the permissions to the user's umask.
	temp := filepath.Join(dir, ".partial-"+rand.Text())
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err = fill(buffered); err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

// WriteJSON is Write for the indented JSON form of value.
func WriteJSON(path string, value any) error {
	return Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// Spare returns an error if one of the outputs is one of the inputs, by
// whatever spelling or link. Call it before writing anything.
func Spare(inputs []string, outputs ...string) error {
	var existing []os.FileInfo
	var names []string
	for _, output := range outputs {
		if info, err := os.Stat(output); err == nil {
			existing, names = append(existing, info), append(names, output)
		}
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if err != nil {
			continue // reported by whoever reads it
		}
		for i, output := range existing {
			if os.SameFile(info, output) {
				return fmt.Errorf("writing %s would overwrite the input %s: choose another output folder", names[i], input)
			}
		}
	}
	return nil
}

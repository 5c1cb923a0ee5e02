package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/internal/atomicfile"
)

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

// LoadArchive reads the .npz file at path, compressed or not. The arrays' names
// are NumPy's, without ".npy". Its errors name the file.
func LoadArchive(path string) (map[string]Array, error) {
	return load(path, func(file *os.File, size int64) (map[string]Array, error) { return ReadArchive(file, size) })
}

// ReadArchive reads an .npz archive of size bytes from r.
func ReadArchive(r io.ReaderAt, size int64) (map[string]Array, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("not an .npz archive, or a truncated one: %w", err)
	}
	room := uint64(min(MaxBytes, size*maxInflation))
	for _, member := range archive.File {
		if member.UncompressedSize64 > room {
			return nil, fmt.Errorf("%q claims %d bytes: more than the file can hold, or over the limit of %d MiB",
				member.Name, member.UncompressedSize64, MaxBytes>>20)
		}
		room -= member.UncompressedSize64
	}
	arrays := make(map[string]Array)
	for _, member := range archive.File {
		name := strings.TrimSuffix(member.Name, ".npy")
		if _, twice := arrays[name]; twice {
			return nil, fmt.Errorf("array %q appears twice", name)
		}
		if arrays[name], err = readMember(member); err != nil {
			return nil, fmt.Errorf("array %q: %w", name, err)
		}
	}
	return arrays, nil
}

func readMember(member *zip.File) (Array, error) {
	r, err := member.Open()
	if err != nil {
		return Array{}, err
	}
	defer func() { _ = r.Close() }()
	a, err := Read(r, int64(member.UncompressedSize64))
	if err == nil {
		_, err = io.Copy(io.Discard, r) // the checksum is compared at the end
	}
	return a, err
}

// SaveArchive writes arrays to path as a compressed .npz file, whole or not at
// all. The same arrays give the same bytes.
func SaveArchive(path string, arrays map[string]Array) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteArchive(w, arrays) })
}

// WriteArchive writes arrays in the .npz format.
func WriteArchive(w io.Writer, arrays map[string]Array) error {
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		member, err := archive.Create(name + ".npy")
		if err == nil {
			err = Write(member, arrays[name])
		}
		if err != nil {
			return fmt.Errorf("array %q: %w", name, err)
		}
	}
	return archive.Close()
}

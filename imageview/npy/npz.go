package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

// An Archive is an open .npz file, compressed or not, of which only the headers
// have been read. A caller can thus refuse it before any data is inflated.
type Archive struct {
	// Shapes holds each array's shape, under NumPy's name for it: without ".npy".
	Shapes  map[string][]int
	members map[string]*zip.File
}

// WithArchive opens the .npz file at path for the time of use. Its errors name the file.
func WithArchive(path string, use func(Archive) error) error {
	_, err := load(path, func(file *os.File, size int64) (Archive, error) {
		a, err := openArchive(file, size)
		if err != nil {
			return a, err
		}
		return a, use(a)
	})
	return err
}

// LoadArchive reads every array of the .npz file at path. Its errors name the file.
func LoadArchive(path string) (map[string]Array, error) {
	return load(path, func(file *os.File, size int64) (map[string]Array, error) { return readArchive(file, size) })
}

func readArchive(r io.ReaderAt, size int64) (map[string]Array, error) {
	archive, err := openArchive(r, size)
	if err != nil {
		return nil, err
	}
	arrays := make(map[string]Array)
	for _, name := range archive.Names() {
		if arrays[name], err = archive.Read(name); err != nil {
			return nil, err
		}
	}
	return arrays, nil
}

func openArchive(r io.ReaderAt, size int64) (Archive, error) {
	directory, err := zip.NewReader(r, size)
	if err != nil {
		return Archive{}, fmt.Errorf("not an .npz archive, or a truncated one: %w", err)
	}
	room := uint64(min(MaxBytes, size*maxInflation))
	for _, member := range directory.File {
		if member.UncompressedSize64 > room {
			return Archive{}, fmt.Errorf("%q claims %d bytes: more than the file can hold, or over the limit of %d MiB",
				member.Name, member.UncompressedSize64, MaxBytes>>20)
		}
		room -= member.UncompressedSize64
	}
	a := Archive{Shapes: map[string][]int{}, members: map[string]*zip.File{}}
	for _, member := range directory.File {
		name := strings.TrimSuffix(member.Name, ".npy")
		if a.members[name] != nil {
			return Archive{}, fmt.Errorf("array %q appears twice", name)
		}
		a.members[name] = member
		if a.Shapes[name], err = memberShape(member); err != nil {
			return Archive{}, fmt.Errorf("array %q: %w", name, err)
		}
	}
	return a, nil
}

func memberShape(member *zip.File) ([]int, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	b, err := openBody(r, int64(member.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	// The checksum covers what follows the data, so that would have to be inflated too.
	if extra := b.r.N - b.bytes(); extra > maxHeader {
		return nil, fmt.Errorf("%d bytes follow the data of shape %v", extra, b.shape)
	}
	return b.shape, nil
}

// Names returns the arrays' names, sorted.
func (a Archive) Names() []string { return slices.Sorted(maps.Keys(a.members)) }

// Read inflates one array.
func (a Archive) Read(name string) (Array, error) {
	member := a.members[name]
	if member == nil {
		return Array{}, fmt.Errorf("no array %q", name)
	}
	array, err := readMember(member)
	if err != nil {
		return Array{}, fmt.Errorf("array %q: %w", name, err)
	}
	return array, nil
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
	return atomicfile.Write(path, func(w io.Writer) error { return writeArchive(w, arrays) })
}

func writeArchive(w io.Writer, arrays map[string]Array) error {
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

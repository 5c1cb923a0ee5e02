package file

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// external reads a tensor's elements from another file.
func (r *reader) external(name string, place map[string]string, bytes int) []byte {
	offset, errOffset := strconv.ParseInt(cmp.Or(place["offset"], "0"), 10, 64)
	length, errLength := strconv.Atoi(cmp.Or(place["length"], strconv.Itoa(bytes)))
	if errOffset != nil || errLength != nil || offset < 0 || length != bytes {
		fail(ErrFormat, "the tensor %q has the offset %q and the length %q, want numbers and a length of %d", name, place["offset"], place["length"], bytes)
	}
	data, err := r.readWithin(filepath.Clean(place["location"]), offset, bytes)
	if err != nil {
		panic(failure{fmt.Errorf("the external data of %q, which must be in the model's folder: %w", name, err)})
	}
	return data
}

// readWithin reads part of a file. Neither its path nor a symbolic link may lead out of the folder.
func (r *reader) readWithin(path string, offset int64, bytes int) ([]byte, error) {
	root, err := os.OpenRoot(r.folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(path) // first, since opening a pipe would block
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size()-offset < int64(bytes) {
		return nil, fmt.Errorf("%w: %s is no regular file, or lacks %d bytes at %d", ErrFormat, path, bytes, offset)
	}
	if r.taken[path] += int64(bytes); r.taken[path] > MaxReuse*info.Size() {
		return nil, fmt.Errorf("%w: the tensors read %s more than %d times over", kernels.ErrSize, path, MaxReuse)
	}
	f, err := root.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := op.Allocate(bytes)
	_, err = f.ReadAt(data, offset)
	return data, err
}

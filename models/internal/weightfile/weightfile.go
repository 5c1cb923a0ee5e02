// Package weightfile reads and writes named arrays as .npz or .safetensors files.
package weightfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// A File is open, and only its headers have been read.
type File struct {
	PyTorch bool // its format is one that PyTorch's layouts are kept in
	Shapes  map[string][]int
	Read    func(name string) (npy.Array, error)
	Ours    func(name string) bool // a matrix is written as [Save] writes it, in any release
}

// With opens the file at name for the time of use, and tells its format from its first
// bytes. Its errors name the file.
func With(name string, use func(File) error) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()

	var start [64]byte
	switch n, readErr := file.ReadAt(start[:], 0); {
	case readErr != nil && !errors.Is(readErr, io.EOF):
		return readErr
	case isSafetensors(start[:n]): // first, since a header's length can spell any other signature
		var f File
		if f, err = openSafetensors(file, info.Size()); err == nil {
			err = use(f)
		}
	case isPickle(start[:n], file, info.Size()):
		err = pickleError(name)
	case bytes.HasPrefix(start[:n], []byte("PK")):
		return npy.WithArchive(name, func(a npy.Archive) error {
			return use(File{Shapes: a.Shapes, Read: a.Read, Ours: ourHeaders(file, info.Size())})
		})
	case bytes.HasPrefix(start[:n], []byte("version https://git-lfs")):
		err = errors.New("it is Git LFS's pointer to the weights; git lfs pull fetches them")
	default:
		err = errors.New("not an .npz or .safetensors file, or a truncated one")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ourHeaders tells the arrays of an .npz file by their headers, the only mark that the first
// releases left: package npy spells a shape (2, 2, ), and NumPy spells it (2, 2).
func ourHeaders(file io.ReaderAt, size int64) func(name string) bool {
	open := sync.OnceValues(func() (*zip.Reader, error) { return zip.NewReader(file, size) })
	return func(name string) bool {
		archive, err := open()
		if err != nil {
			return false
		}
		i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name+".npy" })
		if i < 0 {
			return false
		}
		member, err := archive.File[i].Open()
		if err != nil {
			return false
		}
		defer func() { _ = member.Close() }()
		const matrixHeader = 128
		header, err := io.ReadAll(io.LimitReader(member, matrixHeader))
		return err == nil && bytes.Contains(header, []byte(", ), }"))
	}
}

// isPickle recognises what torch.save writes: a zip archive that holds a pickle or, before
// PyTorch 1.6, the pickle of a long integer.
func isPickle(start []byte, file io.ReaderAt, size int64) bool {
	if !bytes.HasPrefix(start, []byte("PK")) {
		const protocol = 0x80
		return len(start) > 2 && start[0] == protocol && start[1] >= 2 && start[1] <= 5
	}
	archive, err := zip.NewReader(file, size)
	return err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool { return path.Base(f.Name) == "data.pkl" })
}

// pickleError leaves the conversion to Python, since a pickle is a program.
func pickleError(name string) error {
	converted := strings.TrimSuffix(name, filepath.Ext(name)) + ".safetensors"
	if converted == name {
		converted += ".safetensors"
	}
	return fmt.Errorf("it is a pickle from torch.save, which only Python reads. If it holds a state_dict, this line converts it:\n"+
		`import torch, safetensors.torch as s; s.save_file({k: v.contiguous().clone() for k, v in torch.load(%q, map_location="cpu").items()}, %q)`,
		name, converted)
}

// NamesSafetensors reports whether [Save] writes that format to a file of this name.
func NamesSafetensors(name string) bool { return strings.EqualFold(filepath.Ext(name), ".safetensors") }

// Save writes arrays of float32 or float64, whole or not at all.
func Save(name string, arrays map[string]npy.Array) error {
	if !NamesSafetensors(name) {
		return npy.SaveArchive(name, arrays)
	}
	return atomicfile.Write(name, func(w io.Writer) error { return writeSafetensors(w, arrays) })
}

// Kitdata writes the data that the GPU kit carries into the folder that it is given.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
)

// The first so many digits of MNIST's training and test sets. All of it would not fit in
// the kit, and the short run has to test on the emulator.
var subsets = map[string]map[string]int{
	"mnist":       {"train": 6000, "t10k": 1000},
	"mnist-short": {"train": 64, "t10k": 16},
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: kitdata FOLDER")
		os.Exit(2)
	}
	if err := writeDigits(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "kitdata:", err)
		os.Exit(1)
	}
}

func writeDigits(out string) error {
	dir, err := modfile.MNIST.Find("data")
	if err != nil {
		return err
	}
	for _, part := range []string{"train", "t10k"} {
		for _, name := range []string{part + "-images-idx3-ubyte", part + "-labels-idx1-ubyte"} {
			all, err := idx.Load(filepath.Join(dir, name+".gz"))
			if err != nil {
				return err
			}
			for folder, counts := range subsets {
				if err := write(filepath.Join(out, folder, name), firstOf(all, counts[part])); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// firstOf returns the IDX file of the first items of an array of bytes.
func firstOf(a *idx.Array, count int) []byte {
	const unsignedBytes = 8
	file := []byte{0, 0, unsignedBytes, byte(len(a.Shape))}
	for _, length := range append([]int{count}, a.Shape[1:]...) {
		file = binary.BigEndian.AppendUint32(file, uint32(length))
	}
	for i := range count * (a.Len() / a.Shape[0]) {
		file = append(file, byte(a.At(i)))
	}
	return file
}

func write(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

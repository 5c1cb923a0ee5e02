// Kitdata writes the data that the GPU kit carries into the folder that it is given.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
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
	if err := errors.Join(writeDigits(os.Args[1]), writeDetector(os.Args[1])); err != nil {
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

func writeDetector(out string) error {
	dir, err := modfile.Gorgonia.Find(yolo.DataFolder)
	if err != nil {
		return err
	}
	const weightsFile, pictureFile = "yolov3-tiny.weights", "dog_416x416.jpg"
	weights, weightsErr := os.ReadFile(filepath.Join(dir, weightsFile))
	picture, pictureErr := os.ReadFile(filepath.Join(dir, pictureFile))
	if err := errors.Join(weightsErr, pictureErr); err != nil {
		return err
	}
	// The last byte of each float is noise that would take a fifth of the kit. Rounding it
	// away moves a weight by at most 1 part in 65,536.
	const header = 20
	for float := range slices.Chunk(weights[header:], 4) {
		binary.LittleEndian.PutUint32(float, (binary.LittleEndian.Uint32(float)+0x80)&^0xff)
	}
	return errors.Join(write(filepath.Join(out, weightsFile), weights), write(filepath.Join(out, pictureFile), picture))
}

func write(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

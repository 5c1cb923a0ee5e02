package idx

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/idx/idxtest"
)

func encode(kind byte, data any, shape ...uint32) []byte {
	file, _ := binary.Append([]byte{0, 0, kind, byte(len(shape))}, binary.BigEndian, shape)
	file, _ = binary.Append(file, binary.BigEndian, data)
	return file
}

func zipped(file []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(file)
	_ = w.Close()
	return out.Bytes()
}

func TestReadTakesEveryTypeZippedOrNot(t *testing.T) {
	for want, file := range map[float64][]byte{
		200:    []byte("\x00\x00\x08\x02\x00\x00\x00\x01\x00\x00\x00\x02\x01\xc8"),
		-100:   encode(0x09, []int8{1, -100}, 1, 2),
		-300:   encode(0x0B, []int16{1, -300}, 1, 2),
		-70000: encode(0x0C, []int32{1, -70000}, 1, 2),
		0.5:    encode(0x0D, []float32{1, 0.5}, 1, 2),
		0.1:    encode(0x0E, []float64{1, 0.1}, 1, 2),
	} {
		for _, file := range [][]byte{file, zipped(file)} {
			a, err := Read(bytes.NewReader(file))
			require.NoError(t, err)
			assert.Equal(t, []int{1, 2}, a.Shape)
			assert.Equal(t, []float64{1, want}, []float64{a.At(0), a.At(1)})
		}
	}
}

func brokenFiles() map[string][]byte {
	good := encode(typeUint8, make([]byte, 6), 2, 3)
	damaged := zipped(good)
	damaged[len(damaged)-6]++
	return map[string][]byte{
		"no IDX header":                  nil,
		"not an IDX file":                []byte("<html>"),
		"begins 00 00 07":                encode(7, []byte{0}, 1),
		"truncated IDX header":           good[:9],
		"takes 6 bytes, and there are 5": good[:len(good)-1],
		"more data than the 6 bytes":     append(slices.Clone(good), 0),
		"too large":                      encode(typeUint8, []byte{0}, 1<<16, 1<<16, 1<<16, 1<<16),
		"takes 1073741824 bytes":         encode(typeUint8, []byte{0}, 1<<15, 1<<15),
		"broken gzip header":             zipped(good)[:5],
		"invalid checksum":               damaged,
		"unexpected EOF":                 damaged[:len(damaged)-8],
	}
}

func TestReadNamesTheFaultAndTakesLittleMemory(t *testing.T) {
	files := brokenFiles()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for want, file := range files {
		_, err := Read(bytes.NewReader(file))
		assert.ErrorContains(t, err, want)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func FuzzRead(f *testing.F) {
	for _, file := range brokenFiles() {
		f.Add(file)
	}
	f.Add(encode(typeInt16, []int16{1, 2, 3, 4}, 2, 1, 2))
	f.Add(encode(typeFloat64, []float64{1, 2}, 2, 1, 1))
	f.Add(zipped(encode(typeFloat32, []float32{1, 2}, 1, 1, 2)))
	f.Add(encode(typeUint8, []byte{}, 0, 1<<30, 1<<30))
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		count := 1
		for _, n := range a.Shape {
			count *= n
		}
		require.Equal(t, count, a.Len())

		var s Set
		if s.setImages(a) != nil {
			return
		}
		_ = s.setLabels(a)
		image := make([]float32, s.Height*s.Width)
		s.Image(image, a.Shape[0]-1)
		require.True(t, slices.Min(image) >= 0 && slices.Max(image) <= 1, "%v", image)
	})
}

// folder writes a small data set, with some files replaced, added or (if nil) left out.
func folder(t *testing.T, changes map[string][]byte) string {
	t.Helper()
	files := map[string][]byte{
		"train-images-idx3-ubyte.gz": zipped(encode(typeUint8, []byte{0, 255, 51, 102}, 2, 1, 2)),
		"train-labels-idx1-ubyte":    encode(typeUint8, []byte{0, 2}, 2),
		"t10k-images.idx3-ubyte":     encode(typeUint8, []byte{51, 102}, 1, 1, 2),
		"t10k-labels-idx1-ubyte.gz":  zipped(encode(typeUint8, []byte{4}, 1)),
	}
	for name, file := range changes {
		files[name] = file
	}
	dir := t.TempDir()
	for name, file := range files {
		if file != nil {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), file, 0o600))
		}
	}
	return dir
}

func TestLoadDirFindsFilesAsPeopleKeepThem(t *testing.T) {
	for _, changes := range []map[string][]byte{
		nil,
		{"t10k-images-idx3-ubyte.gz": zipped(encode(typeUint8, []byte{51, 102}, 1, 1, 2))},
		{"._train-labels-idx1-ubyte": {0}, "train-labels-idx1-ubyte.md5": {0}, "train-images.txt": {0}},
		{"t10k-labels-idx1-ubyte.gz": nil, "EMNIST-Test-Labels.idx": encode(typeInt32, []int32{4}, 1, 1)},
		{"t10k-images.idx3-ubyte": encode(typeFloat32, []float32{51, 102}, 1, 1, 2, 1)},
	} {
		data, err := LoadDir(folder(t, changes))
		require.NoError(t, err)
		assert.Equal(t, 5, data.Classes)
		assert.Equal(t, []int{0, 2}, data.Train.Labels)
		image := make([]float32, 4)
		data.Train.Image(image, 1)
		data.Test.Image(image[2:], 0)
		assert.Equal(t, []float32{0.2, 0.4, 0.2, 0.4}, image, "both sets are scaled by the training set")
	}
}

func TestLoadDirNamesWhatIsWrong(t *testing.T) {
	const images, labels = "t10k-images.idx3-ubyte", "train-labels-idx1-ubyte"
	for want, changes := range map[string]map[string][]byte{
		"no IDX file with train and labels": {labels: nil},
		"several sets of labels":            {"other-train-labels-idx1-ubyte": {0}},
		labels + ": not an IDX file":        {labels: []byte("0,2\n")},
		"one label for each of 2":           {labels: encode(typeUint8, []byte{0}, 1)},
		"label 1 is -1":                     {labels: encode(typeInt8, []int8{0, -1}, 2)},
		"label 1 is 0.5":                    {labels: encode(typeFloat32, []float32{0, 0.5}, 2)},
		images + ": the shape is [1 1 1 3]": {images: encode(typeUint8, []byte{1, 2, 3}, 1, 1, 1, 3)},
		"the shape is [0 1 2]":              {images: encode(typeUint8, []byte{}, 0, 1, 2)},
		"run from NaN":                      {images: encode(typeFloat64, []float64{1, math.NaN()}, 1, 1, 2)},
		"are 1×2, want 2×1":                 {images: encode(typeUint8, []byte{1, 2}, 1, 2, 1)},
	} {
		dir := folder(t, changes)
		_, err := LoadDir(dir)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, dir)
	}
}

func TestHoldOutSplitsTheTrainingSet(t *testing.T) {
	data, err := LoadDir(idxtest.Folder(t, 5, 5, 5, func(label, x, y int) bool { return x == label && y == 0 }))
	require.NoError(t, err)
	split, err := data.HoldOut(2)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2}, split.Train.Labels)
	assert.Equal(t, []int{3, 4}, split.Test.Labels)
	image := make([]float32, 25)
	split.Test.Image(image, 1)
	assert.Equal(t, []float32{0, 0, 0, 0, 1}, image[:5])
	assert.Len(t, data.Train.Labels, 5)
}

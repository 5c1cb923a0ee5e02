package npy

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// file returns a version 1 file with any header.
func file(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header))), header+data...)
}

func dictionary(descr, order, shape string) string {
	return fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, order, shape)
}

func read(data []byte) (Array, error) { return Read(bytes.NewReader(data), int64(len(data))) }

var sound = map[string]struct {
	file []byte
	want Array
}{
	"big-endian":    {file(dictionary("'>i2'", "False", "(2,)"), "\x01\x02\xff\xfe"), Of([]int16{258, -2}, 2)},
	"little-endian": {file(dictionary("'<u2'", "False", "(2,)"), "\x01\x02\xff\xfe"), Of([]uint16{513, 65279}, 2)},
	"column-major": {
		file(dictionary("'|u1'", "True", "(2, 3, 2)"), "\x00\x06\x02\x08\x04\x0a\x01\x07\x03\x09\x05\x0b"),
		Of([]uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 2, 3, 2),
	},
	"bool":   {file(dictionary("'|b1'", "False", "(2,)"), "\x01\x00"), Array{Shape: []int{2}, Data: []uint8{1, 0}, Bool: true}},
	"scalar": {file(dictionary("'>f4'", "False", "()"), "\x3f\xc0\x00\x00"), Of([]float32{1.5})},
	"empty":  {file(dictionary("'<f8'", "True", "(3, 0)"), ""), Of([]float64{}, 3, 0)},
	"float16": {
		file(dictionary("'>f2'", "False", "(4,)"), "\x3e\x00\xfb\xff\x00\x01\xfc\x00"),
		Of([]float32{1.5, -65504, 0x1p-24, float32(math.Inf(-1))}, 4),
	},
	"another writer": {file(`{"shape":(1L,2L),"fortran_order":False,"descr":"i1"}`, "\xff\x07"), Of([]int8{-1, 7}, 1, 2)},
	"version 3":      {[]byte(magic + "\x03\x00\x2f\x00\x00\x00{'descr':'u1','fortran_order':False,'shape':()}\x09"), Of([]uint8{9})},
}

var broken = map[string][]byte{
	"not a .npy":              []byte("x,y\n1,2\n3,4\n"),
	"version is 9":            []byte(magic + "\x09\x00"),
	"header is truncated":     []byte(magic + "\x01\x00\x40\x00{'descr'"),
	"header claims":           []byte(magic + "\x02\x00\xff\xff\xff\xff"),
	"want descr":              file("{}", ""),
	`type is "<c8"`:           file(dictionary("'<c8'", "False", "(1,)"), "12345678"),
	`type is "|O"`:            file(dictionary("'|O'", "False", "(1,)"), "12345678"),
	"records":                 file(dictionary("[('x', '<f4')]", "False", "(1,)"), "1234"),
	`shape is "-1,"`:          file(dictionary("'u1'", "False", "(-1,)"), ""),
	"needs 8 bytes, and 7":    file(dictionary("'<f4'", "False", "(2,)"), "1234567"),
	"needs 1000000000 bytes":  file(dictionary("'u1'", "False", "(1000, 1000, 1000)"), ""),
	"65536] is over the":      file(dictionary("'u1'", "False", "(65536, 65536, 65536, 65536)"), ""),
	"1000000000] is over the": file(dictionary("'u1'", "False", "(0, 1000000000, 1000000000)"), ""),
}

func TestReadTakesEveryLayout(t *testing.T) {
	for name, c := range sound {
		got, err := read(c.file)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
}

func TestReadRefusesBeforeTakingMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for message, data := range broken {
		_, err := read(data)
		assert.ErrorContains(t, err, message)
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}

func TestWriteSuitsAnotherReader(t *testing.T) {
	want := make([]float32, 3*chunk)
	for i := range want {
		want[i] = float32(i)
	}
	var buffer bytes.Buffer
	require.NoError(t, Write(&buffer, Of(want, 3, chunk)))
	assert.Zero(t, (buffer.Len()-4*len(want))%64, "the data is aligned")

	r, err := npyio.NewReader(&buffer)
	require.NoError(t, err)
	var got []float32
	require.NoError(t, r.Read(&got))
	assert.Equal(t, []int{3, chunk}, r.Header.Descr.Shape)
	assert.Equal(t, want, got)

	assert.ErrorContains(t, Write(&buffer, Of(want, 2)), "does not fit")
	assert.ErrorContains(t, Write(&buffer, Array{Data: []int{1}}), "[]int")
}

func TestValuesRoundAndSaturate(t *testing.T) {
	a := Of([]float64{-1e30, -1.5, 0.5, 2.6, 300, math.Inf(1), math.NaN()}, 7)
	assert.Equal(t, []uint8{0, 0, 0, 3, 255, 255, 0}, Values[uint8](a))
	assert.Equal(t, []int8{-128, -2, 0, 3, 127, 127, 0}, Values[int8](a))
	assert.Equal(t, []int64{math.MinInt64, -2, 0, 3, 300, math.MaxInt64, 0}, Values[int64](a))
	like, err := a.As(Of([]uint16{}))
	require.NoError(t, err)
	assert.Equal(t, Of([]uint16{0, 0, 0, 3, 300, 65535, 0}, 7), like)
}

func TestValuesKeepIntegersThatNoFloatHolds(t *testing.T) {
	assert.Equal(t, []int64{1<<53 + 1, math.MaxInt64 - 1, math.MaxInt64}, Values[int64](Of([]uint64{1<<53 + 1, math.MaxInt64 - 1, 1<<63 + 1})))
	assert.Equal(t, []uint64{0, 1<<62 + 1}, Values[uint64](Of([]int64{-1, 1<<62 + 1})))
}

func TestFloatsRefuseOverflow(t *testing.T) {
	got, err := Floats[float32](Of([]float64{math.MaxFloat32, 1e-300, math.Inf(-1)}))
	require.NoError(t, err)
	assert.Equal(t, []float32{math.MaxFloat32, 0, float32(math.Inf(-1))}, got)
	_, err = Floats[float32](Of([]float64{0, -3.5e38}))
	assert.EqualError(t, err, "element 1 is -3.5e+38, which overflows float32")
}

func TestArchiveRefusesLongPadding(t *testing.T) {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	w, err := archive.Create("a.npy")
	require.NoError(t, err)
	_, err = w.Write(append(bytes.Clone(sound["bool"].file), make([]byte, 1<<20)...))
	require.NoError(t, errors.Join(err, archive.Close()))
	_, err = readArchive(bytes.NewReader(buffer.Bytes()), int64(buffer.Len()))
	assert.ErrorContains(t, err, "1048576 bytes follow the data")
}

var weights = map[string]Array{"conv/w": Of([]float32{1, 2, 3, 4}, 2, 2), "steps": Of([]int64{7})}

func TestArchiveRoundTripAndTruncation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "weights.npz")
	require.NoError(t, SaveArchive(path, weights))
	got, err := LoadArchive(path)
	require.NoError(t, err)
	assert.Equal(t, weights, got)

	require.NoError(t, os.Truncate(path, 100))
	_, err = LoadArchive(path)
	assert.ErrorContains(t, err, path+": not an .npz archive, or a truncated one")
}

func TestArchiveDistrustsItsDirectory(t *testing.T) {
	member := sound["bool"].file
	size, sum := uint64(len(member)), crc32.ChecksumIEEE(member)
	for message, h := range map[string]zip.FileHeader{
		"checksum":       {UncompressedSize64: size, CRC32: sum + 1},
		"appears twice":  {UncompressedSize64: size, CRC32: sum},
		`"a.npy" claims`: {UncompressedSize64: 1 << 30},
		`"a" claims`:     {UncompressedSize64: 200_000}, // the file could hold one of these
	} {
		var buffer bytes.Buffer
		archive := zip.NewWriter(&buffer)
		names := []string{"a.npy", "a"}
		if message == "checksum" {
			names = names[:1]
		}
		for _, name := range names {
			h := h // the archive keeps it
			h.Name, h.CompressedSize64 = name, size
			w, err := archive.CreateRaw(&h)
			require.NoError(t, err)
			_, err = w.Write(member)
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		_, err := readArchive(bytes.NewReader(buffer.Bytes()), int64(buffer.Len()))
		assert.ErrorContains(t, err, message)
	}
}

// FuzzRead holds that whatever is read, as an array or an archive, can be written and read again.
func FuzzRead(f *testing.F) {
	for _, c := range sound {
		f.Add(c.file)
	}
	for _, data := range broken {
		f.Add(data)
	}
	var archive bytes.Buffer
	require.NoError(f, writeArchive(&archive, weights))
	f.Add(archive.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		arrays, _ := readArchive(bytes.NewReader(data), int64(len(data)))
		if a, err := read(data); err == nil {
			arrays = map[string]Array{"": a}
		}
		for _, a := range arrays {
			var first, second bytes.Buffer
			require.NoError(t, Write(&first, a))
			again, err := read(first.Bytes())
			require.NoError(t, err)
			require.NoError(t, Write(&second, again))
			require.Equal(t, first.Bytes(), second.Bytes())
		}
	})
}

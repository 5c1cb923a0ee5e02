package weightfile

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

func safetensorsFile(header string, data ...byte) []byte {
	return append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), data...)
}

func readAll(t *testing.T, data []byte) (map[string]npy.Array, error) {
	path, arrays := filepath.Join(t.TempDir(), "weights"), map[string]npy.Array{}
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return arrays, With(path, func(f File) (err error) {
		for name := range f.Shapes {
			if arrays[name], err = f.Read(name); err != nil {
				return err
			}
		}
		return nil
	})
}

const one = `"w":{"dtype":"F16","shape":[1],"data_offsets":[0,2]}`

func TestSafetensorsWhoseLengthSpellsAnotherFormat(t *testing.T) {
	for _, length := range []int{'P' | 'K'<<8, 0x0280} {
		header := `{"__metadata__":{"a":"b"},"empty":{"dtype":"F32","shape":[3,0],"data_offsets":[0,0]},` + one + "}"
		arrays, err := readAll(t, safetensorsFile(header+strings.Repeat(" ", length-len(header)), 0, 0xc1))
		require.NoError(t, err)
		assert.Equal(t, map[string]npy.Array{"w": npy.Of([]float32{-2.5}, 1), "empty": npy.Of([]float32{}, 3, 0)}, arrays)
	}
}

func TestWithNamesWhatIsWrong(t *testing.T) {
	changed := func(old, with string) []byte {
		return safetensorsFile("{"+strings.Replace(one, old, with, 1)+"}", 0, 0)
	}
	for want, data := range map[string][]byte{
		"not an .npz or .safetensors":        nil,
		"git lfs pull":                       []byte("version https://git-lfs"),
		"header claims":                      []byte("\xff\xff\xff\xff\xff\xff\xff\xff{"),
		"truncated in its header":            safetensorsFile("{" + one + "}")[:20],
		"need 2 bytes, and 1 follow":         safetensorsFile("{"+one+"}", 0),
		"1 bytes follow its last":            safetensorsFile("{"+one+"}", 0, 0, 0),
		`"w" has the offsets [0 2], want [2`: changed(`"w"`, `"v"`+one[3:]+`,"w"`),
		"want [0 4]":                         changed("[1]", "[2]"),
		"over the limit":                     changed("[1]", "[4294967296,4294967296]"),
		"header is broken":                   changed("[1]", "[-1]"),
		"F8_E4M3":                            changed("F16", "F8_E4M3"),
		"its type is I16":                    changed("F16", "I16"),
	} {
		_, err := readAll(t, data)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "weights: ")
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(safetensorsFile("{"+one+"}", 0, 0))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, _ := openSafetensors(bytes.NewReader(data), int64(len(data)))
		for name, shape := range file.Shapes {
			if a, err := file.Read(name); err == nil {
				count := 1
				for _, length := range shape {
					count *= length
				}
				assert.Len(t, a.Data, count)
			}
		}
	})
}

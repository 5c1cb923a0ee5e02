package device_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

func TestCopyTransposesBytes(t *testing.T) {
	b := newBench[float32](t)
	_, dst := b.array(2)
	_, src := b.array(2)
	require.NoError(t, b.Upload(src, []byte("abcdef")))
	program, err := b.Prepare(func(q device.Queue) error {
		to, from := []device.Axis{{Length: 2, Stride: 1}, {Length: 3, Stride: 2}}, []device.Axis{{Length: 2, Stride: 3}, {Length: 3, Stride: 1}}
		return q.Copy(device.Uint8, dst, to, src, from)
	}, []device.Span{{Ptr: dst, Bytes: 6}})
	require.NoError(t, err)
	got := make([]byte, 6)
	require.NoError(t, program.Run([][]byte{got}))
	assert.Equal(t, "adbecf", string(got))
}

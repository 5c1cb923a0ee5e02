package golden

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func TestNMSKeepsWhatItsPeersKeep(t *testing.T) {
	const classes, minScore, maxPerClass = 3, 0.25, 40 // as in record_nms.py
	arrays, err := npy.LoadArchive("testdata/nms.npz")
	require.NoError(t, err)
	floats := func(name string) []float32 { return npy.Values[float32](arrays[name]) }
	integers := func(name string) (values []int) {
		for _, v := range npy.Values[int64](arrays[name]) {
			values = append(values, int(v))
		}
		return values
	}

	cases := 0
	for name := range arrays {
		words := strings.Fields(name)
		if len(words) == 1 {
			continue
		}
		iou, err := strconv.ParseFloat(words[2], 64)
		require.NoError(t, err)
		boxes, scores, labels, s := floats("corners"), []float32(nil), []int(nil), kernels.Suppression{}
		switch words[1] {
		case "nms":
			scores = floats("tied")
		case "batched_nms":
			labels = integers("classes")
			for row := range slices.Chunk(floats("scores"), classes) {
				scores = append(scores, row[0])
			}
		case "centred":
			s.Format = kernels.CXCYWH
			fallthrough
		default:
			boxes, scores, s.MinScore, s.MaxPerClass = nil, floats("scores"), new(minScore), maxPerClass
			for i := range scores {
				boxes, labels = append(boxes, floats(words[1])[i/classes*4:][:4]...), append(labels, i%classes)
			}
		}
		for _, reference := range []bool{false, true} {
			kept, err := pick(reference, ref.NMS[float32], kernels.NMS[float32])(boxes, scores, labels, iou, s)
			require.NoError(t, err)
			assert.Equal(t, integers(name), kept, name)
		}
		cases++
	}
	assert.Equal(t, 20, cases)
}

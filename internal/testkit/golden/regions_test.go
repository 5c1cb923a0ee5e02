package golden

import (
	"image"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// regionCases visits the cases of OpenCV, or else of the other peers, and returns their number.
func regionCases(t *testing.T, ofOpenCV bool, visit func(name string, words []string, arrays map[string]npy.Array)) (n int) {
	arrays, err := npy.LoadArchive("testdata/regions.npz")
	require.NoError(t, err)
	for name := range arrays {
		if words := strings.Fields(name); len(words) > 1 && !strings.Contains(name, ":") && (words[0] == "opencv") == ofOpenCV {
			visit(name, words, arrays)
			n++
		}
	}
	return n
}

func floatsOf(a npy.Array) kernels.View[float32] {
	return kernels.ViewOf(npy.Values[float32](a), a.Shape...)
}

// equalWithin has compute fill a view like want, and compares the two.
func equalWithin(t *testing.T, name string, want npy.Array, tolerance float64, compute func(dst kernels.View[float32]) error) {
	values := npy.Values[float32](want)
	got, largest := kernels.ViewOf(make([]float32, len(values)), want.Shape...), 0.0
	require.NoError(t, compute(got), name)
	for i, v := range values {
		largest = max(largest, math.Abs(float64(got.Data[i]-v)))
	}
	t.Logf("%s: largest difference %.2g", name, largest)
	assert.LessOrEqual(t, largest, tolerance, name)
}

func TestRoIAlignEqualsItsPeers(t *testing.T) {
	assert.Equal(t, 12, regionCases(t, false, func(name string, words []string, arrays map[string]npy.Array) {
		src, boxes, items := floatsOf(arrays["src"]), floatsOf(arrays[words[1]]), []int(nil)
		for _, item := range npy.Values[int64](arrays["items"]) {
			items = append(items, int(item))
		}
		p := kernels.Pooling{Scale: 0.25, Samples: int(words[2][0] - '0'), Unaligned: words[3] == "False"}
		for _, reference := range []bool{false, true} {
			equalWithin(t, name, arrays[name], 2e-6, func(dst kernels.View[float32]) error {
				return pick(reference, ref.RoIAlign[float32], kernels.RoIAlign[float32])(dst, src, boxes, items, p)
			})
			if want, ok := arrays[name+":dSrc"]; ok {
				equalWithin(t, name+":dSrc", want, 1e-5, func(dSrc kernels.View[float32]) error {
					backward := pick(reference, ref.RoIAlignGrad[float32], kernels.RoIAlignGrad[float32])
					return backward(dSrc, kernels.View[float32]{}, floatsOf(arrays["upstream"]), src, boxes, items, p)
				})
			}
		}
	}))
}

func TestPrepareEqualsOpenCV(t *testing.T) {
	assert.Equal(t, 4, regionCases(t, true, func(name string, words []string, arrays map[string]npy.Array) {
		picture := arrays[words[1]]
		img := image.NewRGBA(image.Rect(0, 0, picture.Shape[1], picture.Shape[0]))
		for i, v := range npy.Values[uint8](picture) {
			img.Pix[i/3*4+i%3] = v
		}
		equalWithin(t, name, arrays[name], 1e-5, func(dst kernels.View[float32]) error {
			_, err := imageview.Prepare(dst, img, imageview.Preparation{Letterbox: words[4] == "True", Fill: 114})
			return err
		})
	}))
}

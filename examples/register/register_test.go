package main

import (
	"encoding/json"
	"image"
	"image/color"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// texture has features of two sizes, and values about 0.
func texture(channels int, s size) volume {
	rng, knots := rand.New(rand.NewPCG(7, 0)), func(spacing int) size {
		out := slices.Clone(s)
		for axis := range out {
			out[axis] = out[axis]/spacing + 1
		}
		return out
	}
	return smoothNoise(rng, channels, knots(12), s).plus(smoothNoise(rng, channels, knots(4), s))
}

func (v volume) scaled(factor, offset float32) []float32 {
	out := slices.Clone(v.Data)
	for i := range out {
		out[i] = factor*out[i] + offset
	}
	return out
}

func saveArray(t *testing.T, name string, a npy.Array) string {
	require.NoError(t, npy.Save(name, a))
	return name
}

func loadArray(t *testing.T, name string) npy.Array {
	a, err := npy.Load(filepath.Join("out", "register", name))
	require.NoError(t, err)
	return a
}

func loadPicture(t *testing.T, name string) image.Image {
	f, err := imagefile.Load(filepath.Join("out", "register", name))
	require.NoError(t, err)
	return f.Image
}

func register(t *testing.T, args ...string) (r report, field volume) {
	require.NoError(t, run(append([]string{"-steps", "40", "-out", "out/register"}, args...), io.Discard, io.Discard))
	text, err := os.ReadFile("out/register/report.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &r))
	assert.Equal(t, slices.Concat(r.Matrix...), loadArray(t, "matrix.npy").Data)
	assert.Zero(t, r.Folds)
	loadPicture(t, "differences.png")
	a := loadArray(t, "field.npy")
	return r, volume{Data: npy.Values[float32](a), Shape: a.Shape}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func distances(a, b volume) []float64 {
	return lengths(a.plus(volume{Data: b.scaled(-1, 0), Shape: b.Shape}))
}

func TestRegisterRecoversADeformedVolumeWithItsLabels(t *testing.T) {
	t.Chdir(t.TempDir())
	s := size{39, 32, 20}
	v := smoothNoise(rand.New(rand.NewPCG(7, 0)), 1, size{13, 11, 7}, s)
	for i, p := range s.pixels { // a subject on a dark ground
		if min(p[0], p[1], p[2], s[0]-1-p[0], s[1]-1-p[1], s[2]-1-p[2]) < 2 {
			v.Data[i] = -4
		}
	}
	const large = 1<<60 + 1 // which no float holds
	ids := make([]int64, len(v.Data))
	for i, x := range v.Data {
		ids[i] = []int64{-3, large}[int(max(0, math.Copysign(1, float64(x))))]
	}
	moving := saveArray(t, "moving.npy", npy.Of(npy.Values[int16](npy.Of(v.scaled(200, -500))), 20, 32, 39))
	r, field := register(t, "-deform", "2", "-labels", saveArray(t, "ids.npy", npy.Of(ids, 20, 32, 39)), moving)
	assert.Less(t, r.Error.After, r.Error.Before/4)

	truth := volume{Data: npy.Values[float32](loadArray(t, "truth.npy")), Shape: []int{1, 3, 20, 32, 39}}
	assert.Less(t, median(distances(field, truth)), median(lengths(truth))/4)
	assert.Equal(t, "int16", loadArray(t, "moved.npy").Type())
	fixed, agree := npy.Values[float32](loadArray(t, "fixed.npy")), 0.0
	for i, id := range loadArray(t, "labels.npy").Data.([]int64) {
		require.Contains(t, []int64{-3, 0, large}, id)
		if id == large == (fixed[i] > -500) {
			agree++
		}
	}
	assert.Greater(t, agree/float64(len(ids)), 0.85)
}

func TestRegisterTakesPicturesOfOtherSizesAndKinds(t *testing.T) {
	t.Chdir(t.TempDir())
	fixed, moving := size{48, 40}, size{90, 70}
	v, move := texture(3, moving), turned(fixed, [3]float64{48.0 / 90, 40.0 / 70}, 2)
	move[0][2] = 0.3
	truth := move.field(fixed, moving)
	colour, err := imageview.Image(kernels.ViewOf(v.scaled(30, 128), v.Shape...), 0, nil)
	require.NoError(t, err)
	grey, err := imageview.Image(kernels.ViewOf(v.grey().displaced(truth).scaled(5, 40), fixed.shape(1)...), 0, color.Gray16Model)
	require.NoError(t, err)
	labels := image.NewPaletted(colour.Bounds(), color.Palette{color.Black, color.White, color.White})
	for i := range labels.Pix {
		labels.Pix[i] = uint8(2 * (i % 90 / 58))
	}
	for name, img := range map[string]image.Image{"fixed.png": grey, "moving.png": colour, "labels.png": labels} {
		require.NoError(t, picture.Save(name, img))
	}

	r, field := register(t, "fixed.png", "moving.png", "-labels", "labels.png")
	assert.Less(t, median(distances(field, truth)), 0.2)
	assert.Greater(t, r.Correlation.After, 0.99)
	moved, carried := loadPicture(t, "moved.png").(*image.RGBA), loadPicture(t, "labels.png").(*image.Paletted)
	assert.True(t, moved.Opaque())
	assert.Equal(t, grey.Bounds(), moved.Bounds())
	assert.InDelta(t, v.displaced(truth).scaled(30, 128)[fixed.count()+20*48+24], moved.RGBAAt(24, 20).G, 5)
	assert.Equal(t, []uint8{0, 2}, slices.Compact(slices.Sorted(slices.Values(carried.Pix))))
}

func TestRegisterKeepsAnArraysAxesAndSkipsNaN(t *testing.T) {
	t.Chdir(t.TempDir())
	v := texture(2, size{24, 20})
	interleaved := make([]float64, len(v.Data))
	for i := range interleaved {
		interleaved[i] = 1e30 * float64(v.channel(i % 2)[i/2])
	}
	fixed := saveArray(t, "fixed.npy", npy.Of(interleaved, 20, 24, 2))
	interleaved[0] = math.NaN()
	_, field := register(t, "-affine", fixed, saveArray(t, "moving.npy", npy.Of(interleaved, 20, 24, 2)))
	assert.Less(t, slices.Max(lengths(field)), 0.1)
	moved := loadArray(t, "moved.npy")
	assert.Equal(t, []int{20, 24, 2}, moved.Shape)
	assert.InDeltaSlice(t, interleaved[500:510], moved.Data.([]float64)[500:510], 1e29)
}

// shiftedPair returns a texture, and what shows it 5 pixels to the right and 3 down.
func shiftedPair(s size) (fixed, moving volume) {
	moving = texture(1, s)
	return moving.displaced(theta{{1, 0, 10 / float64(s[0])}, {0, 1, 6 / float64(s[1])}}.field(s, s)), moving
}

func TestRegisterIgnoresWhatIsNoData(t *testing.T) {
	t.Chdir(t.TempDir())
	s := size{64, 64}
	fixed, moving := shiftedPair(s)
	for _, mark := range []float32{-32768, 65535, -3.4e38, 0, float32(math.NaN())} {
		save := func(name string, v volume) string {
			values := v.scaled(100, 3000)
			for i, p := range s.pixels {
				if math.Hypot(float64(p[0])-31.5, float64(p[1])-31.5) > 30 {
					values[i] = mark
				}
			}
			return saveArray(t, name, npy.Of(values, 64, 64))
		}
		_, field := register(t, save("fixed.npy", fixed), save("moving.npy", moving))
		assert.InDelta(t, 5, field.channel(0)[32*64+32], 0.1, mark)
		assert.InDelta(t, 3, field.channel(1)[32*64+32], 0.1, mark)
		for _, x := range npy.Values[float32](loadArray(t, "moved.npy")) {
			require.True(t, x == mark || !(math.Abs(float64(x)-3000) > 1000), "%v is a mixture with %v", x, mark)
		}
	}
}

func TestRegisterAlignsTheOutlineOfAFlatSubject(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(1, 0))
	save := func(name string, left int) string {
		values := slices.Repeat([]float64{math.NaN()}, 48*48)
		for _, p := range (size{24, 12}).pixels {
			if p[0] >= p[1] { // so that no turn fits
				values[(18+p[1])*48+left+p[0]] = rng.NormFloat64()
			}
		}
		return saveArray(t, name, npy.Of(values, 48, 48))
	}
	_, field := register(t, save("fixed.npy", 10), save("moving.npy", 14))
	assert.InDelta(t, 4, field.channel(0)[24*48+22], 1)
}

func TestRegisterFailsOnANegativeButNotOnNoise(t *testing.T) {
	t.Chdir(t.TempDir())
	fixed, moving := shiftedPair(size{96, 96})
	rng := rand.New(rand.NewPCG(1, 0))
	noisy := func(name string, v volume) string {
		values := v.scaled(1, 0)
		for i := range values {
			values[i] += 2 * float32(rng.NormFloat64())
		}
		return saveArray(t, name, npy.Of(values, 96, 96))
	}
	r, field := register(t, noisy("fixed.npy", fixed), noisy("moving.npy", moving))
	assert.Less(t, r.Correlation.After, 0.5)
	assert.InDelta(t, 5, field.channel(0)[48*96+48], 1)

	saveArray(t, "fixed.npy", npy.Of(fixed.Data, 96, 96))
	saveArray(t, "moving.npy", npy.Of(moving.scaled(-1, 0), 96, 96))
	require.ErrorIs(t, run(strings.Fields("-steps 40 -out out/register fixed.npy moving.npy"), io.Discard, io.Discard), errNotAligned)
	assert.Equal(t, field.Data, loadArray(t, "field.npy").Data, "the earlier result stays")
	loadPicture(t, "failed/differences.png")
}

func TestUnfoldLeavesNoFoldAndTheRestAlone(t *testing.T) {
	s := size{40, 9, 7}
	dense, affine := newVolume(3, s), newVolume(3, s)
	spike := 3*s.stride(2) + 4*s.stride(1) + 5
	dense.Data[spike], dense.Data[39] = 3, 0.25
	assert.Equal(t, []int{spike, spike + 1}, squeezed(dense, 0))
	unfold(dense, affine, 0.05)
	assert.Empty(t, squeezed(dense, 0.05))
	assert.Equal(t, float32(0.25), dense.Data[39])
}

func TestPhantomHasEveryLabel(t *testing.T) {
	in, err := job{deform: 4}.load()
	require.NoError(t, err)
	assert.Equal(t, []uint8{0, 1, 2, 3, 4}, slices.Compact(slices.Sorted(slices.Values(in.labels.array.Data.([]uint8)))))
	assert.InDelta(t, 4, slices.Max(lengths(*in.truth)), 1e-5)
}

func TestRegisterRefusesBadInputAndWritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	values := texture(1, size{8, 9, 10}).Data
	for name, a := range map[string]npy.Array{
		"volume": npy.Of(values, 10, 9, 8), "moved": npy.Of(values, 90, 8), "flat": npy.Of(make([]uint8, 720), 90, 8),
		"batch": npy.Of(values, 10, 1, 9, 8), "line": npy.Of(values, 1, 720), "three": npy.Of(values, 3, 30, 8),
		"last": npy.Of(values, 30, 8, 3),
	} {
		saveArray(t, name+".npy", a)
	}
	for args, want := range map[string]string{
		"volume.npy":                             "want two",
		"volume.npy none.npy":                    "none.npy",
		"volume.npy moved.npy":                   "two images or two volumes",
		"moved.npy flat.npy":                     "flat.npy: it has no two different",
		"batch.npy moved.npy":                    "a batch of 10",
		"line.npy moved.npy":                     "at least 2 pixels",
		"three.npy three.npy":                    "-axes",
		"moved.npy moved.npy -labels volume.npy": "labels of the size",
		"moved.npy moved.npy -out .":             "would overwrite the input",
		"moved.npy moved.npy -out flat.npy":      "flat.npy",
		"-axes CHW last.npy three.npy":           "-axes HWC,CHW",
		"-deform 90 volume.npy":                  "would fold",
		"-steps 0":                               "-steps is 0",
		"-smoothness NaN":                        "-smoothness is NaN",
	} {
		assert.ErrorContains(t, run(strings.Fields(args), io.Discard, io.Discard), want, args)
	}
	assert.NoDirExists(t, "out")
	assert.ErrorIs(t, run(strings.Fields("-steps 1 -affine -axes HWC,CHW last.npy three.npy"), io.Discard, io.Discard), errNotAligned)
}

package imageview_test

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func ExamplePrepare() {
	photo := image.NewYCbCr(image.Rect(0, 0, 1920, 1080), image.YCbCrSubsampleRatio420) // as a JPEG decodes
	input := kernels.ViewOf(make([]float32, 3*640*640), 1, 3, 640, 640)
	frame, err := imageview.Prepare(input, photo, imageview.Preparation{Letterbox: true, Fill: 114})
	fmt.Println(frame.Window, err)
	fmt.Println(frame.BoxToPicture([4]float64{100, 140, 640, 320}))
	// Output:
	// (0,140)-(640,500) <nil>
	// [300 0 1920 540]
}

func newInput(h, w int) kernels.View[float32] {
	return kernels.ViewOf(slices.Repeat([]float32{-77}, 3*h*w), 1, 3, h, w)
}

// ownType is a picture that the standard library does not know.
type ownType struct{ image.Image }

// noisyPictures returns a sub-image of each type, and one of another type.
func noisyPictures(rng *rand.Rand, whole, part image.Rectangle) (all []image.Image) {
	add := func(img interface {
		SubImage(image.Rectangle) image.Image
	}, planes ...[]uint8,
	) {
		for _, plane := range planes {
			for i := range plane {
				plane[i] = uint8(rng.Uint32())
			}
		}
		all = append(all, img.SubImage(part))
	}
	rgba, nrgba, rgba64, nrgba64 := image.NewRGBA(whole), image.NewNRGBA(whole), image.NewRGBA64(whole), image.NewNRGBA64(whole)
	grey, grey16, alpha, alpha16 := image.NewGray(whole), image.NewGray16(whole), image.NewAlpha(whole), image.NewAlpha16(whole)
	cmyk, paletted := image.NewCMYK(whole), image.NewPaletted(whole, palette.Plan9)
	add(rgba, rgba.Pix)
	add(nrgba, nrgba.Pix)
	add(rgba64, rgba64.Pix)
	add(nrgba64, nrgba64.Pix)
	add(grey, grey.Pix)
	add(grey16, grey16.Pix)
	add(alpha, alpha.Pix)
	add(alpha16, alpha16.Pix)
	add(cmyk, cmyk.Pix)
	add(paletted, paletted.Pix)
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		m, withAlpha := image.NewYCbCr(whole, ratio), image.NewNYCbCrA(whole, ratio)
		add(m, m.Y, m.Cb, m.Cr)
		add(withAlpha, withAlpha.Y, withAlpha.Cb, withAlpha.Cr, withAlpha.A)
	}
	return append(all, ownType{all[2]})
}

// plainLevels returns a pixel's colour on black, from 0 to 255.
func plainLevels(c color.Color) [3]float64 {
	times := func(l [3]float64, alpha float64) [3]float64 {
		return [3]float64{l[0] * alpha, l[1] * alpha, l[2] * alpha}
	}
	switch c := c.(type) {
	case color.NRGBA:
		return times([3]float64{float64(c.R), float64(c.G), float64(c.B)}, float64(c.A)/0xff)
	case color.NRGBA64:
		return times(plainLevels(color.RGBA64(c)), float64(c.A)/0xffff)
	case color.NYCbCrA:
		return times(plainLevels(c.YCbCr), float64(c.A)/0xff)
	case color.YCbCr:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return plainLevels(color.RGBA{R: r, G: g, B: b})
	}
	r, g, b, _ := c.RGBA()
	return [3]float64{float64(r) / 257, float64(g) / 257, float64(b) / 257}
}

// plainPrepare is the reference: it copies the picture, warps that, and normalises.
func plainPrepare(t *testing.T, img image.Image, window image.Rectangle, h, w int, p imageview.Preparation) []float64 {
	r := img.Bounds()
	src := kernels.View[float64]{Shape: []int{1, 3, r.Dy(), r.Dx()}, Strides: []int{0, 1, 3 * r.Dx(), 3}}
	for i := range r.Dx() * r.Dy() {
		levels := plainLevels(img.At(r.Min.X+i%r.Dx(), r.Min.Y+i/r.Dx()))
		src.Data = append(src.Data, levels[:]...)
	}
	out := slices.Repeat([]float64{p.Fill}, 3*h*w)
	dst := kernels.View[float64]{Data: out[window.Min.Y*w+window.Min.X:], Shape: []int{1, 3, window.Dy(), window.Dx()}, Strides: []int{0, h * w, w, 1}}
	require.NoError(t, ref.Warp(dst, src, kernels.ViewOf([]float64{1, 0, 0, 0, 1, 0}, 1, 2, 3), kernels.Sampling{Padding: kernels.Border, Antialias: p.Antialias}))
	for i, level := range out {
		out[i] = (level/255 - p.Mean[i/(h*w)]) / p.Std[i/(h*w)]
	}
	return out
}

func TestPrepareEqualsTheReference(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		length := func() int { return []int{1, 2, 7, 8, 13, 24, 37, 51}[rng.IntN(8)] }
		part := image.Rect(0, 0, length(), length()).Add(image.Pt(rng.IntN(24)-12, rng.IntN(24)-12))
		h, w := length(), length()
		p := imageview.Preparation{
			Letterbox: seed%2 == 0, Antialias: seed%4 < 2, Fill: 114,
			Mean: [3]float64{0.485, 0.456, 0.406}, Std: [3]float64{0.229, 0.224, 0.225},
		}
		// NewYCbCr allocates too little for bounds that end below 0.
		whole := part.Inset(-rng.IntN(4)).Union(image.Rect(0, 0, 1, 1))
		for _, img := range noisyPictures(rng, whole, part) {
			dst := newInput(h, w)
			dst.Strides = [][]int{{0, h * w, w, 1}, {0, h * w, w, 1}, {0, 1, 3 * w, 3}, {0, w, 3 * w, 1}}[rng.IntN(4)]
			frame, err := imageview.Prepare(dst, img, p)
			require.NoError(t, err)
			for i, want := range plainPrepare(t, img, frame.Window, h, w, p) {
				got := dst.Data[i/(h*w)*dst.Strides[1]+i/w%h*dst.Strides[2]+i%w*dst.Strides[3]]
				if !(math.Abs(float64(got)-want) <= 1e-5) {
					t.Fatalf("seed %d, %T %v to %v: element %d is %v, want %v", seed, img, part, frame.Window, i, got, want)
				}
			}
		}
	}
}

func TestPrepareHidesTransparentColours(t *testing.T) {
	r := image.Rect(0, 0, 37, 9)
	hidden, red := color.NRGBA{255, 255, 255, 0}, color.NRGBA{255, 0, 0, 255}
	straight, deep, paletted := image.NewNRGBA(r), image.NewNRGBA64(r), image.NewPaletted(r, color.Palette{hidden, red})
	video := image.NewNYCbCrA(r, image.YCbCrSubsampleRatio420)
	for i := range r.Dx() * r.Dy() {
		x, y, shown := i%r.Dx(), i/r.Dx(), i%3/2
		c := paletted.Palette[shown].(color.NRGBA)
		straight.SetNRGBA(x, y, c)
		deep.SetNRGBA64(x, y, color.NRGBA64{257 * uint16(c.R), 257 * uint16(c.G), 257 * uint16(c.B), 257 * uint16(c.A)})
		paletted.Pix[i], video.Y[i], video.A[i] = uint8(shown), 255, c.A
		video.Cb[video.COffset(x, y)], video.Cr[video.COffset(x, y)] = 128, 128
	}
	prepared := func(img image.Image) []float32 {
		dst := newInput(5, 20)
		_, err := imageview.Prepare(dst, img, imageview.Preparation{Antialias: true})
		require.NoError(t, err)
		return dst.Data
	}
	for _, img := range []image.Image{straight, deep, paletted, video, ownType{straight}} {
		plain := image.NewRGBA(r)
		draw.Draw(plain, r, img, r.Min, draw.Src)
		assert.InDeltaSlice(t, prepared(plain), prepared(img), 1e-6, "%T", img)
	}
}

func TestPrepareLetterboxesOnWholePixels(t *testing.T) {
	for picture, want := range map[image.Point]image.Rectangle{
		{1920, 1080}: image.Rect(0, 14, 64, 50),
		{300, 400}:   image.Rect(8, 0, 56, 64),
		{64, 61}:     image.Rect(0, 1, 64, 62),
		{10, 10}:     image.Rect(0, 0, 64, 64),
		{9000, 1}:    image.Rect(0, 31, 64, 32),
	} {
		frame, err := imageview.Prepare(newInput(64, 64), image.NewGray(image.Rectangle{Max: picture}), imageview.Preparation{Letterbox: true})
		require.NoError(t, err)
		assert.Equal(t, want, frame.Window)
	}
}

func TestPrepareGivesTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	r := image.Rect(0, 0, 400, 500)
	img := image.NewGray(r)
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	one, many := newInput(300, 310), newInput(300, 310)
	for threads, dst := range []kernels.View[float32]{many, one} {
		_, err := imageview.Prepare(dst, img, imageview.Preparation{Antialias: true, Threads: threads})
		require.NoError(t, err)
	}
	assert.True(t, slices.Equal(one.Data, many.Data))
}

// A Uniform has 4·10¹⁸ pixels, so this ends only if nothing is copied.
func TestPrepareReadsOnlyWhatItNeeds(t *testing.T) {
	dst := newInput(1, 2)
	_, err := imageview.Prepare(dst, image.NewUniform(color.RGBA{R: 255, B: 51}), imageview.Preparation{})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float32{1, 1, 0, 0, 0.2, 0.2}, dst.Data, 1e-6)
}

func TestPrepareRefusesBadInput(t *testing.T) {
	r, dst := image.Rect(0, 0, 5, 5), newInput(4, 4)
	refused := func(kind error, text string, dst kernels.View[float32], img image.Image, p imageview.Preparation) {
		t.Helper()
		_, err := imageview.Prepare(dst, img, p)
		require.ErrorIs(t, err, kind)
		assert.ErrorContains(t, err, text)
	}
	img, short, plain := image.NewRGBA(r), image.NewYCbCr(r, image.YCbCrSubsampleRatio420), imageview.Preparation{}
	short.Cr = short.Cr[:8]
	refused(kernels.ErrShape, "dst is [3 4 4]", kernels.ViewOf(dst.Data, 3, 4, 4), img, plain)
	refused(kernels.ErrShape, "dst is [1 3 0 4]", kernels.ViewOf(dst.Data, 1, 3, 0, 4), img, plain)
	refused(kernels.ErrShape, "data of length 48", kernels.ViewOf(dst.Data, 1, 3, 4, 5), img, plain)
	refused(kernels.ErrOverlap, "dst", kernels.View[float32]{Data: dst.Data, Shape: dst.Shape, Strides: []int{0, 0, 4, 1}}, img, plain)
	refused(kernels.ErrShape, "img is nil", dst, nil, plain)
	refused(kernels.ErrShape, "img is nil", dst, (*image.YCbCr)(nil), plain)
	refused(kernels.ErrShape, "at least one pixel", dst, img.SubImage(image.Rectangle{}), plain)
	refused(kernels.ErrShape, "img.Pix", dst, &image.RGBA{Pix: img.Pix[1:], Stride: img.Stride, Rect: r}, plain)
	refused(kernels.ErrShape, "img.Cr", dst, short, plain)
	refused(kernels.ErrShape, "img.A", dst, &image.NYCbCrA{YCbCr: *image.NewYCbCr(r, image.YCbCrSubsampleRatio420)}, plain)
	refused(kernels.ErrSize, "with Antialias", dst, image.White, imageview.Preparation{Antialias: true})
	refused(kernels.ErrOption, "Fill is 256", dst, img, imageview.Preparation{Fill: 256})
	refused(kernels.ErrOption, "Mean is [0 NaN 0]", dst, img, imageview.Preparation{Mean: [3]float64{1: math.NaN()}})
	refused(kernels.ErrOption, "Std is [0 0 -1]", dst, img, imageview.Preparation{Std: [3]float64{2: -1}})
	refused(kernels.ErrOption, "Threads is -1", dst, img, imageview.Preparation{Threads: -1})
	assert.Equal(t, newInput(4, 4), dst)
}

func TestFrameFindsABoxWherePreparePutIt(t *testing.T) {
	photo, box := image.NewGray(image.Rect(0, 0, 500, 300)), [4]float64{140, 60, 220, 100}
	for i := range 80 * 40 {
		photo.SetGray(140+i%80, 60+i/80, color.Gray{Y: 255})
	}
	dst := newInput(100, 100)
	frame, err := imageview.Prepare(dst, photo.SubImage(image.Rect(100, 20, 500, 220)), imageview.Preparation{Letterbox: true, Antialias: true})
	require.NoError(t, err)
	found := image.Rectangle{}
	for i, v := range dst.Data[:100*100] {
		if v > 0 {
			found = found.Union(image.Rect(i%100, i/100, i%100+1, i/100+1))
		}
	}
	seen := [4]float64{float64(found.Min.X), float64(found.Min.Y), float64(found.Max.X), float64(found.Max.Y)}
	assert.Equal(t, box, frame.BoxToPicture(seen))
	assert.Equal(t, seen, frame.BoxToInput(box))
	assert.Equal(t, seen, frame.Matrix().ApplyBox(box))
}

func BenchmarkPrepare(b *testing.B) {
	r := image.Rect(0, 0, 1920, 1080)
	for _, img := range []image.Image{image.NewYCbCr(r, image.YCbCrSubsampleRatio420), image.NewRGBA(r), image.NewNRGBA(r), image.NewGray(r), image.NewRGBA64(r)} {
		for _, side := range []int{640, 416} {
			for _, antialias := range []bool{false, true} {
				b.Run(fmt.Sprintf("%T/%d/antialias=%v", img, side, antialias), func(b *testing.B) {
					dst := newInput(side, side)
					b.ReportAllocs()
					for b.Loop() {
						_, err := imageview.Prepare(dst, img, imageview.Preparation{Letterbox: true, Antialias: antialias})
						require.NoError(b, err)
					}
				})
			}
		}
	}
}

package main

import (
	"image"
	"math/rand/v2"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A deepRemap is GridSample from one 16-bit grey image.Image to a new one. OpenCV goes from array to array.
type deepRemap struct{ height, width int }

func (r deepRemap) problem() (*problem, error) {
	s := sampled(opSample, 1, 1, r.height, r.width)
	grid, _, err := guideFor[float32](s, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		return nil, err
	}
	// OpenCV 4 rounds a position to 1/32 of a pixel, so the two agree only on what is smooth.
	const white = 65535
	levels := pictures[uint16](s.shape, true)
	fillWithWaves(levels, white)
	src, err := imageview.Image(levels, 0, nil)
	if err != nil {
		return nil, err
	}
	var result image.Image
	dst := pictures[uint16](s.shape, false)
	return &problem{
		task:   task{Op: opSample, Mode: "bilinear", Padding: "zeros", Size: s.shape[2:]},
		inputs: map[string]npy.Array{"src": npy.Of(levels.Data, s.shape...), "guide": stored(grid)},
		bytes:  bytesOf(levels) + bytesOf(grid) + bytesOf(dst),
		run: func() (err error) {
			if err = kernels.GridSample(dst, imageview.From[uint16](src), grid, s.sampling); err == nil {
				result, err = imageview.Image(dst, 0, src.ColorModel())
			}
			return err
		},
		answers:   func() []npy.Array { return []npy.Array{stored(imageview.From[uint16](result))} },
		tolerance: 0.002, // that of 1/64 of a pixel along each axis
		strays:    0.005, // on the picture's edge
	}, nil
}

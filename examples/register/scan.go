package main

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/examples/internal/axes"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// maxValues limits a scan's pixels times its channels.
const maxValues = min(1<<27, math.MaxInt/128)

// A scan is a picture or an array, as its file has it.
type scan struct {
	name  string
	array npy.Array
	order axes.Order

	marks, suspects []float64 // values that stand for no data, and that may; see [scan.findMarks]

	// Of a picture, whose array is float32:
	model   color.Model
	opaque  bool
	numbers bool // it holds ids and not colours
}

func loadScan(path, order string, isLabels bool) (*scan, error) {
	s := &scan{name: path}
	var err error
	if strings.EqualFold(filepath.Ext(path), ".npy") {
		if s.array, err = npy.Load(path); err != nil {
			return nil, err
		}
		err = s.nameAxes(order, isLabels)
	} else {
		file, readErr := imagefile.Load(path)
		if readErr != nil {
			return nil, readErr
		}
		err = s.setPicture(file.Image, isLabels)
	}
	if err == nil {
		err = checkShape(s.layout().Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !isLabels {
		s.findMarks()
	}
	return s, nil
}

func checkShape(shape []int) error {
	switch size := sizeOf(shape); {
	case shape[0] > 1:
		return fmt.Errorf("it holds a batch of %d, want one image or volume", shape[0])
	case slices.Min(size) < 2:
		return fmt.Errorf("it is %v, want at least 2 pixels along each axis", size)
	case size.count() > maxValues/shape[1]:
		return fmt.Errorf("it is %v in %d channels, want at most %d values", size, shape[1], maxValues)
	}
	return nil
}

// nameAxes takes the given order, or its spatial axes if the array has no others.
func (s *scan) nameAxes(order string, isLabels bool) (err error) {
	spatial := strings.NewReplacer("N", "", "C", "").Replace(strings.ToUpper(order))
	switch rank := len(s.array.Shape); {
	case rank == len(spatial):
		order = spatial
	case rank != len(order) && isLabels:
		order = ""
	}
	s.order, err = axes.Of(s.array.Shape, order)
	return err
}

func (s *scan) setPicture(img image.Image, isLabels bool) error {
	bounds, channels := img.Bounds(), 4
	if _, paletted := img.(*image.Paletted); paletted && isLabels || img.ColorModel() == color.GrayModel || img.ColorModel() == color.Gray16Model {
		channels, s.numbers = 1, isLabels
	}
	if err := checkShape([]int{1, channels, bounds.Dy(), bounds.Dx()}); err != nil {
		return err
	}
	o, ok := img.(interface{ Opaque() bool })
	s.opaque = ok && o.Opaque()
	if !isLabels {
		img = picture.WithoutPalette(img)
	}
	var v kernels.View[float32]
	var err error
	if s.numbers {
		v, err = imageview.Labels[float32](img)
	} else {
		v = imageview.From[float32](img)
	}
	s.array, s.order, s.model = npy.Of(v.Data, v.Shape...), "NCHW", img.ColorModel()
	return err
}

func (s *scan) String() string { return fmt.Sprintf("%s is %v", s.name, s.size()) }

// layout returns the scan's view without its data.
func (s *scan) layout() kernels.View[float64] { return axes.View[float64](nil, s.array.Shape, s.order) }

func (s *scan) size() size { return sizeOf(s.layout().Shape) }

func (s *scan) values() kernels.View[float64] {
	return axes.View(npy.Values[float64](s.array), s.array.Shape, s.order)
}

func (s *scan) hasAlpha() bool { return s.model != nil && s.layout().Shape[1] == 4 }

// resized returns a scan like s of another size, with no data yet, and the number of its values.
func (s *scan) resized(to size) (*scan, int) {
	out, shape := *s, to.shape(s.layout().Shape[1])
	out.array = npy.Array{Bool: s.array.Bool, Shape: s.order.Stored(shape)}
	return &out, shape[1] * to.count()
}

// moved interpolates s along a field. What lies outside gets the least value of s, or is black.
func (s *scan) moved(field volume) (*scan, error) {
	out, count := s.resized(field.size())
	src, dst := s.values(), axes.View(make([]float64, count), out.array.Shape, out.order)
	if err := s.interpolate(dst, src, field); err != nil {
		return nil, err
	}
	fill, inside := 0.0, overlap(field, s.size())
	if s.model == nil {
		fill, _ = new(scan).dataRange(src.Data) // a mark too
	}
	eachOffset(dst, func(i, at int) {
		if inside[i%len(inside)] == 0 {
			dst.Data[at] = fill
		}
	})
	var err error
	out.array, err = npy.Of(dst.Data, out.array.Shape...).As(s.array)
	return out, err
}

// interpolate never mixes a mark with data. Beside one, it takes the nearest value.
func (s *scan) interpolate(dst, src kernels.View[float64], field volume) error {
	if len(s.marks) == 0 {
		return kernels.Displace(dst, src, field.view(), kernels.Sampling{Padding: kernels.Border})
	}
	holed, mixed := src, dst
	holed.Data, mixed.Data = slices.Clone(src.Data), slices.Clone(dst.Data)
	for i, x := range holed.Data {
		if !s.isData(x) {
			holed.Data[i] = math.NaN()
		}
	}
	err := errors.Join(
		kernels.Displace(mixed, holed, field.view(), kernels.Sampling{Padding: kernels.Border}),
		kernels.Displace(dst, src, field.view(), kernels.Sampling{Padding: kernels.Border, Mode: kernels.NearestHalfUp}))
	for i, x := range mixed.Data {
		if !math.IsNaN(x) {
			dst.Data[i] = x
		}
	}
	return err
}

// carried is moved for labels. It moves each element's offset, and then copies from there, so
// that ids of any type come through whole. What lies outside is 0.
func (s *scan) carried(field volume) (*scan, error) {
	out, count := s.resized(field.size())
	from := reflect.ValueOf(s.array.Data)
	offsets, moved := make([]float64, from.Len()), make([]float64, count)
	for i := range offsets {
		offsets[i] = float64(i)
	}
	err := kernels.Displace(axes.View(moved, out.array.Shape, out.order), axes.View(offsets, s.array.Shape, s.order),
		field.view(), kernels.Sampling{Mode: kernels.NearestHalfUp, Fill: -1})
	to := reflect.MakeSlice(from.Type(), count, count)
	for i, at := range moved {
		if at >= 0 {
			to.Index(i).Set(from.Index(int(at)))
		}
	}
	out.array.Data = to.Interface()
	return out, err
}

func (s *scan) extension() string {
	if s.model == nil {
		return ".npy"
	}
	return ".png"
}

func (s *scan) save(path string) error {
	if s.model == nil {
		return npy.Save(path, s.array)
	}
	v, convert := kernels.ViewOf(npy.Values[float32](s.array), s.array.Shape...), imageview.Image[float32]
	if s.numbers {
		convert = imageview.LabelImage[float32]
	}
	if s.hasAlpha() && s.opaque {
		v.Shape = s.size().shape(3)
	}
	img, err := convert(v, 0, s.model)
	if err != nil {
		return err
	}
	return picture.Save(path, img)
}

// eachOffset visits the elements of a view of one item in row-major order.
func eachOffset(v kernels.View[float64], visit func(i, at int)) {
	size, last := sizeOf(v.Shape), len(v.Shape)-1
	for c := range v.Shape[1] {
		for i, p := range size.pixels {
			at := c * v.Strides[1]
			for axis := range size {
				at += p[axis] * v.Strides[last-axis]
			}
			visit(c*size.count()+i, at)
		}
	}
}

func (s *scan) channels() int { return s.layout().Shape[1] }

package main

import (
	"image"
	"math"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
)

// A view is a training picture, as it is or mirrored.
type view struct {
	voc.Sample
	mirrored bool
	cached   features // nil if there was no room
}

// features are the backbone's maps, each number cut to its upper 16 bits (bfloat16)
// so that twice as many fit in memory.
type features [][]uint16

// views returns both views of each sample. The backbone is frozen, so it keeps the
// features of as many as fit in the cache.
func (j job) views(network *yolo.Network, samples []voc.Sample) ([]view, error) {
	var views []view
	for _, s := range samples {
		views = append(views, view{Sample: s}, view{Sample: s, mirrored: true})
	}
	bytes := 0
	for _, shape := range yolo.FeatureShapes {
		bytes += 2 * shape[0] * shape[1] * shape[2]
	}
	room := int(min(float64(j.cacheMiB)*(1<<20)/float64(bytes), float64(len(views))))
	if room == 0 {
		return views, nil
	}
	bar := progress.New(j.log, "running the backbone", room)
	defer bar.Close()
	var img image.Image
	for i, v := range views[:room] {
		var err error
		if !v.mirrored { // the mirrored view comes next, and has the same picture
			img, err = picture.Load(v.Path)
		}
		if err == nil {
			views[i].cached, err = featuresOf(network, img, v.mirrored)
		}
		if err != nil {
			return nil, err
		}
		bar.Add(1)
	}
	return views, nil
}

func (v view) features(network *yolo.Network) (features, error) {
	if v.cached != nil {
		return v.cached, nil
	}
	img, err := picture.Load(v.Path)
	if err != nil {
		return nil, err
	}
	return featuresOf(network, img, v.mirrored)
}

func featuresOf(network *yolo.Network, img image.Image, mirrored bool) (features, error) {
	maps, err := network.Features(img, mirrored)
	f := make(features, len(maps))
	for level, values := range maps {
		f[level] = make([]uint16, len(values))
		for i, x := range values {
			f[level][i] = uint16((math.Float32bits(x) + 1<<15) >> 16)
		}
	}
	return f, err
}

// widen writes one map as item i of a batch.
func (f features) widen(batch []float32, level, i int) {
	item := batch[i*len(f[level]):][:len(f[level])]
	for j, bits := range f[level] {
		item[j] = math.Float32frombits(uint32(bits) << 16)
	}
}

// box returns an object's corners where the network sees them.
func (v view) box(o voc.Object) []float32 {
	corners := make([]float32, 4)
	for i, size := range [4]int{v.Width, v.Height, v.Width, v.Height} {
		corners[i] = float32(o.Box[i] / float64(size) * yolo.Side)
	}
	if v.mirrored {
		corners[0], corners[2] = yolo.Side-corners[2], yolo.Side-corners[0]
	}
	return corners
}

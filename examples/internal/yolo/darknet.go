// Package yolo is YOLOv3-tiny (Redmon and Farhadi, 2018) as one graph, from a
// picture of any size to its objects.
package yolo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// DataFolder is where Gorgonia's module keeps the weights and a photograph.
const DataFolder = "examples/tiny-yolo-v3-coco/data/"

// A Network is the weights of a backbone and of a head. It keeps a machine for each of the
// last few settings, so it is for one goroutine at a time, and must be closed.
type Network struct {
	backbone weights
	Head     Head
	Device   machine.Device // where it runs; nil is the CPU
	// Letterbox keeps a picture's aspect, between grey bars, instead of stretching it.
	Letterbox bool
	// Soft lowers the scores of overlapping boxes by a Gaussian, instead of dropping them at an IoU.
	Soft bool

	programs []*program // the most recently used is last
}

// weights holds float32 arrays by the names of their nodes.
type weights map[string]npy.Array

// A layer is a convolution, named as its weights are.
type layer struct {
	name                  string
	outputs, inputs, side int
	normalised            bool
}

// darknetLayers lists the convolutions in the order of Darknet's file.
var darknetLayers = []layer{
	{"backbone.0", 16, 3, 3, true},
	{"backbone.1", 32, 16, 3, true},
	{"backbone.2", 64, 32, 3, true},
	{"backbone.3", 128, 64, 3, true},
	{"backbone.4", 256, 128, 3, true},
	{"backbone.5", 512, 256, 3, true},
	{"backbone.6", 1024, 512, 3, true},
	{"backbone.7", 256, 1024, 1, true},
	{"head.0.0", 512, 256, 3, true},
	{"head.0.1", 255, 512, 1, false},
	{"backbone.8", 128, 256, 1, true},
	{"head.1.0", 256, 384, 3, true},
	{"head.1.1", 255, 256, 1, false},
}

// Load reads Darknet's weights for COCO from path or, if that is empty, from Gorgonia's module.
func Load(path string) (*Network, error) {
	if path == "" {
		var err error
		if path, err = modfile.Gorgonia.Find(DataFolder + "yolov3-tiny.weights"); err != nil {
			return nil, err
		}
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	all, err := readDarknet(f, darknetLayers)
	if err != nil {
		return nil, fmt.Errorf("%s: not the weights of YOLOv3-tiny for COCO: %w", path, err)
	}
	n := &Network{backbone: weights{}, Head: Head{Labels: cocoLabels, weights: weights{}}}
	for name, a := range all {
		if strings.HasPrefix(name, headName) {
			n.Head.weights[name] = a
		} else {
			n.backbone[name] = a
		}
	}
	return n, nil
}

// readDarknet reads a header, and then for each layer its biases; its scales, means
// and variances if it is normalised; and its filters. It folds the normalisation in.
func readDarknet(r io.Reader, layers []layer) (weights, error) {
	var header struct{ Major, Minor, Revision, Seen uint32 }
	err := binary.Read(r, binary.LittleEndian, &header)
	if err == nil && (header.Major > 0 || header.Minor >= 2) {
		_, err = io.CopyN(io.Discard, r, 4) // from version 0.2, Seen has 64 bits
	}
	if err != nil {
		return nil, cutShort(err, "its header")
	}

	all := weights{}
	for i, l := range layers {
		taps, vectors := l.inputs*l.side*l.side, 1
		if l.normalised {
			vectors = 4
		}
		values := make([]float32, l.outputs*(vectors+taps))
		if err := binary.Read(r, binary.LittleEndian, values); err != nil {
			return nil, cutShort(err, fmt.Sprintf("convolution %d of %d", i+1, len(layers)))
		}
		bias, filters := values[:l.outputs], values[vectors*l.outputs:]
		if l.normalised {
			foldNormalisation(bias, filters, values[l.outputs:])
		}
		if !allFinite(values) {
			return nil, fmt.Errorf("convolution %d has weights that are not finite", i+1)
		}
		all[l.name+".weight"], all[l.name+".bias"] = npy.Of(filters, l.outputs, l.inputs, l.side, l.side), npy.Of(bias, l.outputs)
	}
	if n, _ := io.CopyN(io.Discard, r, 1); n > 0 {
		return nil, errors.New("it goes on after the last convolution")
	}
	return all, nil
}

func cutShort(err error, where string) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("it is truncated in %s", where)
	}
	return err
}

// foldNormalisation makes a convolution do the work of the batch normalisation after it.
func foldNormalisation(bias, filters, statistics []float32) {
	n, taps := len(bias), len(filters)/len(bias)
	for o := range bias {
		scale, mean, variance := statistics[o], statistics[n+o], statistics[2*n+o]
		gain := scale / float32(math.Sqrt(float64(variance)+1e-6))
		bias[o] -= gain * mean
		for i := o * taps; i < (o+1)*taps; i++ {
			filters[i] *= gain
		}
	}
}

func allFinite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}

// cocoLabels names the classes of COCO (Lin et al., 2014) in Darknet's order.
var cocoLabels = []string{
	"person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat", "traffic light",
	"fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse", "sheep", "cow",
	"elephant", "bear", "zebra", "giraffe", "backpack", "umbrella", "handbag", "tie", "suitcase", "frisbee",
	"skis", "snowboard", "sports ball", "kite", "baseball bat", "baseball glove", "skateboard", "surfboard",
	"tennis racket", "bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple",
	"sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch",
	"potted plant", "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone",
	"microwave", "oven", "toaster", "sink", "refrigerator", "book", "clock", "vase", "scissors", "teddy bear",
	"hair drier", "toothbrush",
}

package yolo

import (
	"errors"
	"fmt"
	"image"
	"regexp"
	"strconv"
	"strings"

	"github.com/gorgonia-spatial/spatial/models/onnx"
)

// A layout is how an export gives its boxes.
type layout int

const (
	packed  layout = iota // (B, 4+classes, N): a centre and a size in pixels, and scores, before NMS
	kept                  // (B, N, 6): corners in pixels, a score and a class, after NMS or from a head that needs none
	queries               // (B, N, 4+classes): RT-DETR's centre and size as shares of a stretched picture, and scores
)

// A description is what an export says of itself.
type description struct {
	layout layout
	labels map[int]string
	size   image.Point
	batch  int
	stride int // 0 unless the size is free
}

// ultralytics writes its metadata as Python prints it.
var (
	labelPattern  = regexp.MustCompile(`(\d+): ('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`)
	escapePattern = regexp.MustCompile(`\\(['"\\])`)
)

func describe(m *onnx.Model) (d description, err error) {
	notes, inputs, outputs := m.Metadata(), m.Inputs(), m.Outputs()
	d.labels = map[int]string{}
	for _, match := range labelPattern.FindAllStringSubmatch(notes["names"], -1) {
		class, _ := strconv.Atoi(match[1]) // it is digits
		d.labels[class] = escapePattern.ReplaceAllString(match[2][1:len(match[2])-1], "$1")
	}
	_, err = fmt.Sscanf(notes["imgsz"], "[%d, %d]", &d.size.Y, &d.size.X)
	switch task := notes["task"]; {
	case err != nil || len(d.labels) == 0:
		return d, errors.New("its metadata lacks the names or the imgsz that ultralytics' exports have; examples/infer runs any model")
	case task != "detect" && task != "segment" && task != "pose":
		return d, fmt.Errorf("its task is %q, want one with upright boxes: detect, segment or pose", task)
	case len(inputs) != 1 || len(outputs) == 0 || len(inputs[0].Shape) != 4 || inputs[0].Shape[1] != 3 || inputs[0].Type != "float32":
		return d, fmt.Errorf("it takes %v, want one input of float32 (B,3,H,W); export it without half or int8", inputs)
	}
	shape, out := inputs[0].Shape, outputs[0].Shape
	if d.batch = max(1, shape[0]); min(shape[2], shape[3]) > 0 {
		d.size = image.Pt(shape[3], shape[2])
	} else {
		d.stride, _ = strconv.Atoi(notes["stride"]) // without one, the size is kept
	}
	const mostPixels = 1 << 26
	if min(d.size.X, d.size.Y) < 1 || float64(d.batch)*float64(d.size.X)*float64(d.size.Y) > mostPixels {
		return d, fmt.Errorf("it takes %d pictures of %v, want 1 to %d pixels in all", d.batch, d.size, mostPixels)
	}
	switch {
	case strings.Contains(strings.ToLower(notes["description"]), "detr"):
		d.layout = queries
	case strings.Contains(notes["args"], "'nms': True"), notes["end2end"] == "True", len(out) == 3 && out[2] == 6:
		d.layout = kept
	}
	return d, nil
}

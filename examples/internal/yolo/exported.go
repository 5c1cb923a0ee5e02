package yolo

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// Exported is a detector that ultralytics has exported to ONNX. It treats pictures and boxes as ultralytics does.
type Exported struct {
	Soft bool

	description
	session *onnx.Session
}

// mostObjects is ultralytics' limit for one picture.
const mostObjects = 300

// OpenExported loads a file for a device, or for the CPU if that is nil.
func OpenExported(path string, device machine.Device) (*Exported, error) {
	m, err := onnx.Load(path)
	if err != nil {
		return nil, err
	}
	e := new(Exported)
	if e.description, err = describe(m); err == nil {
		e.session, err = m.Open(onnx.Options{Device: device, Outputs: []string{m.Outputs()[0].Name}})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return e, nil
}

// Close frees the session. Call it before closing the device.
func (e *Exported) Close() error { return e.session.Close() }

// NeedsNMS reports whether the file leaves overlapping boxes for Detect to drop.
func (e *Exported) NeedsNMS() bool { return e.layout == packed }

// Detect returns the objects in a picture, best first. s has a MinScore.
func (e *Exported) Detect(img image.Image, iou float64, s kernels.Suppression) ([]Object, error) {
	input, toPicture := e.prepare(img)
	outputs, err := e.session.Run(context.Background(), input)
	if err != nil {
		return nil, err
	}
	objects, err := e.decode(outputs[0], iou, s)
	objects = slices.DeleteFunc(objects, func(o Object) bool { return !(float32(o.Score) > float32(*s.MinScore)) })
	slices.SortStableFunc(objects, func(a, b Object) int { return cmp.Compare(b.Score, a.Score) })
	objects = objects[:min(len(objects), mostObjects)]
	for i, o := range objects {
		objects[i].Label, objects[i].Box = cmp.Or(e.labels[o.Class], fmt.Sprint(o.Class)), toPicture(o.Box)
	}
	return objects, err
}

// prepare returns the input, and the way back for a box.
func (e *Exported) prepare(img image.Image) (onnx.Tensor, func([4]float64) [4]float64) {
	const grey = 114.0 / 255
	size, fitted, sides := e.size, e.size, [2]float64{float64(img.Bounds().Dx()), float64(img.Bounds().Dy())}
	gain := min(float64(size.X)/sides[0], float64(size.Y)/sides[1])
	if e.layout != queries {
		fitted = image.Pt(max(1, int(math.RoundToEven(gain*sides[0]))), max(1, int(math.RoundToEven(gain*sides[1]))))
	}
	if e.stride > 0 { // the bars are as thin as the stride allows
		size = fitted.Add(image.Pt((size.X-fitted.X)%e.stride, (size.Y-fitted.Y)%e.stride))
	}
	corner, data := size.Sub(fitted).Div(2), slices.Repeat([]float32{grey}, e.batch*3*size.Y*size.X)
	resizeAsOpenCV(data, size, image.Rectangle{Max: fitted}.Add(corner), picture.Canvas(img))
	bars := [2]float64{float64(corner.X), float64(corner.Y)}
	return onnx.Tensor{Data: data, Shape: []int{e.batch, 3, size.Y, size.X}}, func(box [4]float64) [4]float64 {
		for i, v := range box {
			if e.layout == queries {
				box[i] = v * sides[i%2]
			} else {
				box[i] = min(max((v-bars[i%2])/gain, 0), sides[i%2])
			}
		}
		return box
	}
}

// decode returns the objects of the first picture, in the network's units.
func (e *Exported) decode(output onnx.Tensor, iou float64, s kernels.Suppression) (objects []Object, err error) {
	data, _ := output.Data.([]float32)
	shape, numbers := output.Shape, 4+len(e.labels)
	switch {
	case len(data) == 0 || len(shape) != 3:
	case e.layout == packed && shape[1] >= numbers: // masks and keypoints have further rows
		return e.suppress(kernels.ViewOf(data[:numbers*shape[2]], 1, numbers, shape[2]), iou, s)
	case e.layout == kept && shape[2] >= 6:
		for row := range slices.Chunk(data[:shape[1]*shape[2]], shape[2]) {
			box := [4]float64{float64(row[0]), float64(row[1]), float64(row[2]), float64(row[3])}
			objects = append(objects, Object{Class: int(row[5]), Score: float64(row[4]), Box: box})
		}
		return objects, nil
	case e.layout == queries && shape[2] == numbers:
		for row := range slices.Chunk(data[:shape[1]*numbers], numbers) {
			score := slices.Max(row[4:])
			objects = append(objects, Object{Class: slices.Index(row[4:], score), Score: float64(score), Box: corners(row, 1)})
		}
		return objects, nil
	}
	return nil, fmt.Errorf("the model gives %T %v, which is no detector's output for %d classes", output.Data, shape, len(e.labels))
}

func (e *Exported) suppress(output kernels.View[float32], iou float64, s kernels.Suppression) (objects []Object, err error) {
	s.Format, s.BestClass, s.MaxOutput = kernels.CXCYWH, true, mostObjects
	found := make([][]kernels.Detection[float32], 1)
	candidates, err := kernels.Packed(output, s.Format)
	if err == nil && e.Soft {
		err = kernels.BatchSoftNMS(found, candidates, kernels.Decay{Sigma: 0.5}, s)
	} else if err == nil {
		err = kernels.BatchNMS(found, candidates, iou, s)
	}
	for _, d := range found[0] {
		objects = append(objects, Object{Class: d.Class, Score: float64(d.Score), Box: corners(output.Data[d.Index:], output.Shape[2])})
	}
	return objects, err
}

// corners takes a centre and a size, whose numbers lie a step apart.
func corners(box []float32, step int) [4]float64 {
	x, y, w, h := float64(box[0]), float64(box[step]), float64(box[2*step]), float64(box[3*step])
	return [4]float64{x - w/2, y - h/2, x + w/2, y + h/2}
}

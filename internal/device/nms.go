package device

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An NMSCall is the arguments of NMS or soft NMS, which package cuda documents.
type NMSCall struct {
	Boxes, Scores, Classes Arg
	Out                    Detections
	Scratch                Span
	IoU                    float64
	Decay                  *kernels.Decay // makes it soft, and takes the place of IoU
	Options                kernels.Suppression
	// Packed has Out.Places count in the output that [Packed] took Boxes and Scores from.
	Packed bool
}

// Detections are the results of NMS. All but Indices may be absent.
type Detections struct {
	Boxes, Scores, Indices, Classes, Places, Count Arg
}

// all lists the results in the order of OUTPUT in nms.cu.
func (d Detections) all() []Arg {
	return []Arg{
		d.Boxes.named("out.Boxes"), d.Scores.named("out.Scores"), d.Indices.named("out.Indices"),
		d.Classes.named("out.Classes"), d.Places.named("out.Places"), d.Count.named("out.Count"),
	}
}

// NMS suppresses each image of a batch, in launches that depend only on the shapes and options.
func (q Queue) NMS(c NMSCall) error {
	c.Boxes, c.Scores, c.Classes = c.Boxes.named("Boxes"), c.Scores.named("Scores"), c.Classes.named("Classes")
	name, method := "NMS", check.IoU(c.IoU)
	if c.Decay != nil {
		name, method = "SoftNMS", check.Decay(c.Decay.Sigma, c.Decay.IoU)
	}
	plan, err := c.plan()
	if err = cmp.Or(method, err); err == nil && plan.batch > 0 {
		err = c.run(q, plan)
	}
	return check.Named(name, err)
}

// NMSScratch returns the bytes of scratch memory for scores of that type and shape.
func NMSScratch(scores Elem, shape []int) (int, error) {
	plan, err := planNMS(Arg{check.Shape("Scores", shape...), scores}, false)
	return plan.bytes, check.Named("NMSScratch", err)
}

// Packed is kernels.Packed.
func Packed(output Arg, f kernels.BoxFormat) (boxes, scores Arg, err error) {
	output = output.named("output")
	if err := check.Named("Packed", check.Packed(output.Array, f), addressable(output)); err != nil {
		return Arg{}, Arg{}, err
	}
	boxes, scores = output, output
	numbers := check.BoxNumbers(f)
	boxes.Array, _ = output.Transposed(0, numbers)
	scores.Array, _ = output.Transposed(numbers, output.Shape[1]-numbers)
	return boxes, scores, nil
}

// plan checks the arguments.
func (c NMSCall) plan() (nmsPlan, error) {
	p, err := planNMS(c.Scores, c.Options.BestClass)
	if err := cmp.Or(err, c.Options.Validate()); err != nil {
		return p, err
	}
	numbers := check.BoxNumbers(c.Options.Format)
	switch {
	case !slices.Equal(c.Boxes.Shape, []int{p.batch, p.boxes, numbers}):
		return p, wrongShape(c.Boxes, fmt.Sprintf("(%d,%d,%d) for Scores %v", p.batch, p.boxes, numbers, c.Scores.Shape))
	case !c.Classes.Absent() && len(c.Scores.Shape) != 2:
		return p, wrongShape(c.Scores, "(B,N) when each box has one class")
	case !c.Classes.Absent() && !slices.Equal(c.Classes.Shape, c.Scores.Shape):
		return p, wrongShape(c.Classes, fmt.Sprintf("%v like Scores", c.Scores.Shape))
	case c.Scratch.Bytes < p.bytes:
		return p, fmt.Errorf("%w: scratch has %d bytes, want %d, as NMSScratch says", kernels.ErrShape, c.Scratch.Bytes, p.bytes)
	case len(c.Out.Indices.Shape) != 2:
		return p, wrongShape(c.Out.Indices.named("out.Indices"), "(B,K)")
	}
	rows, results := []int{p.batch, c.Out.Indices.Shape[1]}, c.Out.all()
	for i, want := range [][]int{{rows[0], rows[1], numbers}, rows, rows, rows, rows, rows[:1]} {
		if result := results[i]; !result.Absent() && !slices.Equal(result.Shape, want) {
			return p, wrongShape(result, want)
		}
	}
	// One axis could not count all the scratch memory.
	scratch := check.Array{Name: "scratch", Shape: []int{p.batch, p.bytes / max(p.batch, 1) / scratchUnit},
		Base: uintptr(c.Scratch.Ptr), Len: p.bytes / scratchUnit, Size: scratchUnit}
	written, read := append(slices.Clone(results), Arg{Array: scratch}), []Arg{c.Boxes, c.Scores}
	if !c.Classes.Absent() {
		read = append(read, c.Classes)
	}
	return p, cmp.Or(addressable(written...), addressable(read...), check.Memory(described(written...), described(read...)...))
}

// minScore is NaN for no limit.
func (c NMSCall) minScore() float64 { return *cmp.Or(c.Options.MinScore, new(math.NaN())) }

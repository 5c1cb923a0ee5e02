package device

import (
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
)

// Samples are the arguments of a level of weighted samples, or their gradients. Weights may be absent.
type Samples struct{ Source, Positions, Weights Arg }

// A Weighing is a sum of weighted samples, or the columns of a deformable convolution.
type Weighing struct {
	weighted.Sum
	filter *check.Deformation // whose points are kept apart, and give the positions their origins
}

// Columns returns the samples of a convolution, as an array (N,C,points,pixels).
func Columns(d check.Deformation) Weighing {
	channels, pixels, points, plane := d.Inputs/d.OffsetGroups, d.Pixels(), d.Points(), weighted.PlaneOf(&d)
	planes := func(each, perHead, pixels int) weighted.Layout {
		return weighted.Layout{Item: d.OffsetGroups * perHead * pixels, Head: perHead * pixels, Row: 1, Point: each * pixels, Channel: pixels}
	}
	level := weighted.Level{Plane: plane, Points: points, Source: planes(0, channels, plane.Pixels()), Positions: planes(2, 2*points, pixels), Weights: planes(1, points, pixels)}
	level.Positions.First, level.Positions.Channel = pixels, -pixels // y comes first
	result := planes(1, channels*points, pixels)
	result.Channel *= points
	return Weighing{weighted.Sum{Items: d.Items, Heads: d.OffsetGroups, Queries: pixels, Channels: channels, Levels: []weighted.Level{level}, Result: result}, &d}
}

// field is a Field of weighted.cu.
func field(ptr Ptr, e Elem, l weighted.Layout) Array {
	if ptr == 0 {
		return Array{}
	}
	return Array{ptr + Ptr(l.First*e.Size()), e, l.Item, l.Channel, [3]int{l.Row, l.Point, l.Head}}
}

func (a Arg) field(l weighted.Layout) Array { return field(a.Ptr(), a.Elem, l) }

// launch runs a kernel that takes LEVEL, and then more.
func (w Weighing) launch(q Queue, kernel string, l weighted.Level, in Samples, more ...any) error {
	f, summed, apart := check.Deformation{Out: [2]int{1, 1}, Size: [2]int{1, 1}}, l.Points, 1
	if w.filter != nil {
		f, summed, apart = *w.filter, 1, l.Points
	}
	// Neighbouring threads read neighbouring channels, or else take neighbouring queries.
	tasks, team := w.Items*w.Heads*apart*w.Queries, 0
	if l.Source.Channel == 1 {
		team = bits.Len(uint(min(w.Channels, 32) - 1))
	}
	args := []any{tasks, w.Channels, summed, team, Divisor(w.Queries), Divisor(apart), Divisor(w.Heads), Divisor(f.Out[0]), Divisor(f.Size[0])}
	for axis, frame := range l.Frames {
		args = append(args, l.Size[axis], frame.Half, frame.Centre, f.Stride[axis], f.Pad[axis], f.Dilation[axis])
	}
	return q.Each(in.Source.Elem.Kernel(kernel), tasks<<team, args, in.Source.field(l.Source), in.Positions.field(l.Positions), in.Weights.field(l.Weights), more)
}

// Weigh writes the result in a launch for each level. in has the arguments of each, or those of all.
func (q Queue) Weigh(w Weighing, dst Arg, in ...Samples) error {
	for i, l := range w.Levels {
		if err := w.launch(q, "weigh", l, in[i%len(in)], dst.field(w.Result), i > 0); err != nil {
			return err
		}
	}
	return nil
}

// WeighGrad writes the gradients that are not absent, for levels that share their arguments.
func (q Queue) WeighGrad(w Weighing, d Samples, dDst Arg, in Samples) error {
	var whole layout
	if !d.Source.Absent() {
		whole = layoutOf(d.Source.As(d.Source.Len), "x")
	}
	return q.sum(func(dSource, _ layout) error {
		for _, l := range w.Levels {
			err := w.launch(q, "weigh_grad", l, in, dDst.field(w.Result), field(dSource.Ptr, dSource.Elem, l.Source),
				d.Positions.field(l.Positions).Ptr, d.Weights.field(l.Weights).Ptr)
			if err != nil {
				return err
			}
		}
		return nil
	}, whole, layout{})
}

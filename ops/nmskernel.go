package ops

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The outputs of NMS. Each but the count is (B,K), and the integers are padded with -1.
const (
	indicesOut = iota // the row of each box
	classesOut        // its class
	placesOut         // the place of its score in the image's part of the input
	countOut          // the number of boxes kept
	decayedOut        // its score, only if NMS is soft
)

// nmsKernel takes boxes, scores and perhaps classes, or else one packed input, to those outputs.
type nmsKernel struct {
	IoU          float64
	Soft, Packed bool
	Decay        Decay

	Format      BoxFormat
	HasMinScore bool
	MinScore    float64
	Rows        int // K
	MaxPerClass int
	Threads     int
	BestClass   bool
}

func (nmsKernel) ReadsAnyStrides() {}
func (nmsKernel) Skims()           {}

func (k nmsKernel) options() Suppression {
	s := Suppression{Format: k.Format, MaxOutput: k.Rows, MaxPerClass: k.MaxPerClass, Threads: k.Threads, BestClass: k.BestClass}
	if k.HasMinScore {
		s.MinScore = &k.MinScore
	}
	return s
}

func (k nmsKernel) ScratchBytes(in []op.Form) (int, error) {
	shape := in[min(1, len(in)-1)].Shape
	if k.Packed {
		shape = []int{shape[0], shape[2], shape[1] - check.BoxNumbers(k.Format)}
	}
	if k.BestClass {
		shape = shape[:2]
	}
	return device.NMSScratch(in[0].Elem(), shape)
}

func (k nmsKernel) LaunchAll(q device.Queue, out, in []op.Tensor) (err error) {
	scratch := in[len(in)-1]
	c := device.NMSCall{
		Boxes: in[0].Arg(), Scores: in[1].Arg(),
		Out: device.Detections{
			Indices: out[indicesOut].Arg(), Classes: out[classesOut].Arg(), Places: out[placesOut].Arg(), Count: out[countOut].Arg(),
		},
		Scratch: device.Span{Ptr: scratch.Ptr, Bytes: scratch.Size()}, IoU: k.IoU, Options: k.options(), Packed: k.Packed,
	}
	if k.Soft {
		c.Decay, c.Out.Scores = &k.Decay, out[decayedOut].Arg()
	}
	if len(in) == 4 {
		c.Classes = in[2].Arg()
	}
	if k.Packed {
		if c.Boxes, c.Scores, err = device.Packed(in[0].Arg(), k.Format); err != nil {
			return err
		}
	}
	return q.NMS(c)
}

func (k nmsKernel) RunAll(out, in []op.Tensor) error {
	return op.ByType(in[0], runNMS[float32], runNMS[float64])(k, out, in)
}

func runNMS[T kernels.Float](k nmsKernel, out, in []op.Tensor) error {
	c, place, err := candidatesOf[T](k, in)
	if err != nil {
		return err
	}
	kept := make([][]kernels.Detection[T], in[0].Shape[0])
	memory, giveBack := scratch.Borrow[kernels.Detection[T]](len(kept) * k.Rows)
	defer giveBack()
	for b := range kept {
		kept[b] = item(memory, b, len(kept))
	}
	if k.Soft {
		err = kernels.BatchSoftNMS(kept, c, k.Decay, k.options())
	} else {
		err = kernels.BatchNMS(kept, c, k.IoU, k.options())
	}
	if err != nil {
		return err
	}
	indices, classes, places := op.Data[int](out[indicesOut]), op.Data[int](out[classesOut]), op.Data[int](out[placesOut])
	var decayed []T
	if k.Soft {
		decayed = op.Flat[T](out[decayedOut])
		clear(decayed)
	}
	for b, found := range kept {
		op.Data[int](out[countOut])[b] = len(found)
		at := b * k.Rows
		for _, d := range found {
			indices[at], classes[at], places[at] = d.Index, d.Class, place[0]+d.Index*place[1]+d.Class*place[2]
			if k.Soft {
				decayed[at] = d.Score
			}
			at++
		}
		for ; at < (b+1)*k.Rows; at++ {
			indices[at], classes[at], places[at] = -1, -1, -1
		}
	}
	return nil
}

// candidatesOf also returns the place of the first score, and its steps by box and by class.
func candidatesOf[T kernels.Float](k nmsKernel, in []op.Tensor) (c kernels.Candidates[T], place [3]int, err error) {
	if k.Packed {
		n := in[0].Shape[2]
		c, err = kernels.Packed(op.View[T](in[0]), k.Format)
		return c, [3]int{check.BoxNumbers(k.Format) * n, 1, n}, err
	}
	c.Boxes, c.Scores = op.View[T](in[0]), op.View[T](in[1])
	if len(in) == 3 {
		c.Classes = kernels.ViewOf(integers(in[2]), in[2].Shape...)
	}
	if len(c.Scores.Shape) == 3 {
		return c, [3]int{0, c.Scores.Shape[2], 1}, nil
	}
	return c, [3]int{0, 1, 0}, nil
}

// item returns part i of n equal parts.
func item[E any](all []E, i, n int) []E {
	size := len(all) / n
	return all[i*size : (i+1)*size]
}

// decay takes the scores that were kept and what they decayed to, and copies the latter.
type decay struct{ op.Copy }

func (decay) Backward(i int) op.Kernel {
	if i > 0 {
		return nil
	}
	return decayGrad{}
}

type decayGrad struct{}

func (decayGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, scaleByDecay[float32], scaleByDecay[float64])(out, in)
	return nil
}

func (decayGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.DecayGrad(out.Elem(), out.Size(), out.Ptr, in[0].Ptr, in[1].Ptr, in[2].Ptr)
}

func scaleByDecay[T kernels.Float](out op.Tensor, in []op.Tensor) {
	dScores, decayed, dDecayed := op.Flat[T](out), op.Flat[T](in[1]), op.Flat[T](in[2])
	for i, score := range op.Flat[T](in[0]) {
		if dScores[i] = 0; score != 0 {
			dScores[i] = decayed[i] / score * dDecayed[i]
		}
	}
}

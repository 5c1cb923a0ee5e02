package device

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/spline"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A Spline plans the launches of spline.cu for a batch. All its arrays are row-major.
type Spline struct {
	*spline.Spline
	Items int
	Elem  Elem
	// Table holds what [SplineTable] returns, and Scratch has [Spline.ScratchBytes].
	Table, Scratch Ptr
}

// SplineTable returns the numbers that the kernels need of a spline.
func SplineTable(s *spline.Spline) (table []float64) {
	for _, c := range s.Controls {
		table = append(table, c[:]...)
	}
	return append(table, s.Solution...)
}

func (s Spline) solution() Ptr { return s.Table + Ptr(2*len(s.Controls)*8) }

// groups is the number of blocks along y.
func (s Spline) groups() int {
	const groupItems, most = 4, 1<<16 - 1 // beyond which the kernels loop
	return min(ints.CeilDiv(s.Items, groupItems), most)
}

// parts is how many blocks share the pixels in one sum of the gradient.
func (s Spline) parts() int {
	const enoughBlocks, leastPixels = 2048, 8 * Threads
	return min(ints.CeilDiv(s.Pixels(), leastPixels), ints.CeilDiv(enoughBlocks, s.Terms()*s.groups()))
}

// ScratchBytes is enough for either pass.
func (s Spline) ScratchBytes() int { return s.parts() * s.Items * s.Terms() * 2 * 8 }

func (s Spline) parameters() []any {
	return []any{len(s.Controls), s.X.Length, s.Pixels(), s.X.First, s.X.Step, s.Y.First, s.Y.Step, s.Table, s.Items}
}

// SplineGrid fills grid from points, in two launches.
func (q Queue) SplineGrid(grid, points Ptr, s Spline) error {
	const mostBlocks = 1 << 16
	err := q.Run(s.Elem.Kernel("spline_coefficients"), min(ints.CeilDiv(2*s.Items*s.Terms(), Threads), mostBlocks), 1,
		s.Items, len(s.Controls), s.Scratch, points, s.solution())
	if err != nil {
		return err
	}
	return q.Run(s.Elem.Kernel("spline_grid"), min(ints.CeilDiv(s.Pixels(), Threads), mostBlocks), s.groups(), s.parameters(), grid, s.Scratch)
}

// SplineGridGrad gives the gradient of the points, in two launches.
func (q Queue) SplineGridGrad(dPoints, dGrid Ptr, s Spline) error {
	if err := q.Run(s.Elem.Kernel("spline_sums"), s.parts()*s.Terms(), s.groups(), s.parameters(), s.Scratch, dGrid); err != nil {
		return err
	}
	return q.Each(s.Elem.Kernel("spline_points_grad"), 2*s.Items*len(s.Controls), s.Items, len(s.Controls), s.parts(), dPoints, s.Scratch, s.solution())
}

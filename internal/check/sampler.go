package check

import (
	"fmt"
	"slices"
)

// Sizes are the lengths on which a call's arguments agree.
type Sizes struct {
	Rank            int // 2 for images, 3 for volumes
	Batch, Channels int
	In, Out         [3]int // along x, y and z; z is 1 on images
	Projective      bool   // theta is a homography
}

// SingleLength is the longest axis on which float32 places a position to a
// thousandth of a pixel.
const SingleLength = 1 << 14

// NeedsDouble reports whether float32 is too coarse for positions in the source.
func (s *Sizes) NeedsDouble() bool { return slices.Max(s.In[:]) > SingleLength }

// Sample checks the arguments of a sampler's forward pass.
func Sample(g Guide, dst, src, guide Array) (Sizes, error) {
	if err := Memory([]Array{dst}, src, guide); err != nil {
		return Sizes{}, err
	}
	return sampleSizes(g, dst, src, guide)
}

// SampleGrad checks the arguments of a sampler's backward pass.
func SampleGrad(g Guide, dSrc, dGuide, dDst, src, guide Array) (Sizes, error) {
	if err := Memory([]Array{dSrc, dGuide}, dDst, src, guide); err != nil {
		return Sizes{}, err
	}
	sizes, err := sampleSizes(g, dDst, src, guide)
	if err != nil {
		return sizes, err
	}
	if err := gradientOf(dSrc, src); err != nil {
		return sizes, err
	}
	return sizes, gradientOf(dGuide, guide)
}

// AffineGrid checks the arguments of AffineGrid.
func AffineGrid(grid, theta Array) (Sizes, error) {
	if err := Memory([]Array{grid}, theta); err != nil {
		return Sizes{}, err
	}
	return gridSizes(grid, theta)
}

// WarpPositions checks the arguments of WarpPositions.
func WarpPositions(positions, theta Array, source []int) (Sizes, error) {
	sizes, err := AffineGrid(positions, theta)
	if err != nil {
		return sizes, err
	}
	if len(source) != sizes.Rank || slices.Min(source) < 1 {
		return sizes, Shape("source", source...).wrongShape("(%s), each at least 1", axisNames[sizes.Rank])
	}
	sizes.In = xyz(source)
	return sizes, nil
}

// AffineGridGrad checks the arguments of AffineGridGrad, which has no theta.
func AffineGridGrad(dTheta, dGrid Array) (Sizes, error) {
	if err := Memory([]Array{dTheta}, dGrid); err != nil || dTheta.Absent() {
		return Sizes{}, err
	}
	sizes, err := gridSizes(dGrid, dTheta)
	if err == nil && sizes.Projective {
		err = dTheta.wrongShape("(N,2,3) or (N,3,4); a homography's gradient needs ProjectiveGridGrad")
	}
	return sizes, err
}

// ProjectiveGridGrad checks the arguments of ProjectiveGridGrad.
func ProjectiveGridGrad(dTheta, dGrid, theta Array) (Sizes, error) {
	if err := Memory([]Array{dTheta}, dGrid, theta); err != nil {
		return Sizes{}, err
	}
	sizes, err := gridSizes(dGrid, theta)
	if err != nil {
		return sizes, err
	}
	return sizes, gradientOf(dTheta, theta)
}

// OutputShape returns the shape of a sampler's result. size is (H, W) or
// (D, H, W), and is ignored for a guide that has its own.
func OutputShape(g Guide, src, guide Array, size []int) ([]int, error) {
	if err := Memory(nil, src, guide); err != nil {
		return nil, err
	}
	sizes, err := inputSizes(g, src, guide)
	if err != nil {
		return nil, err
	}
	if own := guides[g].size; own != nil {
		size = own(guide)
	} else if err := outputSize(size, sizes.Rank); err != nil {
		return nil, err
	}
	shape := append([]int{sizes.Batch, sizes.Channels}, size...)
	return shape, Shape("the result", shape...).Readable()
}

// GridShape returns the shape of the grid that theta gives at a size.
func GridShape(theta Array, size []int) ([]int, error) {
	rank := thetaRank(theta)
	if rank == 0 {
		return nil, theta.wrongShape("(N,2,3), (N,3,3) or (N,3,4)")
	}
	if err := outputSize(size, rank); err != nil {
		return nil, err
	}
	shape := slices.Concat(theta.Shape[:1], size, []int{rank})
	return shape, Shape("the grid", shape...).Readable()
}

// The wanted shapes, as messages spell them, by rank.
var (
	axisNames   = [...]string{2: "H,W", 3: "D,H,W"}
	thetaShapes = [...]string{2: "(N,2,3) or (N,3,3)", 3: "(N,3,4)"}
)

func outputSize(size []int, rank int) error {
	if len(size) != rank || slices.Min(size) < 1 {
		return Shape("size", size...).wrongShape("(%s), each at least 1", axisNames[rank])
	}
	return nil
}

// thetaRank returns the number of axes that theta maps, or 0 if it is no theta.
func thetaRank(theta Array) int {
	if len(theta.Shape) != 3 {
		return 0
	}
	switch [2]int(theta.Shape[1:]) {
	case [2]int{2, 3}, [2]int{3, 3}:
		return 2
	case [2]int{3, 4}:
		return 3
	}
	return 0
}

// xyz reverses the spatial lengths of a shape.
func xyz(lengths []int) [3]int {
	out := [3]int{1, 1, 1}
	for i, n := range lengths {
		out[len(lengths)-1-i] = n
	}
	return out
}

func inputSizes(g Guide, src, guide Array) (Sizes, error) {
	if !g.known() {
		return Sizes{}, g.unknown()
	}
	rules, rank := &guides[g], len(src.Shape)-2
	switch {
	case rank != 2 && (rank != 3 || !rules.volumes):
		return Sizes{}, src.wrongShape("%s", rules.sources)
	case slices.Contains(src.Shape[2:], 0):
		return Sizes{}, src.wrongShape("at least one pixel")
	}
	sizes := Sizes{Rank: rank, Channels: src.Shape[1], In: xyz(src.Shape[2:])}
	if err := rules.input(&sizes, src, guide); err != nil {
		return Sizes{}, err
	}
	batch := src.Shape[0]
	if batch == 1 {
		batch = guide.Shape[0]
	} else if guide.Shape[0] != 1 && guide.Shape[0] != batch {
		return Sizes{}, guide.wrongShape("a batch of 1 or %d for %s %v", batch, src.Name, src.Shape)
	}
	sizes.Batch = batch
	return sizes, nil
}

func sampleSizes(g Guide, dst, src, guide Array) (Sizes, error) {
	s, err := inputSizes(g, src, guide)
	switch {
	case err != nil:
		return s, err
	case len(dst.Shape) != s.Rank+2 || dst.Shape[0] != s.Batch || dst.Shape[1] != s.Channels:
		return s, dst.wrongShape("(%d,%d,%s) for %s %v and %s %v",
			s.Batch, s.Channels, axisNames[s.Rank], src.Name, src.Shape, guide.Name, guide.Shape)
	}
	rules := &guides[g]
	switch {
	case rules.size != nil && !slices.Equal(dst.Shape[2:], rules.size(guide)):
		return s, dst.wrongShape("%v for %s %v", slices.Concat(dst.Shape[:2], rules.size(guide)), guide.Name, guide.Shape)
	case rules.square && dst.Shape[2] != dst.Shape[3]:
		return s, dst.wrongShape("square patches (%d,%d,P,P)", s.Batch, s.Channels)
	}
	s.Out = xyz(dst.Shape[2:])
	return s, nil
}

func gridSizes(grid, theta Array) (Sizes, error) {
	rank := thetaRank(theta)
	switch {
	case rank == 0:
		return Sizes{}, theta.wrongShape("(N,2,3), (N,3,3) or (N,3,4)")
	case len(grid.Shape) != rank+2 || grid.Shape[rank+1] != rank:
		return Sizes{}, grid.wrongShape("(N,%s,%d) for %s %v", axisNames[rank], rank, theta.Name, theta.Shape)
	case theta.Shape[0] != 1 && theta.Shape[0] != grid.Shape[0]:
		return Sizes{}, theta.wrongShape("a batch of 1 or %d for %s %v", grid.Shape[0], grid.Name, grid.Shape)
	}
	return Sizes{Rank: rank, Batch: grid.Shape[0], Out: xyz(grid.Shape[1 : 1+rank]), Projective: theta.Shape[1] > rank}, nil
}

func gradientOf(gradient, of Array) error {
	if gradient.Absent() || slices.Equal(gradient.Shape, of.Shape) {
		return nil
	}
	return gradient.wrongShape("%v like %s", of.Shape, of.Name)
}

// Fills checks the values of a Sampling's Fills against the source.
func Fills(values []float64, channels int) error {
	if len(values) != 0 && len(values) != channels {
		return fmt.Errorf("%w: Fills has %d values, want one for each of the source's %d channels, or none", ErrOption, len(values), channels)
	}
	return nil
}

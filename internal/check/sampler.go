package check

import (
	"fmt"
	"math"
	"slices"
)

// A Guide is the argument that tells a sampler where to read.
type Guide int

// The guides of GridSample, Warp and Patches.
const (
	Grid Guide = iota
	Theta
	Keypoints
)

// String returns the name of the argument.
func (g Guide) String() string { return [...]string{"grid", "theta", "keypoints"}[g] }

// GradName returns the name of the argument's gradient.
func (g Guide) GradName() string { return [...]string{"dGrid", "dTheta", "dKeypoints"}[g] }

// Sizes are the lengths on which a call's arguments agree.
type Sizes struct {
	Rank            int // 2 for images, 3 for volumes
	Batch, Channels int
	In, Out         [3]int // along x, y and z; z is 1 on images
	Projective      bool   // theta is a homography
}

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

// Magnification checks the ratio of a patch's side to its keypoint's size.
func Magnification(m float64) error {
	if !(m > 0) || math.IsInf(m, 0) {
		return fmt.Errorf("%w: magnification is %v, want a finite number above 0", ErrOption, m)
	}
	return nil
}

// Antialias checks that the guide says how large an output pixel is.
func Antialias(g Guide, antialias bool) error {
	if antialias && g == Grid {
		return fmt.Errorf("%w: Antialias is set, want it only in Warp and Patches", ErrOption)
	}
	return nil
}

// OutputShape returns the shape of a sampler's result. size is (H, W) or
// (D, H, W), and is ignored for a Grid, which has its own.
func OutputShape(g Guide, src, guide Array, size []int) ([]int, error) {
	if err := Memory(nil, src, guide); err != nil {
		return nil, err
	}
	sizes, err := inputSizes(g, src, guide)
	if err != nil {
		return nil, err
	}
	if g == Grid {
		size = guide.Shape[1 : 1+sizes.Rank]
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
	rank := len(src.Shape) - 2
	switch {
	case g == Keypoints && rank != 2:
		return Sizes{}, src.wrongShape("(1,C,H,W) or (K,C,H,W)")
	case rank != 2 && rank != 3:
		return Sizes{}, src.wrongShape("(N,C,H,W) or (N,C,D,H,W)")
	case slices.Contains(src.Shape[2:], 0):
		return Sizes{}, src.wrongShape("at least one pixel")
	case g == Grid && (len(guide.Shape) != rank+2 || guide.Shape[rank+1] != rank):
		return Sizes{}, guide.wrongShape("(N,%s,%d) for %s %v", axisNames[rank], rank, src.Name, src.Shape)
	case g == Theta && thetaRank(guide) != rank:
		return Sizes{}, guide.wrongShape("%s for %s %v", thetaShapes[rank], src.Name, src.Shape)
	case g == Keypoints && (len(guide.Shape) != 2 || guide.Shape[1] != 4):
		return Sizes{}, guide.wrongShape("(K,4)")
	}
	batch := src.Shape[0]
	if batch == 1 {
		batch = guide.Shape[0]
	} else if guide.Shape[0] != 1 && guide.Shape[0] != batch {
		return Sizes{}, guide.wrongShape("a batch of 1 or %d for %s %v", batch, src.Name, src.Shape)
	}
	return Sizes{
		Rank: rank, Batch: batch, Channels: src.Shape[1], In: xyz(src.Shape[2:]),
		Projective: g == Theta && guide.Shape[1] > rank,
	}, nil
}

func sampleSizes(g Guide, dst, src, guide Array) (Sizes, error) {
	s, err := inputSizes(g, src, guide)
	switch {
	case err != nil:
		return s, err
	case len(dst.Shape) != s.Rank+2 || dst.Shape[0] != s.Batch || dst.Shape[1] != s.Channels:
		return s, dst.wrongShape("(%d,%d,%s) for %s %v and %s %v",
			s.Batch, s.Channels, axisNames[s.Rank], src.Name, src.Shape, guide.Name, guide.Shape)
	case g == Grid && !slices.Equal(dst.Shape[2:], guide.Shape[1:1+s.Rank]):
		return s, dst.wrongShape("%v for %s %v", slices.Concat(dst.Shape[:2], guide.Shape[1:1+s.Rank]), guide.Name, guide.Shape)
	case g == Keypoints && dst.Shape[2] != dst.Shape[3]:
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

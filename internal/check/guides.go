package check

import (
	"fmt"
	"math"
)

// A Guide is the kind of argument that tells a sampler where to read.
type Guide int

// The guides of GridSample, Warp, Patches and Displace.
const (
	Grid Guide = iota
	Theta
	Keypoints
	Flow
)

// guideRules are all that the checks know of one kind of guide.
type guideRules struct {
	name, gradName string
	sources        string // the shapes of source that it takes, as a message spells them
	volumes        bool   // are among them
	antialias      bool   // it says how large an output pixel is
	square         bool   // the output must be

	// input checks the guide's shape, apart from its batch, and adds to s what that tells.
	input func(s *Sizes, src, guide Array) error
	// size, unless nil, returns the size of output that the guide dictates.
	size func(guide Array) []int
}

const anySource = "(N,C,H,W) or (N,C,D,H,W)"

var guides = [...]guideRules{
	Grid: {
		name: "grid", gradName: "dGrid", sources: anySource, volumes: true,
		input: func(s *Sizes, src, grid Array) error {
			if len(grid.Shape) != s.Rank+2 || grid.Shape[s.Rank+1] != s.Rank {
				return grid.wrongShape("(N,%s,%d) for %s %v", axisNames[s.Rank], s.Rank, src.Name, src.Shape)
			}
			return nil
		},
		size: func(grid Array) []int { return grid.Shape[1 : len(grid.Shape)-1] },
	},
	Theta: {
		name: "theta", gradName: "dTheta", sources: anySource, volumes: true, antialias: true,
		input: func(s *Sizes, src, theta Array) error {
			if thetaRank(theta) != s.Rank {
				return theta.wrongShape("%s for %s %v", thetaShapes[s.Rank], src.Name, src.Shape)
			}
			s.Projective = theta.Shape[1] > s.Rank
			return nil
		},
	},
	Keypoints: {
		name: "keypoints", gradName: "dKeypoints", sources: "(1,C,H,W) or (K,C,H,W)", antialias: true, square: true,
		input: func(_ *Sizes, _, keypoints Array) error {
			if len(keypoints.Shape) != 2 || keypoints.Shape[1] != 4 {
				return keypoints.wrongShape("(K,4)")
			}
			return nil
		},
	},
	Flow: {
		name: "flow", gradName: "dFlow", sources: anySource, volumes: true,
		input: func(s *Sizes, src, flow Array) error {
			if len(flow.Shape) != s.Rank+2 || flow.Shape[1] != s.Rank {
				return flow.wrongShape("(N,%d,%s) for %s %v", s.Rank, axisNames[s.Rank], src.Name, src.Shape)
			}
			return nil
		},
		size: func(flow Array) []int { return flow.Shape[2:] },
	},
}

func (g Guide) known() bool { return g >= 0 && int(g) < len(guides) && guides[g].input != nil }

func (g Guide) unknown() error { return fmt.Errorf("%w: no rules for the sampler's %v", ErrOption, g) }

// String returns the name of the argument.
func (g Guide) String() string {
	if !g.known() {
		return fmt.Sprintf("Guide(%d)", int(g))
	}
	return guides[g].name
}

// GradName returns the name of the argument's gradient.
func (g Guide) GradName() string {
	if !g.known() {
		return "d" + g.String()
	}
	return guides[g].gradName
}

// Antialias checks that the guide says how large an output pixel is.
func Antialias(g Guide, antialias bool) error {
	switch {
	case !g.known():
		return g.unknown()
	case antialias && !guides[g].antialias:
		return fmt.Errorf("%w: Antialias is set, want it only in Warp and Patches", ErrOption)
	}
	return nil
}

// Magnification checks the ratio of a patch's side to its keypoint's size.
func Magnification(m float64) error {
	if !(m > 0) || math.IsInf(m, 0) {
		return fmt.Errorf("%w: magnification is %v, want a finite number above 0", ErrOption, m)
	}
	return nil
}

package kernels

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
)

// BoxFormat says what the numbers of a box mean.
type BoxFormat int

const (
	// XYXY is two opposite corners, x1, y1, x2, y2, in either order.
	XYXY BoxFormat = iota
	// XYWH is a corner, then the width and height. The other corner is (x+w, y+h).
	XYWH
	// CXCYWH is the centre, then the width and height. The corners are (x±w/2, y±h/2).
	CXCYWH
	// CXCYWHA is five numbers: a CXCYWH box, then the degrees by which it is turned
	// about its centre, clockwise on the screen. It is OpenCV's RotatedRect.
	CXCYWHA
	// XYZXYZ is six numbers: two opposite corners in a volume, x1, y1, z1, x2, y2, z2.
	XYZXYZ
)

// String returns the name of the format's constant.
func (f BoxFormat) String() string {
	switch f {
	case XYXY:
		return "XYXY"
	case XYWH:
		return "XYWH"
	case CXCYWH:
		return "CXCYWH"
	case CXCYWHA:
		return "CXCYWHA"
	case XYZXYZ:
		return "XYZXYZ"
	}
	return fmt.Sprintf("BoxFormat(%d)", int(f))
}

// Suppression holds the options of [NMS]. The zero value takes boxes by their
// corners and sets no limits, as torchvision's nms does.
type Suppression struct {
	// Format says what the numbers of a box mean.
	Format BoxFormat
	// MinScore keeps only scores strictly above it, after it is rounded to the
	// scores' type. Nil sets no limit; new(0.25) makes a value.
	MinScore *float64
	// MaxOutput is the most boxes kept, over all classes. 0 sets no limit.
	MaxOutput int
	// MaxPerClass is the most boxes kept of any one class. 0 sets no limit.
	MaxPerClass int
	// Threads is the most goroutines that a call works on at once, the caller's
	// among them. 0 means GOMAXPROCS. It changes no result. One image takes one
	// goroutine, so this bounds a batch.
	Threads int
	// BestClass makes a box that has a score for each class compete only in its best
	// one: the first of those with its greatest score, NaNs aside. It changes nothing
	// where a box has one score.
	BestClass bool
}

// Validate returns an error that wraps [ErrOption] if a field is out of range.
func (s Suppression) Validate() error {
	switch {
	case check.BoxNumbers(s.Format) == 0:
		return check.BoxFormat(s.Format)
	case s.MinScore != nil && math.IsNaN(*s.MinScore):
		return fmt.Errorf("%w: MinScore is NaN, want a number, or nil for no limit", ErrOption)
	case s.MaxOutput < 0:
		return fmt.Errorf("%w: MaxOutput is %d, want a count, or 0 for no limit", ErrOption, s.MaxOutput)
	case s.MaxPerClass < 0:
		return fmt.Errorf("%w: MaxPerClass is %d, want a count, or 0 for no limit", ErrOption, s.MaxPerClass)
	case s.Threads < 0:
		return fmt.Errorf("%w: Threads is %d, want a count, or 0 for GOMAXPROCS", ErrOption, s.Threads)
	}
	return nil
}

// Decay says how [SoftNMS] lowers the score of a box that overlaps a better one.
type Decay struct {
	// Sigma above 0 multiplies the score by exp(-IoU²/Sigma). 0.5 is usual.
	Sigma float64
	// IoU counts only if Sigma is 0. The score is then multiplied by 1-IoU where
	// the boxes' IoU is strictly above this.
	IoU float64
}

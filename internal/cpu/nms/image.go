package nms

import (
	"math"
	"sync"
)

// A Table is a matrix in a slice, with a row for each box.
type Table[E any] struct {
	Data          []E
	Rows, Columns int
	Down, Across  int // the strides
}

func (t *Table[E]) at(row, column int) E { return t.Data[row*t.Down+column*t.Across] }

// flat returns the elements in row-major order, if they lie so.
func (t *Table[E]) flat() (elements []E, ok bool) {
	if t.Rows > 1 && t.Down != t.Columns || t.Columns > 1 && t.Across != 1 {
		return nil, false
	}
	return t.Data[:t.Rows*t.Columns], true
}

// An Image is a detector's output for one image, in any layout.
type Image[T Float] struct {
	Boxes, Scores Table[T]   // Scores has a column for each class
	Labels        Table[int] // one column, or none
	BestClass     bool
	Soft          bool
	Sigma         float64
}

// A selector makes a Problem of an Image.
type selector[T Float] struct {
	boxes, scores []T
	classes       []int
	origins       []int32 // the box of each candidate
	maxima        [tileBoxes]T

	indices []int
	kept    []Scored[T]
}

// tileBoxes is few enough boxes that their scores are still in cache when they are read again.
const tileBoxes = 1024

var selectors32, selectors64 = sync.Pool{New: func() any { return new(selector[float32]) }}, sync.Pool{New: func() any { return new(selector[float64]) }}

// Solve runs p on the candidates of an image, and reports the boxes that are kept, in order.
func Solve[T Float](im *Image[T], p Problem[T], keep func(index, class int, score T)) {
	pool := byType[T](&selectors32, &selectors64)
	s := pool.Get().(*selector[T])
	defer pool.Put(s)

	boxes, flatBoxes := im.Boxes.flat()
	scores, flatScores := im.Scores.flat()
	labels, flatLabels := im.Labels.flat()
	inPlace := flatBoxes && flatScores && flatLabels && im.Scores.Columns == 1
	if !inPlace {
		s.fill(im, p.LowestScore)
		boxes, scores, labels = s.boxes, s.scores, s.classes
	}
	if p.Numbers, p.Scores = boxes, scores; im.Scores.Columns+im.Labels.Columns > 1 {
		p.Classes = labels
	}
	report := func(i int, score T) {
		class := 0
		if p.Classes != nil {
			class = p.Classes[i]
		}
		if !inPlace {
			i = int(s.origins[i])
		}
		keep(i, class, score)
	}
	if im.Soft {
		s.kept = AppendSoft(s.kept[:0], p, im.Sigma)
		for _, box := range s.kept {
			report(int(box.Index), box.Score)
		}
		return
	}
	s.indices = Append(s.indices[:0], p)
	for _, i := range s.indices {
		report(i, scores[i])
	}
}

// fill lists the candidates that score at least lowest, by box and then by class. Most boxes
// have none, which their greatest score shows.
func (s *selector[T]) fill(im *Image[T], lowest T) {
	s.boxes, s.scores, s.classes, s.origins = s.boxes[:0], s.scores[:0], s.classes[:0], s.origins[:0]
	scores := &im.Scores
	for first := 0; first < scores.Rows; first += tileBoxes {
		maxima := s.maxima[:min(tileBoxes, scores.Rows-first)]
		maximaOf(maxima, scores, first)
		for i, most := range maxima {
			if most < lowest {
				continue
			}
			at := (first + i) * scores.Down
			for class := range scores.Columns {
				score := scores.Data[at+class*scores.Across]
				if im.BestClass && score == most {
					s.add(im, first+i, class, score)
					break
				}
				if !im.BestClass && score >= lowest {
					s.add(im, first+i, class, score)
				}
			}
		}
	}
}

func (s *selector[T]) add(im *Image[T], box, class int, score T) {
	for column := range im.Boxes.Columns {
		s.boxes = append(s.boxes, im.Boxes.at(box, column))
	}
	if im.Labels.Columns > 0 {
		class = im.Labels.at(box, 0)
	}
	s.scores, s.classes, s.origins = append(s.scores, score), append(s.classes, class), append(s.origins, int32(box))
}

// maximaOf finds the greatest number in each row from first on, or -Inf if it has only NaNs.
// It reads the table in the order in which it lies.
func maximaOf[T Float](maxima []T, t *Table[T], first int) {
	data, l := t.Data[first*t.Down:], loopsOf[T]()
	if t.Across == 1 && t.Columns >= lanes {
		l.RowMaxima(maxima, data, t.Down, t.Columns)
		return
	}
	for i := range maxima {
		maxima[i] = T(math.Inf(-1))
	}
	whole := len(maxima) / lanes * lanes * bit(t.Down == 1)
	for column := 0; column < t.Columns; {
		// With too few columns left, one column serves as every run.
		many := bit(t.Columns-column >= streams)
		l.RaiseMaxima(maxima[:whole], data[column*t.Across:], many*t.Across)
		column += max(many*streams, 1)
	}
	for column := range t.Columns {
		values := data[column*t.Across:]
		for i := whole; i < len(maxima); i++ {
			if v := values[i*t.Down]; v > maxima[i] {
				maxima[i] = v
			}
		}
	}
}

// streams is the runs of scores that are read at once, which memory serves faster than one.
const streams = 8

// raiseMaxima raises each of maxima, a multiple of lanes, to its value in each of some runs.
func raiseMaxima[T Float](maxima, values []T, pitch int) {
	for run := range streams {
		for i, v := range values[run*pitch:][:len(maxima)] {
			if v > maxima[i] {
				maxima[i] = v
			}
		}
	}
}

// rowMaxima is maximaOf for rows of at least lanes neighbouring values.
func rowMaxima[T Float](maxima, values []T, pitch, width int) {
	for i := range maxima {
		most := T(math.Inf(-1))
		for _, v := range values[i*pitch:][:width] {
			if v > most {
				most = v
			}
		}
		maxima[i] = most
	}
}

package weighted

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A Layout says where the numbers of an array lie: its first, and its strides. A row is a query,
// or a source's pixel. The channels of positions are x and y.
type Layout struct{ First, Item, Head, Row, Point, Channel int }

// A Level is a source, and so many samples of it for each query.
type Level struct {
	Plane
	Points                     int
	Source, Positions, Weights Layout
}

// A Sum is, for each item, head and query, that of all the levels' samples times their weights.
// It has no memory, and so describes a launch on a device too.
type Sum struct {
	Items, Heads, Queries, Channels int
	Levels                          []Level
	Result                          Layout // either its channels or its rows are adjacent
}

// Arrays are the memory of a level, or of its gradients.
type Arrays[T any] struct{ Source, Positions, Weights []T }

// ForEach gives all levels the same arrays.
func (a Arrays[T]) ForEach(s Sum) []Arrays[T] { return slices.Repeat([]Arrays[T]{a}, len(s.Levels)) }

// Attention returns the sum of a deformable attention on row-major arrays.
func Attention(a check.Attention) Sum {
	row := a.Heads * a.Channels
	s := Sum{a.Items, a.Heads, a.Queries, a.Channels, nil, Layout{Item: a.Queries * row, Head: a.Channels, Row: row, Channel: 1}}
	source, points := Layout{Item: a.Pixels * row, Head: a.Channels, Row: row, Channel: 1}, len(a.Levels)*a.Points
	for i, size := range a.Levels {
		each := func(numbers int) Layout {
			head := numbers * points
			return Layout{numbers * i * a.Points, a.Queries * a.Heads * head, head, a.Heads * head, numbers, 1}
		}
		plane := Plane{size, [2]coord.Frame{{Centre: -0.5, Half: float64(size[0])}, {Centre: -0.5, Half: float64(size[1])}}}
		s.Levels = append(s.Levels, Level{plane, a.Points, source, each(2), each(1)})
		source.First += plane.Pixels() * row
	}
	return s
}

// A block is some rows of one item and head.
type block struct{ item, head, first, count int }

func rowsOf[T float](data []T, l *Layout, b block) lines[T] {
	return lines[T]{data[l.First+b.item*l.Item+b.head*l.Head+b.first*l.Row:], l.Row}
}

// pixelsOf returns those of a block's item and head.
func pixelsOf[T float](data []T, l *Layout, b block) lines[T] {
	return rowsOf(data, l, block{item: b.item, head: b.head})
}

// blockSize returns how many queries are located together, and room for their samples.
func (s *Sum) blockSize() (queries, pitch int) {
	const samples, mostQueries = 256, 64
	points := 1
	for i := range s.Levels {
		points = max(points, s.Levels[i].Points)
	}
	queries = min(max(1, samples/points), mostQueries)
	return queries, queries * points
}

func (s *Sum) cost() (cost float64) {
	for i := range s.Levels {
		cost += float64(s.Items*s.Heads*s.Queries) * float64(s.Levels[i].Points*corners) * float64(s.Channels+8)
	}
	return cost
}

// eachBlock gives a worker so many spare values for each query.
func eachBlock[T float](s *Sum, spare int, do func(t *taps[T], b block)) {
	queries, pitch := s.blockSize()
	blocks := ints.CeilDiv(s.Queries, queries)
	work(s.Items*s.Heads*blocks, s.cost(), pitch, spare*queries, func(t *taps[T], job int) {
		first := job % blocks * queries
		do(t, block{job / blocks / s.Heads, job / blocks % s.Heads, first, min(queries, s.Queries-first)})
	})
}

// locateBlock copies a level's samples to t.own, and locates them.
func (t *taps[T]) locateBlock(l *Level, in *Arrays[T], b block) {
	positions, weights := rowsOf(in.Positions, &l.Positions, b), rowsOf(in.Weights, &l.Weights, b)
	x, points, down := t.own.position[0][:b.count*l.Points], l.Points, l.Positions.Channel
	y, weight := t.own.position[1][:len(x)], t.own.weight[:len(x)]
	for p := range points {
		at, from := p*l.Positions.Point, p*l.Weights.Point
		for i := p; i < len(x); i, at, from = i+points, at+positions.step, from+weights.step {
			x[i], y[i], weight[i] = positions.data[at], positions.data[at+down], weights.data[from]
		}
	}
	t.locate(&l.Plane, t.own, b.count, points, [2]int{})
}

// Forward writes the sums, given each level's arrays.
func Forward[T float](s Sum, dst []T, in []Arrays[T]) {
	s.Levels, in = slices.Clone(s.Levels), slices.Clone(in)
	for i := range s.Levels {
		if l := &s.Levels[i]; l.Source.Channel != 1 && s.Channels > 1 {
			memory, giveBack := scratch.Borrow[T](s.Items * s.Heads * l.Pixels() * s.Channels)
			defer giveBack()
			l.Source, in[i].Source = interleave(&s, l, memory, in[i].Source), memory
		}
	}
	eachBlock(&s, s.Channels, func(t *taps[T], b block) {
		result := rowsOf(dst, &s.Result, b)
		rows := result
		if s.Result.Channel != 1 {
			rows = lines[T]{t.spare, s.Channels}
		}
		for i := range s.Levels {
			l := &s.Levels[i]
			t.locateBlock(l, &in[i], b)
			t.sample(rows, pixelsOf(in[i].Source, &l.Source, b), s.Channels, &l.Plane, t.own.weight, i > 0)
		}
		if s.Result.Channel != 1 {
			turn(lines[T]{result.data, s.Result.Channel}, rows, b.count, s.Channels)
		}
	})
}

// interleave copies a level's source, with the channels of each pixel side by side.
func interleave[T float](s *Sum, l *Level, dst, src []T) Layout {
	const run = 256
	to, runs := Layout{Item: s.Heads * l.Pixels() * s.Channels, Head: l.Pixels() * s.Channels, Row: s.Channels, Channel: 1}, ints.CeilDiv(l.Pixels(), run)
	work(s.Items*s.Heads*runs, 4*float64(len(dst)), 0, 0, func(_ *taps[T], job int) {
		b := block{item: job / runs / s.Heads, head: job / runs % s.Heads, first: job % runs * run}
		dst, src, n := rowsOf(dst, &to, b), rowsOf(src, &l.Source, b), min(run, l.Pixels()-b.first)
		if src.step == 1 {
			turn(dst, lines[T]{src.data, l.Source.Channel}, s.Channels, n)
			return
		}
		for pixel := range n {
			linalg.Transpose(dst.from(pixel*dst.step).data, src.from(pixel*src.step).data, s.Channels, 1, 1, l.Source.Channel)
		}
	})
	return to
}

// Backward writes the gradients that are not nil, for levels that share their arrays. All channels are adjacent.
func Backward[T float](s Sum, d Arrays[T], dDst []T, in Arrays[T]) {
	if d.Source != nil {
		clearAll(d.Source)
		spread(&s, d.Source, dDst, &in)
	}
	if d.Positions == nil && d.Weights == nil {
		return
	}
	eachBlock(&s, 0, func(t *taps[T], b block) {
		for i := range s.Levels {
			l := &s.Levels[i]
			t.locateBlock(l, &in, b)
			t.differentiate(rowsOf(dDst, &s.Result, b), pixelsOf(in.Source, &l.Source, b), s.Channels, &l.Plane, t.own.weight)
			t.store(d.Positions, &l.Positions, b, 0, t.gradient.position[0])
			t.store(d.Positions, &l.Positions, b, 1, t.gradient.position[1])
			t.store(d.Weights, &l.Weights, b, 0, t.gradient.weight)
		}
	})
}

// store writes a value for each sample of a block to one channel of dst, unless that is nil.
func (t *taps[T]) store(dst []T, l *Layout, b block, channel int, values []T) {
	if dst == nil {
		return
	}
	to, points := rowsOf(dst, l, b), t.each
	values = values[:b.count*points]
	for p := range points {
		for i, at := p, p*l.Point+channel*l.Channel; i < len(values); i, at = i+points, at+to.step {
			to.data[at] = values[i]
		}
	}
}

// spread gives each item, head, level and share of the channels to one owner.
func spread[T float](s *Sum, dSource, dDst []T, in *Arrays[T]) {
	queries, pitch := s.blockSize()
	owners := s.Items * s.Heads * len(s.Levels)
	share := shareOf(s.Channels, owners, s.cost())
	work(owners*ints.CeilDiv(s.Channels, share), s.cost(), pitch, 0, func(t *taps[T], job int) {
		channel, l, head := job/owners*share, &s.Levels[job%len(s.Levels)], job%owners/len(s.Levels)
		for b := (block{item: head / s.Heads, head: head % s.Heads}); b.first < s.Queries; b.first += queries {
			b.count = min(queries, s.Queries-b.first)
			t.locateBlock(l, in, b)
			t.spread(rowsOf(dDst, &s.Result, b).from(channel), pixelsOf(dSource, &l.Source, b).from(channel), min(share, s.Channels-channel), &l.Plane, t.own.weight)
		}
	})
}

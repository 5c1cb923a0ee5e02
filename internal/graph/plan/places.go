package plan

import (
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// root returns the buffer that holds b, which may be b, and b's place in it.
func (b *buffer) root() (root *buffer, offset int) {
	for ; b.within != nil; b = b.within {
		offset += b.offset
	}
	return b, offset
}

// memory returns that of this run on the host.
func (b *buffer) memory() []byte {
	if b.within == nil {
		return b.host
	}
	root, offset := b.root()
	return root.host[offset:][:b.bytes]
}

// placeWithinOthers spares the CPU the copies of slices and concatenations whose elements
// are adjacent, as channels are in one picture: such a part lies within its whole.
func (p *Plan) placeWithinOthers(steps []*step) (left []*step) {
	if p.workspace != nil {
		return steps
	}
	isResult := p.resultBuffers()
	for _, s := range steps {
		moves, _ := s.kernel.(array.Rearrange)
		if moves == nil || !moves.AreRuns(s.out[0].Size()) {
			left = append(left, s)
			continue
		}
		out, size := s.out[0], int(s.out[0].Dtype.Size())
		if len(moves) == 1 && !isResult[out.buffer] {
			out.within, out.offset = s.in[0].buffer, moves[0].From.Offset*size
			if in := s.in[0].input; in != nil {
				in.mustPack = true
			}
			continue
		}
		from, to := make([]*buffer, len(moves)), make([]*buffer, len(moves))
		for i, m := range moves {
			bytes := op.Form{Shape: m.Shape}.Size() * size
			from[i] = &buffer{bytes: bytes, within: s.in[i].buffer, offset: m.From.Offset * size}
			to[i] = &buffer{bytes: bytes, within: out.buffer, offset: m.To.Offset * size}
		}
		for i, m := range moves {
			root, start := from[i].root()
			_, place := to[i].root()
			if root.maker != nil && root != out.buffer && !isResult[root] && start == 0 && covers(root, from[i:], to[i:]) {
				root.within, root.offset = out.buffer, place
			}
			if root, start = from[i].root(); root != out.buffer || start != place {
				part := op.Form{Dtype: out.Dtype, Shape: m.Shape}
				left = append(left, &step{name: s.name, kernel: array.Rearrange{array.Run(part.Size())}, in: []value{{part, from[i]}}, out: []value{{part, to[i]}}})
				if root.input != nil {
					root.input.mustPack = true
				}
			}
		}
	}
	return left
}

// covers reports whether the first parts are all of a buffer, in order, and stay together where they go.
func covers(whole *buffer, from, to []*buffer) bool {
	done := 0
	for i := 0; i < len(from) && done < whole.bytes; i++ {
		if root, start := from[i].root(); root != whole || start != done || to[i].offset != to[0].offset+done {
			return false
		}
		done += from[i].bytes
	}
	return done == whole.bytes
}

func (p *Plan) resultBuffers() map[*buffer]bool {
	isResult := map[*buffer]bool{}
	for _, v := range p.results {
		isResult[v.buffer] = true
	}
	return isResult
}

package sass

import (
	"iter"
	"math/bits"
	"strconv"
)

const warpLanes = 32

// A warp issues one instruction at a time, for all the lanes that have come to it. Lanes
// that part take turns, the hindmost first, and meet again where the code says.
type warp struct {
	lanes         []lane
	live, waiting uint32 // the second at the block's barrier
	issued        int
}

func (w *warp) each(set uint32) iter.Seq2[int, *lane] {
	return func(yield func(int, *lane) bool) {
		for ; set != 0; set &= set - 1 {
			if i := bits.TrailingZeros32(set); !yield(i, &w.lanes[i]) {
				return
			}
		}
	}
}

// ready returns the next instruction, and the lanes that run it. There may be none.
func (w *warp) ready(code []instruction) (at int, group uint32) {
	for left := w.live &^ w.waiting; left != 0; left &^= group {
		at = len(code)
		for i, l := range w.each(left) {
			if l.next < at {
				at, group = l.next, 0
			}
			if l.next == at {
				group |= 1 << i
			}
		}
		first, wanted := &w.lanes[bits.TrailingZeros32(group)], group
		switch in := &code[at]; in.name {
		case "BSYNC":
			wanted = first.groups[barrierOf(in)]
		case "WARPSYNC":
			if wanted = w.live; !in.has("ALL") {
				wanted = first.word(in, 0)
			}
		}
		if wanted&w.live&^group == 0 {
			return at, group
		}
	}
	return 0, 0
}

func barrierOf(in *instruction) int {
	n, _ := strconv.Atoi(in.values[0].name[1:])
	return n
}

// issue runs an instruction in those of the lanes that its guard lets through.
func (w *warp) issue(in *instruction, group uint32) {
	w.issued++
	for i, l := range w.each(group) {
		if l.next++; !l.holds(&in.guard) {
			group &^= 1 << i
		} else if in.each != nil {
			in.each(l, in)
		}
	}
	if in.each != nil {
		return
	}
	switch in.name {
	case "EXIT":
		w.live &^= w.agreeing(in, group)
	case "BAR":
		w.waiting |= group
	case "BSSY":
		for _, l := range w.each(group) {
			l.groups[barrierOf(in)] = group
		}
	case "BREAK":
		if len(in.results) > 0 {
			group = w.where(in.results[0], group)
		}
		for _, l := range w.each(w.live) {
			l.groups[barrierOf(in)] &^= group
		}
	case "VOTE", "VOTEU":
		w.vote(in, group)
	case "SHFL":
		w.shuffle(in, group)
	case "REDUX", "MATCH":
		w.combine(in, group)
	case "BSYNC", "WARPSYNC":
	default:
		fail("unknown instruction")
	}
}

func (w *warp) where(p operand, group uint32) (set uint32) {
	for i, l := range w.each(group) {
		set |= choose[uint32](l.holds(&p), 1, 0) << i
	}
	return set
}

// agreeing returns the lanes in which the instruction's last condition holds, if it has any.
func (w *warp) agreeing(in *instruction, group uint32) uint32 {
	if len(in.conditions) == 0 {
		return group
	}
	return w.where(in.conditions[len(in.conditions)-1], group)
}

func (w *warp) vote(in *instruction, group uint32) {
	ayes := w.agreeing(in, group)
	for _, l := range w.each(group) {
		if len(in.values) > 0 {
			l.set(in, ayes)
		}
		l.predicates[in.conditions[0].index] = choose(in.has("ALL"), ayes == group, ayes != 0)
	}
}

func (w *warp) offers(in *instruction, group uint32) (values [warpLanes]uint32) {
	for i, l := range w.each(group) {
		values[i] = l.word(in, 1)
	}
	return values
}

func (w *warp) shuffle(in *instruction, group uint32) {
	values := w.offers(in, group)
	for i, l := range w.each(group) {
		n, segment := int(l.word(in, 2)%warpLanes), int(l.word(in, 3)>>8%warpLanes)
		from, bound := i&segment|n&^segment, i&segment|int(l.word(in, 3)%warpLanes)&^segment
		switch in.modifiers[0] {
		case "UP":
			from = i - n
		case "DOWN":
			from = i + n
		case "BFLY":
			from = i ^ n
		}
		valid := choose(in.has("UP"), from >= bound, from <= bound)
		l.set(in, values[choose(valid, from, i)])
		l.report(in, 0, valid)
	}
}

// combine gives each lane a function of the values of all.
func (w *warp) combine(in *instruction, group uint32) {
	values := w.offers(in, group)
	order := func(x uint32) int64 { return choose(in.has("S32"), int64(int32(x)), int64(x)) }
	for own, l := range w.each(group) {
		result := choose(in.has("ANY") || in.has("SUM"), 0, values[own])
		for i := range w.each(group) {
			switch x := values[i]; {
			case in.has("ANY"):
				result |= choose[uint32](x == values[own], 1, 0) << i
			case in.has("SUM"):
				result += x
			case in.has("OR"):
				result |= x
			case in.has("MIN"), in.has("MAX"):
				result = choose(order(x) < order(result) == in.has("MIN"), x, result)
			default:
				result &= x
			}
		}
		l.set(in, result)
	}
}

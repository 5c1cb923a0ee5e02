package array

import (
	"slices"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Link is another package's kernel that may equal a function of its one input and a number.
type Link interface {
	AsFunction() (f Binary, b float64)
}

// A group is the terms that become one chain. Only the first has readers outside it.
type group struct {
	members  []*op.Term
	operands map[*op.Term]bool // what they read from outside. A Link stands for its number.
}

// FuseChains makes chains of all floating-point functions, as long as it can, and gives
// each to the [Producer] of an operand. It comes after each [op.Fuser], which knows better.
func FuseChains(g *op.Graph) {
	var groups []*group
	owner := map[*op.Term]*group{}
	for _, t := range slices.Backward(op.Below(g.Roots...)) {
		_, _, isFunction := functionOf(t)
		if !isFunction && !t.IsCopy() {
			continue
		}
		readers := g.Readers(t)
		to := owner[readers[0]]
		if to == nil || slices.ContainsFunc(readers, func(r *op.Term) bool { return owner[r] != to }) || !to.hasRoom(t) {
			if !isFunction {
				continue
			}
			to = &group{operands: map[*op.Term]bool{}}
			groups = append(groups, to)
		}
		owner[t] = to
		to.add(t)
	}
	for _, group := range groups {
		k, sources := group.compile(owner)
		g.Rewrite(group.members[0], k, sources...)
	}
	for _, group := range groups {
		giveToProducer(group.members[0], g)
	}
}

// functionOf returns the function that t is, with its number if it is a Link.
func functionOf(t *op.Term) (f function, b float64, ok bool) {
	if link, is := t.Kernel.(Link); is && len(t.In) == 1 {
		name, b := link.AsFunction()
		return function(name), b, true
	}
	f, ok = t.Kernel.(function)
	return f, 0, ok && t.IsFloat()
}

func (g *group) hasRoom(t *op.Term) bool {
	operands := len(g.operands) - 1 + len(t.In)
	if _, isLink := t.Kernel.(Link); isLink {
		operands++
	}
	return t.Size() == g.members[0].Size() && len(g.members) < cpu.MostSteps && operands <= cpu.MostOperands
}

func (g *group) add(t *op.Term) {
	g.members = append(g.members, t)
	if _, isLink := t.Kernel.(Link); isLink {
		g.operands[t] = true
	} else {
		delete(g.operands, t)
	}
	for _, in := range t.In {
		g.operands[in] = true
	}
}

func (g *group) compile(owner map[*op.Term]*group) (k *chain, sources []*op.Term) {
	k = new(chain)
	rowOf, unread := map[*op.Term]int{}, map[*op.Term]int{}
	for _, t := range g.members {
		for _, in := range t.In {
			unread[g.resolve(in, owner)] += int(one(!t.IsCopy()))
		}
	}
	var busy [cpu.MostRows]bool
	read := func(t *op.Term) int {
		t = g.resolve(t, owner)
		if _, known := rowOf[t]; !known {
			o, source := operandOf(t, g.members[0].Size())
			if o.Source = slices.Index(sources, source); source != nil && o.Source < 0 {
				o.Source, sources = len(sources), append(sources, source)
			}
			rowOf[t], k.Operands = len(k.Operands), append(k.Operands, o)
		}
		unread[t]--
		busy[rowOf[t]] = unread[t] > 0
		return rowOf[t]
	}
	for _, t := range slices.Backward(g.members) {
		f, b, isFunction := functionOf(t)
		if !isFunction {
			continue
		}
		s := cpu.Step{Function: rows[f].function, A: read(t.In[0])}
		if s.B = s.A; len(t.In) > 1 {
			s.B = read(t.In[1])
		} else if _, isLink := t.Kernel.(Link); isLink {
			s.B, k.Operands = len(k.Operands), append(k.Operands, cpu.Operand{Number: b})
		}
		s.To = cpu.MostOperands + slices.Index(busy[cpu.MostOperands:], false)
		rowOf[t], busy[s.To] = s.To, true
		k.Steps, k.names = append(k.Steps, s), append(k.names, f)
	}
	return k, sources
}

// resolve passes the group's own changes of shape.
func (g *group) resolve(t *op.Term, owner map[*op.Term]*group) *op.Term {
	for owner[t] == g && t.IsCopy() {
		t = t.In[0]
	}
	return t
}

func original(t *op.Term) *op.Term {
	for t.IsCopy() {
		t = t.In[0]
	}
	return t
}

// operandOf reads t, for a result of n elements, from where it is broadcast or sliced if that is cheap.
func operandOf(t *op.Term, n int) (o cpu.Operand, source *op.Term) {
	const longRun = 32
	source, o.Axes = t, along(n, t.Size())
	if moves, _ := original(t).Kernel.(Rearrange); len(moves) == 1 && t.Size() == n && !moves.leavesGaps(n) {
		whole := original(t).In[0]
		to, from := moves[0].axes()
		if run := from[0]; isInOrder(to) && len(from) <= device.MostAxes && (run.Stride == 0 || run.Stride == 1) && (run.Length >= longRun || whole.Size() < n) {
			source, o.Offset, o.Axes = whole, moves[0].From.Offset, from
		}
	}
	if k, isNumber := original(source).Kernel.(op.Scalar); isNumber {
		return cpu.Operand{Number: k.Value}, nil
	}
	return o, source
}

func isInOrder(axes []device.Axis) bool {
	for i, a := range axes {
		if a.Stride != device.Count(axes[:i]) {
			return false
		}
	}
	return true
}

// giveToProducer lets the producer of one of a chain's operands write into the chain's result.
func giveToProducer(t *op.Term, g *op.Graph) {
	k := t.Kernel.(*chain)
	for i, source := range t.In {
		producer, ok := source.Kernel.(Producer)
		readsOtherwise := func(o cpu.Operand) bool {
			return o.Axes != nil && o.Source == i && !slices.Equal(o.Axes, along(t.Size(), t.Size()))
		}
		if !ok || !g.Sole(source) || !source.Equal(t.Form) || slices.ContainsFunc(k.Operands, readsOtherwise) {
			continue
		}
		var activation device.Activation
		if g.OnDevice {
			_, launches := producer.(DeviceProducer)
			if activation, ok = endings()[k.spell(i, t.Size())]; !ok || !launches {
				continue
			}
		}
		for j := range k.Operands {
			if o := &k.Operands[j]; o.Source == i {
				o.Source = len(t.In) - 1
			} else if o.Source > i {
				o.Source--
			}
		}
		t.Name = source.Name
		g.Rewrite(t, finished{producer: producer, inputs: len(source.In), chain: k, activation: activation}, slices.Concat(source.In, t.In[:i], t.In[i+1:])...)
		return
	}
}

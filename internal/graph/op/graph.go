package op

import (
	"fmt"
	"slices"
	"strconv"
)

// A Graph is a plan's own copy of its terms, in which equal terms are one. A [Fuser] changes it.
type Graph struct {
	Roots    []*Term
	OnDevice bool

	readers map[*Term][]*Term // a root has a nil among them
}

// NewGraph copies roots with all below them, and lets each Fuser make its changes, from the inputs up.
func NewGraph(roots []*Term, onDevice bool) *Graph {
	g := &Graph{OnDevice: onDevice, readers: map[*Term][]*Term{}}
	copies, equal := map[*Term]*Term{}, map[string]*Term{}
	for _, t := range Below(roots...) {
		if t.IsCopy() && t.Equal(t.In[0].Form) {
			copies[t] = copies[t.In[0]]
			continue
		}
		made := &Term{Form: t.Form, Name: t.Name, Input: t.Input, Kernel: t.Kernel, Port: t.Port}
		for i, in := range t.Read() {
			if i > 0 && t.IsCopy() {
				break
			}
			made.In = append(made.In, copies[in])
		}
		key := fmt.Sprint(made.Identity(), made.Output, made.Form)
		if equal[key] == nil {
			equal[key] = made
		}
		copies[t] = equal[key]
	}
	for _, t := range roots {
		g.Roots, g.readers[copies[t]] = append(g.Roots, copies[t]), append(g.readers[copies[t]], nil)
	}
	order := Below(g.Roots...)
	for _, t := range order {
		g.link(t)
	}
	for _, t := range order {
		if k, ok := t.Kernel.(Fuser); ok && len(g.readers[t]) > 0 {
			k.Fuse(t, g)
		}
	}
	return g
}

// Identity is equal in terms that apply equal kernels to the very same inputs.
func (t *Term) Identity() string {
	key := fmt.Appendf(nil, "%p %T %#v", t.Input, t.Kernel, t.Kernel)
	for _, in := range t.In {
		key = strconv.AppendUint(append(key, ' '), uint64(addressOf(in)), 16)
	}
	return string(key)
}

// Readers returns the terms that take t, once for each time. A nil stands for a result.
func (g *Graph) Readers(t *Term) []*Term { return slices.Clone(g.readers[t]) }

// Sole reports whether t is read once, so that its reader may do its work.
func (g *Graph) Sole(t *Term) bool { return len(g.readers[t]) == 1 }

// Rewrite makes t the result of another kernel on other terms of the graph.
func (g *Graph) Rewrite(t *Term, k Kernel, in ...*Term) {
	old := t.In
	t.Kernel, t.In = k, slices.Clone(in)
	g.link(t)
	g.unlink(t, old)
}

func (g *Graph) link(t *Term) {
	for _, in := range t.In {
		g.readers[in] = append(g.readers[in], t)
	}
}

func (g *Graph) unlink(t *Term, inputs []*Term) {
	for _, in := range inputs {
		i := slices.Index(g.readers[in], t)
		if g.readers[in] = slices.Delete(g.readers[in], i, i+1); len(g.readers[in]) == 0 {
			g.unlink(in, in.In)
		}
	}
}

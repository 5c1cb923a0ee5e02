package array

import (
	"fmt"
	"slices"
	"sync"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A DeviceProducer is a [Producer] whose launch can end in the usual chains: an activation, a sum, or both.
type DeviceProducer interface {
	LaunchThen(c op.Args, e device.Ending) error
}

// endings has the activation of each such chain, by its spelling.
var endings func() map[string]device.Activation

func init() { endings = sync.OnceValue(spellEndings) }

func spellEndings() map[string]device.Activation {
	form := op.Form{Dtype: G.Float32, Shape: []int{2}}
	x, other := op.NewInput("x", form, nil), op.NewInput("other", form, nil)
	all := map[string]device.Activation{}
	for activation, y := range map[device.Activation]term{
		device.NoActivation: x, device.Sigmoid: Sigmoid.Of(x), device.SiLU: SiLU.Of(x), device.HardSwish: HardSwish.Of(x), device.GELU: GELU.Of(x),
	} {
		for _, end := range []term{y, Add.Of(y, other), Add.Of(other, y)} {
			g := op.NewGraph([]term{end}, false)
			FuseChains(g)
			if k, ok := g.Roots[0].Kernel.(*chain); ok {
				all[k.spell(slices.IndexFunc(g.Roots[0].In, func(in term) bool { return in.Input == x.Input }), form.Size())] = activation
			}
		}
	}
	return all
}

// spell describes a chain on n elements, with one of its sources marked.
func (k *chain) spell(source, n int) string {
	text := fmt.Sprint(k.names)
	for _, s := range k.Steps {
		text += fmt.Sprintln(s.To, s.A, s.B)
	}
	for _, o := range k.Operands {
		text += fmt.Sprintln(o.Number, o.Axes != nil && o.Source == source, o.Offset == 0 && slices.Equal(o.Axes, along(n, n)))
	}
	return text
}

func (k finished) Launch(c op.Args) error {
	ending := device.Ending{Activation: k.activation, Addend: c.Optional(k.inputs).Ptr}
	c.In = c.In[:k.inputs]
	return k.producer.(DeviceProducer).LaunchThen(c, ending)
}

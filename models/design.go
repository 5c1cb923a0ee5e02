package models

import (
	"fmt"
	"runtime"
	"sync"
	"weak"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops"
)

// A design describes the model that a weight belongs to, which its node has no field for.
// Models share weights only if their designs are equal, so they share all or none.
type design struct {
	sizes       string // such as "an MLP with Hidden [8] and Outputs 2"
	inputsFirst bool   // its matrices are (inputs, outputs), which a square one's shape cannot tell
}

// designs holds the design of each weight, weakly.
var designs sync.Map

func designOf(weight *G.Node) design {
	held, _ := designs.Load(weak.Make(weight))
	d, _ := held.(design)
	return d
}

// claim marks the weights of a model that is complete. One that failed claims nothing,
// so that its Name can be used again.
func (d design) claim(weights G.Nodes) {
	for _, w := range weights {
		key := weak.Make(w)
		if _, claimed := designs.LoadOrStore(key, d); !claimed {
			runtime.AddCleanup(w, func(key weak.Pointer[G.Node]) { designs.Delete(key) }, key)
		}
	}
}

func (d design) checkShares(weight *G.Node) error {
	if owner := designOf(weight); owner != (design{}) && d != (design{}) && owner != d {
		return fmt.Errorf("%w: %q is a weight of %s, and this is %s: want another Name, or the same sizes to share every weight",
			ops.ErrOption, weight.Name(), owner.sizes, d.sizes)
	}
	return nil
}

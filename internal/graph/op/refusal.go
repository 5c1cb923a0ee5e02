package op

import (
	"errors"
	"fmt"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// The errors of package kernels, which this layer wraps too.
var (
	ErrShape  = kernels.ErrShape
	ErrType   = kernels.ErrType
	ErrOption = kernels.ErrOption
)

// ErrNoDerivative is the error for a gradient that would pass through an op without a rule.
var ErrNoDerivative = errors.New("the op has no derivative of this order")

// A Refusal is the kernel of a term that is an error, as are its gradients.
type Refusal struct{ Err error }

// Run implements [Kernel].
func (k Refusal) Run(Args) error { return k.Err }

// Derive implements [Kernel].
func (k Refusal) Derive(t *Term, i int, _ *Term) *Term { return t.Refuse(t.In[i].Form, k.Err) }

// Refuse returns a term that is an error, in t's name, if a result turns out to need it.
func (t *Term) Refuse(f Form, err error) *Term { return Call(t.Name, Refusal{err}, f, t) }

// Refused returns the error of the first refusal that roots need, if any.
func Refused(roots ...*Term) error {
	for _, t := range Below(roots...) {
		if k, refused := t.Kernel.(Refusal); refused {
			return fmt.Errorf("%s: %w", t.Name, k.Err)
		}
	}
	return nil
}

// NoDerivative is embedded in a kernel that has none.
type NoDerivative struct{}

// Derive implements [Kernel].
func (NoDerivative) Derive(t *Term, i int, _ *Term) *Term { return t.LacksDerivative(i) }

// LacksDerivative is the gradient of an input for which t has no rule. It is never taken for 0.
func (t *Term) LacksDerivative(i int) *Term {
	return t.Refuse(t.In[i].Form, fmt.Errorf("%w for input %d; if that is meant as a constant, pass it through ops.Detach", ErrNoDerivative, i))
}

package plan

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// fallback is the kernel that calls an op's own Do, on the host. The op gets copies,
// because some write into their inputs or change their shapes.
type fallback struct{ G.Op }

func (s *step) isForeign() bool {
	_, ok := s.kernel.(fallback)
	return ok
}

func (k fallback) Run(out op.Tensor, in []op.Tensor) error {
	values := make([]G.Value, len(in))
	for i, from := range in {
		values[i] = from.New()
		to, err := op.TensorOf(values[i], from.Form)
		if err != nil {
			return err
		}
		from.PackInto(to.Raw)
		if t, ok := values[i].(*tensor.Dense); ok {
			tensor.WithEngine(G.StandardEngine{})(t) // as Gorgonia's machines do
		}
	}
	v, err := k.Do(values...)
	if err != nil {
		return fmt.Errorf("%v: %w", k.Op, err)
	}
	result, err := op.TensorOf(v, out.Form)
	if err != nil {
		return fmt.Errorf("%v: the result does not suit its node: %w", k.Op, err)
	}
	result.PackInto(out.Raw)
	return nil
}

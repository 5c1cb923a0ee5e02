//go:build !cuda

package op

import G "gorgonia.org/gorgonia"

// place chooses where an op runs. Without the cuda tag there is only the CPU.
func (o *operator) place(inputs []*G.Node) (*G.Node, error) { return o.add(o, inputs) }

// FromHost prepares n for one of Gorgonia's own ops, which matters only under the
// cuda tag.
func FromHost(n *G.Node) (*G.Node, error) { return n, nil }

// Read is G.Read, which can panic under the cuda tag.
func Read(n *G.Node, into *G.Value) error {
	G.Read(n, into)
	return nil
}

package op

import "github.com/gorgonia-spatial/spatial/internal/device"

// Copy is the kernel that copies its first input in row-major order. A plan spares the copy.
type Copy struct{}

// Run implements [Kernel].
func (Copy) Run(c Args) error {
	c.In[0].PackInto(c.Out[0].Raw)
	return nil
}

// Launch implements [DeviceKernel].
func (Copy) Launch(c Args) error {
	all := []device.Axis{{Length: c.Out[0].Size(), Stride: 1}}
	return c.Queue.Copy(c.Out[0].Elem(), c.Out[0].Ptr, all, c.In[0].Ptr, all)
}

// Derive implements [Kernel].
func (Copy) Derive(_ *Term, i int, d *Term) *Term {
	if i > 0 {
		return nil
	}
	return d
}

// Detach is [Copy] for a value that counts as a constant.
type Detach struct{ Copy }

// Derive implements [Kernel].
func (Detach) Derive(*Term, int, *Term) *Term { return nil }

// A Copier is a kernel whose result has the elements of its first input, as a [Copy] has.
type Copier interface{ Copies() }

// IsCopy reports whether t's kernel is a [Copier].
func (t *Term) IsCopy() bool {
	_, copies := t.Kernel.(Copier)
	return copies || t.Kernel == Kernel(Copy{}) || t.Kernel == Kernel(Detach{})
}

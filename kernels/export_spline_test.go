package kernels

// WithoutTable makes a small spline work as a large one does.
func (sp *Spline) WithoutTable() { sp.solved.Tabulated = false }

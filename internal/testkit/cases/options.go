package cases

import "github.com/gorgonia-spatial/spatial/kernels"

// Modes returns every mode that is valid, so that a new one is tested on every
// back end as soon as it has a name.
func Modes() (modes []kernels.Mode) {
	for s := (kernels.Sampling{}); s.Validate() == nil; s.Mode++ {
		modes = append(modes, s.Mode)
	}
	return modes
}

// Paddings is Modes for the paddings.
func Paddings() (paddings []kernels.Padding) {
	for s := (kernels.Sampling{}); s.Validate() == nil; s.Padding++ {
		paddings = append(paddings, s.Padding)
	}
	return paddings
}

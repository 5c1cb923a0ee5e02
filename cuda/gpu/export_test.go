package gpu

// Compile has the driver compile the module of a kernel.
func (d *Device) Compile(kernel string) error {
	return d.do(func() error {
		_, err := d.kernels.Function(kernel)
		return err
	})
}

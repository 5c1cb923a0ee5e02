package device

// Tilings names the tilings that a type has.
func Tilings(e Elem) (names []string) {
	for _, t := range tilings {
		if !t.float32Only || e == Float32 {
			names = append(names, t.name)
		}
	}
	return names
}

// MultiplyBy is Multiply with one of those, which its own choice would keep for larger products.
func (q Queue) MultiplyBy(p Product, tiling int) error {
	return q.multiply(p, p.cut(tilings[len(tilings)-len(Tilings(p.Elem))+tiling], 1), 0)
}

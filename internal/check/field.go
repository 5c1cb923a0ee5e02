package check

// A Field is the sizes of the smoothness penalty's argument.
type Field struct {
	Count  int    // of its elements
	Length [3]int // along x, y and z; z is 1 on images
}

// Weights returns, for each axis, 1 over the number of pairs of neighbours, or 0 if there are none.
func (f Field) Weights() (weights [3]float64) {
	for axis, n := range f.Length {
		if f.Count > 0 && n > 1 {
			weights[axis] = 1 / float64(f.Count/n*(n-1))
		}
	}
	return weights
}

// SmoothnessPenalty checks a field, and its gradient unless that is absent.
func SmoothnessPenalty(dField, field Array) (Field, error) {
	if err := Memory([]Array{dField}, field); err != nil {
		return Field{}, err
	}
	if rank := len(field.Shape); rank != 4 && rank != 5 {
		return Field{}, field.wrongShape(anySource)
	}
	f := Field{Count: 1, Length: xyz(field.Shape[2:])}
	for _, n := range field.Shape {
		f.Count *= n
	}
	return f, gradientOf(dField, field)
}

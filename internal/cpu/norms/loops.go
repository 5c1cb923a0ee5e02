package norms

// The inner loops. A plane has one set and one channel, a row has one set, and columns have their own of both.

// dots returns Σa and Σab, each less its centre.
//
//simd:translate
func dots[T float](a, b []T, aCentre, bCentre T) (sum, products T) {
	for i := range a {
		v := a[i] - aCentre
		sum, products = sum+v, products+v*(b[i]-bCentre)
	}
	return sum, products
}

// addDots adds one term of dots for each column.
//
//simd:translate
func addDots[T float](sums, products, a, b, aCentre, bCentre []T) {
	for i := range sums {
		v := a[i] - aCentre[i]
		sums[i], products[i] = sums[i]+v, products[i]+v*(b[i]-bCentre[i])
	}
}

// normalizePlane has the weight and the excess in its factor and its shift.
//
//simd:translate
func normalizePlane[T float](y, x []T, centre, factor, shift T) {
	for i := range y {
		y[i] = (x[i]-centre)*factor + shift
	}
}

func normalised[T float](x, centre, excess, scale T) T { return (x - centre - excess) * scale }

// normalizeRow is the formula of Normalize.
//
//simd:translate
func normalizeRow[T float](y, x, weight, bias []T, centre, excess, scale T) {
	for i := range y {
		y[i] = normalised(x[i], centre, excess, scale)*weight[i] + bias[i]
	}
}

// normalizeColumns is the formula of Normalize.
//
//simd:translate
func normalizeColumns[T float](y, x, weight, bias, centre, excess, scale []T) {
	for i := range y {
		y[i] = normalised(x[i], centre[i], excess[i], scale[i])*weight[i] + bias[i]
	}
}

// rowDots returns Σg and Σgh of NormalizeGrad, and adds to the gradients of the weight and the bias.
//
//simd:translate
func rowDots[T float](x, dY, weight, dWeight, dBias []T, centre, excess, scale T) (sum, products T) {
	for i := range x {
		d, h := dY[i], normalised(x[i], centre, excess, scale)
		g := T(d * weight[i])
		sum, products = sum+g, products+g*h
		dWeight[i], dBias[i] = dWeight[i]+d*h, dBias[i]+d
	}
	return sum, products
}

// gradient is the formula of NormalizeGrad, given the set's line.
func gradient[T float](x, dY, weight, centre, scale, slope, offset T) T {
	return scale * (T(dY*weight) - ((x-centre)*slope + offset))
}

// planeGrad sets each gradient.
//
//simd:translate
func planeGrad[T float](dX, x, dY []T, weight, centre, scale, slope, offset T) {
	for i := range dX {
		dX[i] = gradient(x[i], dY[i], weight, centre, scale, slope, offset)
	}
}

// rowGrad sets each gradient.
//
//simd:translate
func rowGrad[T float](dX, x, dY, weight []T, centre, scale, slope, offset T) {
	for i := range dX {
		dX[i] = gradient(x[i], dY[i], weight[i], centre, scale, slope, offset)
	}
}

// columnsGrad sets each gradient.
//
//simd:translate
func columnsGrad[T float](dX, x, dY, weight, centre, scale, slope, offset []T) {
	for i := range dX {
		dX[i] = gradient(x[i], dY[i], weight[i], centre[i], scale[i], slope[i], offset[i])
	}
}

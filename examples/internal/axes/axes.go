// Package axes tells which axis of a stored array is which.
package axes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// An Order names an array's axes in order, as in "HWC".
type Order string

var sortedAxes = regexp.MustCompile(`^C?D?HN?W$`)

// Standard returns the order in which the kernels take the axes.
func (a Order) Standard() string {
	if strings.Contains(string(a), "D") {
		return "NCDHW"
	}
	return "NCHW"
}

// Stored puts the lengths of a shape in the standard order back into this one.
func (a Order) Stored(shape []int) (stored []int) {
	for _, letter := range a {
		stored = append(stored, shape[strings.IndexRune(a.Standard(), letter)])
	}
	return stored
}

// View puts the axes in the standard order by strides alone, without moving data.
func View[E any](data []E, shape []int, order Order) kernels.View[E] {
	standard := order.Standard()
	v := kernels.View[E]{Data: data, Shape: slices.Repeat([]int{1}, len(standard)), Strides: make([]int, len(standard))}
	stride := 1
	for i, n := range slices.Backward(shape) {
		axis := strings.IndexByte(standard, order[i])
		v.Shape[axis], v.Strides[axis] = n, stride
		stride *= n
	}
	return v
}

// Of checks the axes that were given, or else infers them where the shape leaves no doubt.
func Of(shape []int, given string) (Order, error) {
	rank := len(shape)
	if rank < 2 || rank > 5 || slices.Contains(shape, 0) {
		return "", fmt.Errorf("shape is %v, want 2 to 5 axes and none empty", shape)
	}
	if given != "" {
		order := strings.ToUpper(given)
		if sorted := slices.Sorted(slices.Values([]byte(order))); len(order) != rank || !sortedAxes.Match(sorted) {
			return "", fmt.Errorf("-axes is %q, want %d different letters of NCDHW, with H and W, for shape %v", given, rank, shape)
		}
		return Order(order), nil
	}
	const mostChannels = 4
	channelsLast := shape[rank-1] <= mostChannels
	switch {
	case rank == 2:
		return "HW", nil
	case rank == 3 && shape[0] > mostChannels && channelsLast:
		return "HWC", nil
	case rank == 3 && shape[0] > mostChannels:
		return "DHW", nil
	case rank == 3 && shape[0] == 1 && !channelsLast:
		return "CHW", nil
	case rank == 5 && !channelsLast:
		return "NCDHW", nil
	case rank == 4 && !channelsLast && shape[1] <= mostChannels:
		return "NCHW", nil
	}
	likely := map[int]string{3: "CHW, HWC or DHW", 4: "NCHW, NHWC, CDHW or DHWC", 5: "NCDHW or NDHWC"}
	return "", fmt.Errorf("shape %v is ambiguous: name its axes with -axes, such as %s", shape, likely[rank])
}

package kernels_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func ExampleDisplace() {
	src := kernels.ViewOf([]float32{10, 20, 30, 40}, 1, 1, 1, 4)
	flow := kernels.ViewOf([]float32{1, 0.5, 0, -3, 0, 0, 0, 0}, 1, 2, 1, 4) // along x, then along y
	dst := kernels.ViewOf(make([]float32, 4), 1, 1, 1, 4)
	err := kernels.Displace(dst, src, flow, kernels.Sampling{})
	fmt.Println(dst.Data, err)
	// Output: [20 25 30 10] <nil>
}

func TestDisplaceByZeroCopies(t *testing.T) {
	for _, shape := range [][]int{{2, 1, 37, 141}, {2, 1, 3, 5, 7}, {2, 1, 9, 11, 131}} {
		src, dst := sevens(shape...), sevens(shape...)
		for i := range src.Data {
			src.Data[i] = float32(i) / 3
		}
		flow := sevens(append([]int{1, len(shape) - 2}, shape[2:]...)...)
		clear(flow.Data)
		for _, mode := range cases.Modes() {
			for _, padding := range cases.Paddings() {
				require.NoError(t, kernels.Displace(dst, src, flow, kernels.Sampling{Mode: mode, Padding: padding}))
				require.True(t, slices.Equal(src.Data, dst.Data), "%v %v %v", shape, mode, padding)
			}
		}
	}
}

// In float32, these pixels' positions plus their flow would lose the fraction or the pixel.
func TestDisplaceKeepsItsDigitsFarOut(t *testing.T) {
	src, s := kernels.ViewOf([]float32{0, 1024, 0, 0}, 1, 1, 1, 4), kernels.Sampling{Padding: kernels.Wrap}
	for _, c := range []struct {
		width int
		flow  float32
		want  []float32
	}{{4, 1 << 30, []float32{0, 1024, 0, 0}}, {1 << 16, 0x1p-10, []float32{1, 1023, 0, 0}}} {
		flow, dst := sevens(1, 2, 1, c.width), sevens(1, 1, 1, c.width)
		copy(flow.Data, slices.Repeat([]float32{c.flow}, c.width))
		require.NoError(t, kernels.Displace(dst, src, flow, s))
		require.Equal(t, c.want, dst.Data[c.width-4:])
	}
}

func TestDisplaceRefusesBadInput(t *testing.T) {
	src, dst, flow := sevens(1, 1, 3, 4), sevens(1, 1, 3, 4), sevens(1, 2, 3, 4)
	for want, err := range map[string]error{
		"Displace: bad shape: flow is [1 3 4 2], want (N,2,H,W)": kernels.Displace(dst, src, sevens(1, 3, 4, 2), kernels.Sampling{}),
		"dst is [1 1 3 4], want [1 1 2 2]":                       kernels.Displace(dst, src, sevens(1, 2, 2, 2), kernels.Sampling{}),
		"want (N,3,D,H,W)":                                       kernels.Displace(dst, sevens(1, 1, 2, 3, 4), flow, kernels.Sampling{}),
		"Antialias is set":                                       kernels.Displace(dst, src, flow, kernels.Sampling{Antialias: true}),
		"dFlow is [1 2 4 3]":                                     kernels.DisplaceGrad(kernels.View[float32]{}, sevens(1, 2, 4, 3), dst, src, flow, kernels.Sampling{}),
	} {
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, src, dst)
}

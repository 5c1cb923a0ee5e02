package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// A path is one way to do a forward call. All give the same results, up to rounding.
type path int

const (
	// generalPath serves every call, by passes over rows: forward.go.
	generalPath path = iota
	// fusedPath serves images of float32 or uint8 whose destination is like their source: fused.go.
	fusedPath
	// separablePath serves maps that only scale, shift and flip: separable.go.
	separablePath
	// bundledPath serves bilinear images of many float32 channels: bundles.go.
	bundledPath
)

// choosePath decides which path a call takes. It looks at the types, the layouts,
// the options and the guide, and never at the number of threads.
func choosePath[D, S Element, T Float](dst *array[D, T], s *sampler[S, T]) path {
	switch {
	case isSeparable(dst, s):
		return separablePath
	case s.bundles && s.Channels > loop.Group && s.src.boxesOf(s.Channels, s.In[0]) && dst.bundlesOf(s.Channels):
		return bundledPath
	case fusedChannels(dst, s) > 0:
		return fusedPath
	}
	return generalPath
}

// forward samples the whole batch into dst.
func forward[D, S Element, T Float](dst *array[D, T], s *sampler[S, T]) {
	switch p := choosePath(dst, s); p {
	case generalPath:
		s.forwardByRows(dst)
	case fusedPath:
		s.forwardFused(any(dst).(*array[S, T]))
	case separablePath:
		forwardSeparably(dst, s)
	case bundledPath:
		s.forwardByBundles(any(dst).(*array[T, T]))
	default:
		panic(unknown(p))
	}
}

// hasFastPaths reports whether the fused and the separable path have loops for a type.
func hasFastPaths[E Element]() bool {
	switch any(E(0)).(type) {
	case uint8, float32:
		return true
	}
	return false
}

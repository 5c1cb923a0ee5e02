//go:build cuda

package ops

// markUsed adds no node here, as one on the host would have every result copied to it.
func (Detections) markUsed() error { return nil }

package separable

import "math"

// A Stretch resizes an axis bilinearly, from In pixels to the outputs from First up to End.
// The others of the Out read the fill. Edges meet edges, and samples stop at the outer pixels.
type Stretch struct {
	In, Out    int
	First, End int
	Antialias  bool // an output is the mean of as many samples as kernels.Sampling.Antialias says
}

func (s *Stretch) samples() int {
	if !s.Antialias {
		return 1
	}
	return max(1, int(math.Ceil(float64(s.In)/float64(s.End-s.First)-1.0/16)))
}

// Taps returns about how many the outputs have in all.
func (s *Stretch) Taps() float64 { return float64(s.Out) * float64(min(s.samples()+1, s.In)) }

// stretch makes f the filter of s. The taps of an output are then neighbours.
func (f *Filter) stretch(s *Stretch) {
	f.Reset()
	samples := float64(s.samples())
	for i := range s.Out {
		if i < s.First || i >= s.End {
			f.add(Outside, 1)
			f.endPixel()
			continue
		}
		for sample := 0.5; sample < samples; sample++ {
			// One division, so that a position on a pixel's centre is exact and has one tap.
			x := (float64(i-s.First)*samples+sample)*float64(s.In)/(float64(s.End-s.First)*samples) - 0.5
			x = min(max(x, 0), float64(s.In-1))
			left := int32(x)
			share := (x - float64(left)) / samples
			f.add(left, float32(1/samples-share))
			f.add(left+1, float32(share))
		}
		f.endPixel()
	}
}

// add adds to the weight of a tap of the unfinished pixel, or gives that a further tap.
func (f *Filter) add(pixel int32, weight float32) {
	own := f.taps[f.starts[len(f.starts)-1]:]
	for i := len(own) - 1; i >= 0 && own[i].Pixel >= pixel; i-- {
		if own[i].Pixel == pixel {
			own[i].Weight += weight
			return
		}
	}
	if weight != 0 {
		f.taps = append(f.taps, Tap{pixel, weight})
	}
}

package voc

import (
	"cmp"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Detection is a box that a detector found in one of the samples.
type Detection struct {
	Sample int
	Label  string
	Score  float64
	Box    [4]float64
}

// AveragePrecision returns the area under the whole curve of precision against
// recall for one label, as VOC has measured it since 2010. Going down the scores, a
// detection is right if the object that it overlaps most has an IoU of least or more,
// and has not been found yet. ok is false if there is nothing to find.
func AveragePrecision(samples []Sample, detections []Detection, label string, least float64) (ap float64, ok bool) {
	objects := 0
	for _, s := range samples {
		for _, o := range s.Objects {
			if o.Label == label && !o.Difficult {
				objects++
			}
		}
	}
	detections = slices.DeleteFunc(slices.Clone(detections), func(d Detection) bool { return d.Label != label })
	slices.SortStableFunc(detections, func(a, b Detection) int { return cmp.Compare(b.Score, a.Score) })

	var precisions []float64 // at each step of recall
	found, wrong := map[*Object]bool{}, 0
	for _, d := range detections {
		switch o := match(samples[d.Sample].Objects, d, least); {
		case o != nil && o.Difficult:
		case o == nil || found[o]:
			wrong++
		default:
			found[o] = true
			precisions = append(precisions, float64(len(found))/float64(len(found)+wrong))
		}
	}
	// Each step counts at the best precision that is reached there or later.
	best := 0.0
	for _, p := range slices.Backward(precisions) {
		best = max(best, p)
		ap += best
	}
	return ap / float64(max(objects, 1)), objects > 0
}

// match returns the object of d's label that d overlaps most, if that is enough.
func match(objects []Object, d Detection, least float64) *Object {
	var truth []float64
	for _, o := range objects {
		truth = append(truth, o.Box[:]...)
	}
	overlaps := make([]float64, len(objects))
	_ = kernels.IoU(kernels.ViewOf(overlaps, 1, len(objects)), d.Box[:], truth, kernels.XYXY) // the shapes agree
	var best *Object
	most := 0.0
	for i, overlap := range overlaps {
		if objects[i].Label == d.Label && overlap >= least && overlap > most {
			best, most = &objects[i], overlap
		}
	}
	return best
}

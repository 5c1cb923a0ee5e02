package plan

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A parcel is a training step's small weights and results, side by side on the device so that they come
// back in one download. For a larger one, copying it out again would cost more than that saves.
type parcel struct {
	buffer
	contents []*buffer
}

const mostInParcel = 1 << 17

// pack gives a stage that updates a parcel, in place of its small downloads.
func (stage *stage) pack(w device.Workspace) (err error) {
	const alignment = 256 // that of an allocation
	if !stage.onDevice || !slices.ContainsFunc(stage.steps, func(s *step) bool { return s.update }) {
		return nil
	}
	p := &stage.parcel
	stage.downloads = slices.DeleteFunc(stage.downloads, func(b *buffer) bool {
		if b.bytes <= mostInParcel {
			p.contents, b.ptr = append(p.contents, b), device.Ptr(p.bytes)
			p.bytes += ints.RoundUp(b.bytes, alignment)
		}
		return b.bytes <= mostInParcel
	})
	if p.contents == nil {
		return nil
	}
	p.host, stage.downloads = op.Allocate(p.bytes), append(stage.downloads, &p.buffer)
	p.ptr, err = w.Alloc(p.bytes)
	for _, b := range p.contents {
		b.ptr += p.ptr
	}
	return err
}

// unpack comes after the download.
func (p *parcel) unpack() {
	for _, b := range p.contents {
		copy(b.memory(), p.host[b.ptr-p.ptr:][:b.bytes])
	}
}

package voc

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
)

// A Loader reads the samples of the data set in Dir. It skips the pictures and
// objects that cannot be used, and keeps count.
type Loader struct {
	Dir                             string
	Warnings                        []string
	SkippedPictures, SkippedObjects int

	// Of the pictures that Exif turns, how many are known to have their boxes in each frame.
	stored, upright int
}

func (l *Loader) warn(format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
}

// Load reads an annotation, and makes sure that its picture can be read whole. If
// not, it warns and returns the reason.
func (l *Loader) Load(id string) (Sample, error) {
	s, err := l.load(id)
	if err != nil {
		l.SkippedPictures++
		l.warn("%v; skipping this picture", err)
	}
	return s, err
}

func (l *Loader) load(id string) (Sample, error) {
	path, err := annotationPath(l.Dir, id)
	if err != nil {
		return Sample{}, err
	}
	data, err := readFile(path)
	if err != nil {
		return Sample{}, err
	}
	a, err := parseAnnotation(data)
	if err != nil {
		return Sample{}, fmt.Errorf("%s: %w", path, err)
	}

	s := Sample{ID: stem(id)}
	var names []string
	if id != s.ID && !strings.EqualFold(filepath.Ext(id), ".xml") {
		names = append(names, id) // the list names the picture itself
	}
	for _, extension := range pictureExtensions {
		names = append(names, s.ID+extension, s.ID+strings.ToUpper(extension))
	}
	if s.Path, err = find(filepath.Join(l.Dir, "JPEGImages"), append(names, a.picture)...); err != nil {
		return Sample{}, err
	}
	file, err := imagefile.Load(s.Path)
	if err != nil {
		return Sample{}, err
	}
	s.Width, s.Height = file.Image.Bounds().Dx(), file.Image.Bounds().Dy()
	if err := l.place(&s, a, file.Orientation, path); err != nil {
		return Sample{}, err
	}
	return s, nil
}

// place gives s the objects of the annotation at path, in the upright picture's pixels.
func (l *Loader) place(s *Sample, a annotation, o imagefile.Orientation, path string) error {
	upright := [2]float64{float64(s.Width), float64(s.Height)}
	stored := upright
	if o.Transposes() {
		stored = [2]float64{upright[1], upright[0]}
	}
	if a.size != upright && a.size != stored && a.size != [2]float64{} {
		return fmt.Errorf("%s: its <size> is %v×%v, but %s is %d×%d, so its boxes may be of another picture or scale",
			path, a.size[0], a.size[1], s.Path, s.Width, s.Height)
	}
	turn := imagefile.Upright
	switch {
	case o == imagefile.Upright:
	case a.suits(stored, upright):
		turn = o
		l.stored++
	case a.suits(upright, stored):
		l.upright++
	default:
		s.doubt = o
	}

	for _, fault := range a.faults {
		l.SkippedObjects++
		l.warn("%s: skipping %s", path, fault)
	}
	for _, object := range a.objects {
		stated := object.Box
		object.Box = turn.Box(stated, s.Width, s.Height)
		if s.clip(&object.Box); object.Box[0] == object.Box[2] || object.Box[1] == object.Box[3] {
			l.SkippedObjects++
			l.warn("%s: skipping the %s at %v, which has no area in the picture", path, object.Label, stated)
			continue
		}
		s.Objects = append(s.Objects, object)
	}
	return nil
}

// suits reports whether a was made on a picture of this size rather than the other.
// The stated size tells, unless the boxes fit only one of them.
func (a annotation) suits(size, other [2]float64) bool {
	fits := func(size [2]float64) bool {
		const slack = 1.02 // boxes are often drawn a little over the edge
		return !slices.ContainsFunc(a.objects, func(o Object) bool { return o.Box[2] > slack*size[0]+1 || o.Box[3] > slack*size[1]+1 })
	}
	if fits(size) != fits(other) {
		return fits(size)
	}
	return a.size == size && a.size != other
}

// Settle decides for the pictures that Exif turns and whose annotations do not show
// in which frame their boxes are, as after a half turn. They follow most of those
// that do, and are otherwise taken as upright. It returns how many had nothing to follow.
func (l *Loader) Settle(splits ...[]Sample) (guessed int) {
	for _, samples := range splits {
		for i := range samples {
			s := &samples[i]
			switch {
			case s.doubt == 0 || len(s.Objects) == 0:
			case l.stored > l.upright:
				for k, o := range s.Objects {
					s.Objects[k].Box = s.doubt.Box(o.Box, s.Width, s.Height)
				}
			case l.stored == l.upright:
				guessed++
			}
			s.doubt = 0
		}
	}
	return guessed
}

func (s Sample) clip(box *[4]float64) {
	for i, limit := range [4]int{s.Width, s.Height, s.Width, s.Height} {
		box[i] = min(max(box[i], 0), float64(limit))
	}
}

package idx

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// MaxClasses limits the labels, which count from 0.
const MaxClasses = 10000

// A Set is grey pictures of one size, each with a label.
type Set struct {
	Height, Width int
	Labels        []int

	images     *Array
	first      int // the picture of images that is this set's 0
	low, scale float64
}

// Image writes picture i to dst in rows. The training set spans 0 to 1.
func (s *Set) Image(dst []float32, i int) {
	pixels := s.Height * s.Width
	for p := range dst[:pixels] {
		dst[p] = float32((s.images.At((s.first+i)*pixels+p) - s.low) * s.scale)
	}
}

// Data is a training set and a test set of pictures of one size.
type Data struct {
	Train, Test *Set
	Classes     int // one more than the greatest label
}

// HoldOut returns data whose test set is the last n training pictures, and whose training set is the rest.
func (d *Data) HoldOut(n int) (*Data, error) {
	rest := len(d.Train.Labels) - n
	if n < 1 || rest < 1 {
		return nil, fmt.Errorf("cannot hold out %d of %d training pictures, want at least one on each side", n, len(d.Train.Labels))
	}
	train, held := *d.Train, *d.Train
	train.Labels, held.Labels, held.first = train.Labels[:rest], held.Labels[rest:], held.first+rest
	return &Data{&train, &held, d.Classes}, nil
}

// LoadDir reads the four files in dir whose names hold "train", or "t10k" or "test",
// and "images" or "labels", such as train-images-idx3-ubyte.gz.
func LoadDir(dir string) (*Data, error) {
	train, err := loadSet(dir, "train")
	if err != nil {
		return nil, err
	}
	test, err := loadSet(dir, "t10k|test")
	if err != nil {
		return nil, err
	}
	if test.Height != train.Height || test.Width != train.Width {
		return nil, fmt.Errorf("%s: the test pictures are %d×%d, want %d×%d like the training pictures",
			dir, test.Width, test.Height, train.Width, train.Height)
	}
	test.low, test.scale = train.low, train.scale
	return &Data{train, test, 1 + max(slices.Max(train.Labels), slices.Max(test.Labels))}, nil
}

func loadSet(dir, part string) (*Set, error) {
	s := new(Set)
	if err := loadFile(dir, part, "images", s.setImages); err != nil {
		return nil, err
	}
	return s, loadFile(dir, part, "labels", s.setLabels)
}

func loadFile(dir, part, kind string, use func(*Array) error) error {
	path, err := find(dir, part, kind)
	if err != nil {
		return err
	}
	a, err := Load(path)
	if err != nil {
		return err
	}
	if err := use(a); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *Set) setImages(a *Array) error {
	if len(a.Shape) < 3 || a.Len() == 0 || a.Len() != a.Shape[0]*a.Shape[1]*a.Shape[2] {
		return fmt.Errorf("the shape is %v, want grey pictures (N,H,W), each at least 1", a.Shape)
	}
	low, high := math.Inf(1), math.Inf(-1)
	for i := range a.Len() {
		low, high = min(low, a.At(i)), max(high, a.At(i))
	}
	s.images, s.Height, s.Width, s.low, s.scale = a, a.Shape[1], a.Shape[2], low, 1/(high-low)
	if !(s.scale > 0) || math.IsInf(s.scale, 0) {
		return fmt.Errorf("the pixels run from %v to %v, want finite numbers that differ", low, high)
	}
	return nil
}

func (s *Set) setLabels(a *Array) error {
	count := s.images.Shape[0]
	if a.Len() != count || len(a.Shape) == 0 || a.Shape[0] != count {
		return fmt.Errorf("the shape is %v, want one label for each of %d pictures", a.Shape, count)
	}
	for i := range count {
		label := a.At(i)
		if !(label >= 0 && label < MaxClasses) || label != math.Trunc(label) {
			return fmt.Errorf("label %d is %v, want a whole number from 0 to %d", i, label, MaxClasses-1)
		}
		s.Labels = append(s.Labels, int(label))
	}
	return nil
}

// idxName matches the ends of the usual names, and so not a checksum or a note beside them.
var idxName = regexp.MustCompile(`(images|labels|idx\d?|byte|short|int|float|double)(\.gz)?$`)

// find returns the one file in dir for a part of the data. A file and its own archive
// count as one.
func find(dir, part, kind string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	isPart := regexp.MustCompile(part)
	var names []string
	for _, e := range entries {
		name := strings.ToLower(e.Name())
		if !e.IsDir() && name[0] != '.' && isPart.MatchString(name) && strings.Contains(name, kind) && idxName.MatchString(name) {
			names = append(names, e.Name())
		}
	}
	// Some archivers unpack images-idx3-ubyte.gz as images.idx3-ubyte.
	stem := func(name string) string {
		return strings.ReplaceAll(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".", "-")
	}
	switch names = slices.CompactFunc(names, func(a, b string) bool { return stem(a) == stem(b) }); len(names) {
	case 0:
		return "", fmt.Errorf("%s: no IDX file with %s and %s in its name, such as %s-%s-idx-ubyte.gz",
			dir, strings.ReplaceAll(part, "|", " or "), kind, strings.Split(part, "|")[0], kind)
	case 1:
		return filepath.Join(dir, names[0]), nil
	}
	return "", fmt.Errorf("%s: several sets of %s, %q; keep one set in a folder", dir, kind, names)
}

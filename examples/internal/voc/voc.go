// Package voc reads data sets in the layout of Pascal VOC, and scores detections as it does.
//
//	DIR/ImageSets/Main/SPLIT.txt   an ID on each line
//	DIR/Annotations/ID.xml
//	DIR/JPEGImages/ID.jpg
package voc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
)

// maxFileBytes limits a list or an annotation.
const maxFileBytes = 16 << 20

// A Sample is a picture's file and size, and the objects in it.
type Sample struct {
	ID, Path      string
	Width, Height int
	Objects       []Object
}

// An Object is a box, as x1, y1, x2, y2 in pixels, with an area inside its picture.
type Object struct {
	Label     string
	Box       [4]float64
	Difficult bool // neither finding it nor missing it counts
}

// ListPath returns the file that lists a split of the data set in dir.
func ListPath(dir, split string) string {
	return filepath.Join(dir, "ImageSets", "Main", strings.TrimSuffix(split, ".txt")+".txt")
}

// List returns the IDs of a split, each once.
func List(dir, split string) ([]string, error) {
	path := ListPath(dir, split)
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	ids, err := parseList(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ids, nil
}

func parseList(data []byte) ([]string, error) {
	var ids []string
	seen := map[string]bool{}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(withoutBOM(data)))
	for i, line := range strings.Split(text, "\n") {
		id := strings.TrimSpace(line)
		switch {
		case id == "" || seen[id]:
		case !filepath.IsLocal(id) || strings.ContainsRune(id, 0):
			return nil, fmt.Errorf("line %d is %.60q, want the name of an annotation without its folder", i+1, id)
		default:
			ids, seen[id] = append(ids, id), true
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("it lists no pictures")
	}
	return ids, nil
}

// Load reads an annotation, and makes sure that its picture can be read. It calls
// warn for each box that it skips, and for a picture of another size than stated.
func Load(dir, id string, warn func(string)) (Sample, error) {
	annotations := filepath.Join(dir, "Annotations")
	path, err := find(annotations, id+".xml", id+".XML", stem(id)+".xml")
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
	for _, extension := range pictureExtensions {
		names = append(names, s.ID+extension, s.ID+strings.ToUpper(extension))
	}
	if s.Path, err = find(filepath.Join(dir, "JPEGImages"), append(names, a.picture)...); err != nil {
		return Sample{}, err
	}
	img, err := picture.Load(s.Path)
	if err != nil {
		return Sample{}, err
	}
	s.Width, s.Height = img.Bounds().Dx(), img.Bounds().Dy()
	if size := [2]float64{float64(s.Width), float64(s.Height)}; a.size != size && a.size != [2]float64{} {
		warn(fmt.Sprintf("%s: its size is %v×%v, but %s is %d×%d; taking the boxes in the picture's pixels",
			path, a.size[0], a.size[1], s.Path, s.Width, s.Height))
	}
	for i, o := range a.objects {
		if s.clip(&o.Box); o.Box[0] == o.Box[2] || o.Box[1] == o.Box[3] {
			warn(fmt.Sprintf("%s: skipping object %d (%s), which has no area in the picture", path, i+1, o.Label))
			continue
		}
		s.Objects = append(s.Objects, o)
	}
	return s, nil
}

var pictureExtensions = []string{".jpg", ".jpeg", ".png"}

// stem drops the extension that some lists leave on an ID.
func stem(id string) string {
	if extension := strings.ToLower(filepath.Ext(id)); extension == ".xml" || slices.Contains(pictureExtensions, extension) {
		return id[:len(id)-len(extension)]
	}
	return id
}

func (s Sample) clip(box *[4]float64) {
	for i, limit := range [4]int{s.Width, s.Height, s.Width, s.Height} {
		box[i] = min(max(box[i], 0), float64(limit))
	}
}

// find returns the first of the names that is a file in dir. Its error is about the first.
func find(dir string, names ...string) (string, error) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); errors.Is(err, fs.ErrPermission) || err == nil && !info.IsDir() {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", filepath.Join(dir, names[0]), fs.ErrNotExist)
}

func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s: it is larger than %d MiB", path, maxFileBytes>>20)
	}
	return data, err
}

// Labels returns the labels of the samples' objects, sorted.
func Labels(samples []Sample) []string {
	var labels []string
	for _, s := range samples {
		for _, o := range s.Objects {
			labels = append(labels, o.Label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// Package voc reads data sets in the layout of Pascal VOC, and scores detections as it does.
//
//	DIR/ImageSets/Main/SPLIT.txt   an ID on each line, perhaps with a class's flag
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
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
)

// maxFileBytes limits a list or an annotation.
const maxFileBytes = 16 << 20

// A Sample is a picture's file, its upright size, and the objects in it.
type Sample struct {
	ID, Path      string
	Width, Height int
	Objects       []Object

	doubt imagefile.Orientation // the turn that the boxes may still need; see [Loader.Settle]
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

// List returns the IDs of a split, each once. In a class's list, each ID is followed
// by 1, 0 or -1: whether that class is present, only difficult, or absent. All three
// are kept, since the annotation says what the picture holds.
func List(dir, split string) ([]string, error) {
	path := ListPath(dir, split)
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	ids, err := parseList(data, func(id string) bool {
		_, err := annotationPath(dir, id)
		return err == nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ids, nil
}

var classFlag = regexp.MustCompile(`\s+[-+]?[01]$`)

// parseList takes a line such as "scan 1" whole if there is an annotation of that name.
func parseList(data []byte, exists func(id string) bool) ([]string, error) {
	var ids []string
	seen := map[string]bool{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decode(data, encoding.Nop)), "\n") {
		id := strings.TrimSpace(line)
		if id != "" && (!filepath.IsLocal(id) || strings.ContainsRune(id, 0)) {
			return nil, fmt.Errorf("line %d is %.60q, want the name of an annotation without its folder", i+1, id)
		}
		if bare := classFlag.ReplaceAllString(id, ""); bare != id && filepath.IsLocal(bare) && !exists(id) {
			id = bare
		}
		if id != "" && !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("it lists no pictures")
	}
	return ids, nil
}

func annotationPath(dir, id string) (string, error) {
	return find(filepath.Join(dir, "Annotations"), id+".xml", id+".XML", stem(id)+".xml", stem(id)+".XML")
}

var pictureExtensions = []string{".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".pgm"}

// stem drops the extension that some lists leave on an ID.
func stem(id string) string {
	if extension := strings.ToLower(filepath.Ext(id)); extension == ".xml" || slices.Contains(pictureExtensions, extension) {
		return id[:len(id)-len(extension)]
	}
	return id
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

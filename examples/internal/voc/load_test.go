package voc

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
)

func write(t *testing.T, data []byte, path ...string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Join(path[:len(path)-1]...), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(path...), data, 0o666))
}

func sizeText(w, h int) string {
	return fmt.Sprintf("<size><width>%d</width><height>%d</height></size>", w, h)
}

func TestLoaderFindsFilesAndNamesFaults(t *testing.T) {
	dir := t.TempDir()
	annotation, photo := filepath.Join(dir, "Annotations", "a.xml"), filepath.Join(dir, "JPEGImages", "a.jpg")
	fails := func(path string) {
		t.Helper()
		l := Loader{Dir: dir}
		_, err := l.Load("a")
		require.ErrorContains(t, err, path)
		assert.Equal(t, Loader{Dir: dir, Warnings: []string{err.Error() + "; skipping this picture"}, SkippedPictures: 1}, l)
	}

	fails(annotation)
	write(t, []byte(cafe[:60]), dir, "Annotations", "a.xml")
	fails(annotation)
	require.NoError(t, os.Truncate(annotation, maxFileBytes+1))
	fails(annotation + ": it is larger than 16 MiB")
	write(t, []byte(annotationText(
		`<filename>C:\scans\b.png</filename>`, sizeText(40, 30), "<object/>",
		objectText("flat", 5, 5, 5, 9), objectText("outside", 50, 5, 60, 9),
		strings.Replace(objectText("edge", -3, 5, 60, 9), "</name>", "</name><difficult>1</difficult>", 1),
	)), dir, "Annotations", "a.xml")
	fails(photo)

	named := filepath.Join(dir, "JPEGImages", "b.png")
	require.NoError(t, picture.Save(named, image.NewGray(image.Rect(0, 0, 40, 30))))
	l := Loader{Dir: dir}
	s, err := l.Load("a.JPG")
	require.NoError(t, err)
	assert.Equal(t, Sample{ID: "a", Path: named, Width: 40, Height: 30, Objects: []Object{{"edge", [4]float64{0, 5, 40, 9}, true}}}, s)
	assert.Equal(t, 3, l.SkippedObjects)
	require.Len(t, l.Warnings, 3)
	for i, text := range []string{"skipping object 1: it has no <bndbox>", "skipping the flat", "skipping the outside"} {
		assert.Contains(t, l.Warnings[i], annotation+": "+text)
	}

	require.NoError(t, picture.Save(named, image.NewGray(image.Rect(0, 0, 80, 60))))
	fails(annotation + ": its <size> is 40×30")

	require.NoError(t, os.WriteFile(photo, []byte("not a picture"), 0o666))
	fails(photo)
}

// loadTurned adds a picture that is stored as 64×48, with an Exif orientation, and loads it.
func loadTurned(t *testing.T, l *Loader, orientation byte, elements ...string) Sample {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 64, 48)), nil))
	exif := append([]byte("\xff\xe1\x00\x1eExif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00"), orientation, 0, 0, 0)
	write(t, slices.Concat(file.Bytes()[:2], exif, file.Bytes()[2:]), l.Dir, "JPEGImages", "a.jpg")
	write(t, []byte(annotationText(elements...)), l.Dir, "Annotations", "a.xml")
	s, err := l.Load("a")
	require.NoError(t, err)
	assert.Empty(t, l.Warnings)
	return s
}

var nut = objectText("nut", 8, 6, 40, 30)

func TestLoaderTurnsBoxesInStoredPixels(t *testing.T) {
	for name, c := range map[string]struct {
		orientation  byte
		size, object string
		want         [4]float64
	}{
		"stored size":          {6, sizeText(64, 48), nut, [4]float64{18, 8, 42, 40}},
		"the other way":        {8, sizeText(64, 48), nut, [4]float64{6, 24, 30, 56}},
		"upright size":         {6, sizeText(48, 64), nut, [4]float64{8, 6, 40, 30}},
		"no size, a wide box":  {6, sizeText(0, 0), objectText("nut", 8, 6, 60, 30), [4]float64{18, 8, 42, 60}},
		"stored size, too low": {6, sizeText(64, 48), objectText("nut", 8, 6, 40, 60), [4]float64{8, 6, 40, 60}},
	} {
		assert.Equal(t, c.want, loadTurned(t, &Loader{Dir: t.TempDir()}, c.orientation, c.size, c.object).Objects[0].Box, name)
	}
}

func TestLoaderSettlesHalfTurnsByTheOtherPictures(t *testing.T) {
	for size, c := range map[string]struct {
		want    [4]float64
		guessed int
	}{
		sizeText(64, 48): {[4]float64{24, 18, 56, 42}, 0},
		sizeText(48, 64): {[4]float64{8, 6, 40, 30}, 0},
		"":               {[4]float64{8, 6, 40, 30}, 2},
	} {
		l := &Loader{Dir: t.TempDir()}
		samples := []Sample{loadTurned(t, l, 3, sizeText(64, 48), nut), loadTurned(t, l, 6, size, nut)}
		assert.Equal(t, c.guessed, l.Settle(samples))
		assert.Equal(t, c.want, samples[0].Objects[0].Box, size)
	}
}

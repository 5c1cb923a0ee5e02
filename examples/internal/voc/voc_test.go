package voc

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
)

func objectText(name string, x1, y1, x2, y2 any) string {
	return fmt.Sprintf("<object><name>%s</name>\n<bndbox><xmin>%v</xmin><ymin>%v</ymin><xmax>%v</xmax><ymax>%v</ymax></bndbox></object>\n", name, x1, y1, x2, y2)
}

func annotationText(elements ...string) string {
	return "<annotation>\n" + strings.Join(elements, "") + "</annotation>\n"
}

var cafe = annotationText(objectText("café", 1, 2, 30, 20))

func TestAnnotationsAsToolsWriteThem(t *testing.T) {
	encoded := func(e encoding.Encoding, text string) string {
		text, err := e.NewEncoder().String(text)
		require.NoError(t, err)
		return text
	}
	declared := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` + cafe }
	const part = "<part><name>hand</name><bndbox><xmin>9</xmin></bndbox></part></object>"
	for name, text := range map[string]string{
		"plain":             cafe,
		"mark and CRLF":     "\ufeff" + strings.ReplaceAll(declared("utf-8"), "\n", "\r\n"),
		"UTF-16":            encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), declared("UTF-16")),
		"Latin-1":           encoded(charmap.ISO8859_1, declared("ISO-8859-1")),
		"stale declaration": declared("GB2312"),
		"decimals, spaces":  annotationText(objectText("\n caf&#233; ", " 1.0 ", "2e0", "\n30\n", 20.0)),
		"other corners":     annotationText(objectText("café", 30, 20, 1, 2)),
		"a part":            strings.Replace(cafe, "</object>", part, 1),
		"comments":          "<!-- a -->" + cafe + "<!-- b -->\n",
	} {
		a, err := parseAnnotation([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, []Object{{Label: "café", Box: [4]float64{1, 2, 30, 20}}}, a.objects, name)
	}
}

func TestBrokenAnnotations(t *testing.T) {
	for message, text := range map[string]string{
		"no <annotation>":             "",
		"line 3":                      cafe[:60],
		"but have <html>":             "<html></html>",
		"goes on after":               cafe + cafe,
		"object 1: it has no <name>":  annotationText(objectText(" ", 1, 2, 3, 4)),
		`object 2: <ymin> is "2,5"`:   annotationText(objectText("a", 1, 2, 3, 4), objectText("a", 1, "2,5", 3, 4)),
		`<xmax> is "NaN"`:             annotationText(objectText("a", 1, 2, "NaN", 4)),
		`<ymax> is ""`:                annotationText(objectText("a", 1, 2, 3, "")),
		"it has 0 <bndbox>":           annotationText("<object><name>a</name></object>"),
		`<difficult> is "sometimes",`: strings.Replace(cafe, "</name>", "</name><difficult>sometimes</difficult>", 1),
	} {
		_, err := parseAnnotation([]byte(text))
		require.ErrorContains(t, err, message)
	}
}

func TestLists(t *testing.T) {
	ids, err := parseList([]byte("\ufeffa \r\n\r\nmy picture\ra\n\tsub/c"))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "my picture", "sub/c"}, ids)
	_, err = parseList([]byte("a\n../b\n"))
	require.ErrorContains(t, err, `line 2 is "../b"`)
	_, err = parseList([]byte(" \n"))
	require.ErrorContains(t, err, "no pictures")
}

func FuzzParsers(f *testing.F) {
	f.Add([]byte(cafe))
	f.Add([]byte("<?xml version='1.0' encoding='latin1'?><annotation><filename>C:\\\xe9.jpg</filename><size><width>3</width></size></annotation>"))
	f.Add([]byte("\xff\xfea\x00\n\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		a, _ := parseAnnotation(data)
		assert.NotContains(t, a.picture, "/")
		for _, o := range a.objects {
			assert.True(t, o.Label != "" && o.Box[0] <= o.Box[2] && o.Box[1] <= o.Box[3])
		}
		ids, _ := parseList(data)
		for _, id := range ids {
			assert.True(t, filepath.IsLocal(id))
		}
	})
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	annotation, photo := filepath.Join(dir, "Annotations", "a.xml"), filepath.Join(dir, "JPEGImages", "a.jpg")
	var warnings []string
	load := func(id string) (Sample, error) {
		return Load(dir, id, func(w string) { warnings = append(warnings, w) })
	}
	fails := func(path string) {
		t.Helper()
		_, err := load("a")
		require.ErrorContains(t, err, path)
	}

	fails(annotation)
	require.NoError(t, os.Mkdir(filepath.Dir(annotation), 0o777))
	require.NoError(t, os.WriteFile(annotation, []byte(cafe[:60]), 0o666))
	fails(annotation)
	require.NoError(t, os.Truncate(annotation, maxFileBytes+1))
	fails(annotation + ": it is larger than 16 MiB")
	require.NoError(t, os.WriteFile(annotation, []byte(annotationText(
		`<filename>C:\scans\b.png</filename><size><width>80</width><height>60</height></size>`,
		objectText("flat", 5, 5, 5, 9), objectText("outside", 50, 5, 60, 9),
		strings.Replace(objectText("edge", -3, 5, 60, 9), "</name>", "</name><difficult>1</difficult>", 1),
	)), 0o666))
	fails(photo)

	named := filepath.Join(dir, "JPEGImages", "b.png")
	require.NoError(t, picture.Save(named, image.NewGray(image.Rect(0, 0, 40, 30))))
	s, err := load("a.JPG")
	require.NoError(t, err)
	assert.Equal(t, Sample{"a", named, 40, 30, []Object{{"edge", [4]float64{0, 5, 40, 9}, true}}}, s)
	require.Len(t, warnings, 3)
	for i, text := range []string{"its size is 80×60", "skipping object 1 (flat)", "skipping object 2 (outside)"} {
		assert.Contains(t, warnings[i], annotation+": "+text)
	}

	require.NoError(t, os.WriteFile(photo, []byte("not a picture"), 0o666))
	fails(photo)
}

func TestAveragePrecision(t *testing.T) {
	at := func(x float64) [4]float64 { return [4]float64{x, 0, x + 12, 10} }
	samples := []Sample{
		{Objects: []Object{{"a", at(0), false}, {"a", at(2), false}, {"a", at(50), true}, {"b", at(100), false}}},
		{Objects: []Object{{"a", at(0), false}, {"a", at(200), false}, {"c", at(300), true}}},
	}
	detections := []Detection{
		{1, "a", 0.2, at(4)},   // right, at an IoU of exactly 0.5
		{0, "a", 0.9, at(0)},   // right
		{0, "a", 0.8, at(0.5)}, // wrong: its best object has been found, though another is near
		{0, "a", 0.7, at(50)},  // difficult, so neither
		{0, "a", 0.6, at(100)}, // wrong: of another class
		{0, "a", 0.5, at(200)}, // wrong: in another picture
		{1, "b", 0.4, at(200)}, // not about this class
		{0, "a", 0.3, at(2)},   // right
		{1, "a", 0.1, at(205)}, // wrong: too far
	}
	// The precisions are 1, 2/5 and 3/6, and the second is raised to the third.
	ap, ok := AveragePrecision(samples, detections, "a")
	assert.True(t, ok)
	assert.InDelta(t, (1+0.5+0.5)/4, ap, 1e-12)

	ap, ok = AveragePrecision(samples, detections, "b")
	assert.True(t, ok)
	assert.Zero(t, ap)
	_, ok = AveragePrecision(samples, detections, "c")
	assert.False(t, ok)
	assert.Equal(t, []string{"a", "b", "c"}, Labels(samples))
}

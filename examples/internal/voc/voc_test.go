package voc

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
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
		"plain":            cafe,
		"mark and CRLF":    "\ufeff" + strings.ReplaceAll(declared("utf-8"), "\n", "\r\n"),
		"UTF-16":           encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), declared("UTF-16")),
		"Latin-1":          encoded(charmap.ISO8859_1, declared("ISO-8859-1")),
		"mark overrules":   "\ufeff" + declared("GB2312"),
		"XML 1.1, late":    "\n<?xml version='1.1'?>" + cafe,
		"a raw path":       strings.Replace(cafe, "\n", "<path>D:\\R&D\x08\\\xcd\xbc&nbsp;.jpg</path>", 1),
		"padding":          cafe + "\x00\x00\x1a",
		"capital root":     strings.ReplaceAll(cafe, "annotation>", "Annotation>"),
		"decimal comma":    annotationText(objectText("<![CDATA[café]]>", "1,0", "2,00", 30, 20)),
		"odd difficulty":   strings.Replace(cafe, "</name>", "</name><difficult>Unspecified</difficult>", 1),
		"decimals, spaces": annotationText(objectText("\n caf&#233; ", " 1.0 ", "2e0", "\n30\n", 20.0)),
		"other corners":    annotationText(objectText("café", 30, 20, 1, 2)),
		"a part":           strings.Replace(cafe, "</object>", part, 1),
		"comments":         "<!-- a -->" + cafe + "<!-- b -->\n",
	} {
		a, err := parseAnnotation([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, []Object{{Label: "café", Box: [4]float64{1, 2, 30, 20}}}, a.objects, name)
		assert.Empty(t, a.faults, name)
	}
}

func TestAnnotationsAreInTheirDeclaredEncoding(t *testing.T) {
	for _, c := range [][3]string{
		{"gb2312", "\xc3\xa8", "猫"}, // these bytes are also "è" in UTF-8
		{"GBK", "\xb9\xb7", "狗"},
		{"Shift_JIS", "\x94\x4c", "猫"},
		{"windows-1251", "\xd0\xb8", "Рё"},
		{"latin1", "caf\xe9", "café"},
	} {
		a, err := parseAnnotation([]byte("<?xml version='1.0' encoding='" + c[0] + "'?>" + annotationText(objectText(c[1], 1, 2, 3, 4))))
		require.NoError(t, err, c[0])
		assert.Equal(t, c[2], a.objects[0].Label, c[0])
	}
}

func TestAnnotationsThatAreBroken(t *testing.T) {
	for message, text := range map[string]string{
		"no <annotation>":      "",
		"line 3":               cafe[:60],
		"it holds <html>":      "<html></html>",
		"it is not in utf-16":  `<?xml version="1.0" encoding="utf-16"?>` + cafe,
		"without a byte-order": "<\x00a\x00/\x00>\x00",
		"goes on after":        cafe + cafe,
		`"ANSI" is unknown;`:   `<?xml version="1.0" encoding="ANSI"?>` + cafe,
	} {
		_, err := parseAnnotation([]byte(text))
		require.ErrorContains(t, err, message)
	}
}

func TestAnnotationsLoseOnlyTheirBrokenObjects(t *testing.T) {
	for message, object := range map[string]string{
		"it has no <name>":                objectText(" ", 1, 2, 3, 4),
		`<ymin> is "2,500"`:               objectText("a", 1, "2,500", 3, 4),
		`<xmax> is "NaN"`:                 objectText("a", 1, 2, "NaN", 4),
		`<ymax> is ""`:                    objectText("a", 1, 2, 3, ""),
		"it has no <bndbox>":              "<object><name>a</name></object>",
		"its <name> is not in the file's": objectText("caf\xe9", 1, 2, 3, 4),
	} {
		a, err := parseAnnotation([]byte(annotationText(objectText("a", 1, 2, 3, 4), object)))
		require.NoError(t, err)
		assert.Len(t, a.objects, 1)
		require.Len(t, a.faults, 1)
		assert.Contains(t, a.faults[0], "object 2: "+message)
	}
}

func TestAnnotationsEncloseTurnedBoxes(t *testing.T) {
	cvat := func(degrees string) string {
		return "<attributes><attribute><name>worn</name><value>1</value></attribute><attribute><name>rotation</name><value>" +
			degrees + "</value></attribute></attributes></object>"
	}
	turned := func(end string) annotation {
		a, err := parseAnnotation([]byte(annotationText(strings.Replace(objectText("a", 20, 90, 180, 110), "</object>", end, 1))))
		require.NoError(t, err)
		return a
	}
	for end, want := range map[string][]float64{
		cvat("90.0"): {90, 20, 110, 180}, cvat("0.0"): {20, 90, 180, 110}, cvat("315"): {36.36, 36.36, 163.64, 163.64},
		"<rotation>-90</rotation></object>": {90, 20, 110, 180},
	} {
		assert.InDeltaSlice(t, want, turned(end).objects[0].Box[:], 0.01, end)
	}
	assert.Equal(t, []string{`object 1: its rotation is "left", want degrees`}, turned(cvat("left")).faults)
}

func TestListsAsToolsWriteThem(t *testing.T) {
	exists := func(id string) bool { return id == "scan 1" }
	for text, want := range map[string][]string{
		"\ufeffa \r\n\r\nmy picture\ra\n\tsub/c": {"a", "my picture", "sub/c"},
		"a.jpg 1\nb  0\nc -1\nd\t1\nscan 1 -1\n": {"a.jpg", "b", "c", "d", "scan 1"},
		"scan 1\nscan 2\n":                       {"scan 1", "scan 2"},
	} {
		ids, err := parseList([]byte(text), exists)
		require.NoError(t, err)
		assert.Equal(t, want, ids)
	}
	_, err := parseList([]byte("a\n../b\n"), exists)
	require.ErrorContains(t, err, `line 2 is "../b"`)
	_, err = parseList([]byte(" \n"), exists)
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
		ids, _ := parseList(data, func(string) bool { return false })
		for _, id := range ids {
			assert.True(t, filepath.IsLocal(id))
		}
	})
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
	ap, ok := AveragePrecision(samples, detections, "a", 0.5)
	assert.True(t, ok)
	assert.InDelta(t, (1+0.5+0.5)/4, ap, 1e-12)

	ap, ok = AveragePrecision(samples, detections, "b", 0.5)
	assert.True(t, ok)
	assert.Zero(t, ap)
	_, ok = AveragePrecision(samples, detections, "c", 0.5)
	assert.False(t, ok)
	assert.Equal(t, []string{"a", "b", "c"}, Labels(samples))
}

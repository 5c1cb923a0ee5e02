package voc

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An annotation is what one XML file says.
type annotation struct {
	picture string     // the name of its file, without a folder
	size    [2]float64 // 0 if not given
	objects []Object
}

// annotationXML is the elements that are read. The boxes of an object's parts are not.
type annotationXML struct {
	XMLName  xml.Name    `xml:"annotation"`
	Filename string      `xml:"filename"`
	Width    string      `xml:"size>width"`
	Height   string      `xml:"size>height"`
	Objects  []objectXML `xml:"object"`
}

type objectXML struct {
	Name      string `xml:"name"`
	Difficult string `xml:"difficult"`
	Boxes     []struct {
		XMin string `xml:"xmin"`
		YMin string `xml:"ymin"`
		XMax string `xml:"xmax"`
		YMax string `xml:"ymax"`
	} `xml:"bndbox"`
}

func parseAnnotation(data []byte) (annotation, error) {
	data = withoutBOM(data)
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		// Editors save as UTF-8 without changing the declaration, and no other text is valid UTF-8 by chance.
		if utf8.Valid(data) {
			return r, nil
		}
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	var file annotationXML
	if err := decoder.Decode(&file); errors.Is(err, io.EOF) {
		return annotation{}, errors.New("it has no <annotation>")
	} else if err != nil {
		return annotation{}, err
	}
	if err := decoder.Decode(new(struct{})); !errors.Is(err, io.EOF) {
		return annotation{}, errors.New("it goes on after </annotation>")
	}

	name := strings.TrimSpace(file.Filename)
	a := annotation{picture: name[strings.LastIndexAny(name, `/\`)+1:]}
	a.size[0], _ = number(file.Width) // a size only serves for a warning
	a.size[1], _ = number(file.Height)
	for i, element := range file.Objects {
		o, err := element.parse()
		if err != nil {
			return annotation{}, fmt.Errorf("object %d: %w", i+1, err)
		}
		a.objects = append(a.objects, o)
	}
	return a, nil
}

func (e objectXML) parse() (Object, error) {
	o := Object{Label: strings.TrimSpace(e.Name)}
	if o.Label == "" {
		return o, errors.New("it has no <name>")
	}
	if len(e.Boxes) != 1 {
		return o, fmt.Errorf("it has %d <bndbox>, want 1", len(e.Boxes))
	}
	switch strings.ToLower(strings.TrimSpace(e.Difficult)) {
	case "", "0", "false", "unspecified":
	case "1", "true":
		o.Difficult = true
	default:
		return o, fmt.Errorf("<difficult> is %.20q, want 0 or 1", e.Difficult)
	}
	var c [4]float64
	box := e.Boxes[0]
	for i, field := range [][2]string{{"xmin", box.XMin}, {"ymin", box.YMin}, {"xmax", box.XMax}, {"ymax", box.YMax}} {
		var ok bool
		if c[i], ok = number(field[1]); !ok {
			return o, fmt.Errorf("<%s> is %.20q, want a number such as 12 or 12.5", field[0], field[1])
		}
	}
	o.Box = [4]float64{min(c[0], c[2]), min(c[1], c[3]), max(c[0], c[2]), max(c[1], c[3])}
	return o, nil
}

func number(text string) (float64, bool) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, false
	}
	return v, true
}

// withoutBOM turns text that starts with a byte-order mark into plain UTF-8.
func withoutBOM(data []byte) []byte {
	// Neither transformer fails: what cannot be decoded becomes U+FFFD.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text
}

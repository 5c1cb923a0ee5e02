package voc

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gorgonia-spatial/spatial/transform"
)

// An annotation is what one XML file says.
type annotation struct {
	picture string     // the name of its file, without a folder
	size    [2]float64 // 0 unless both are given
	objects []Object
	faults  []string // one for each object that is left out
}

// annotationXML is the elements that are read. The boxes of an object's parts are not.
type annotationXML struct {
	XMLName  xml.Name
	Filename string      `xml:"filename"`
	Width    string      `xml:"size>width"`
	Height   string      `xml:"size>height"`
	Objects  []objectXML `xml:"object"`
}

type objectXML struct {
	Name      string `xml:"name"`
	Difficult string `xml:"difficult"`
	// CVAT gives a turned box upright, with its turn among the attributes.
	Rotation   string `xml:"rotation"`
	Attributes []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	} `xml:"attributes>attribute"`
	InlineRotation string `xml:"rotation,attr"`

	Boxes []struct {
		Rotation string `xml:"rotation,attr"`
		XMin     string `xml:"xmin"`
		YMin     string `xml:"ymin"`
		XMax     string `xml:"xmax"`
		YMax     string `xml:"ymax"`
	} `xml:"bndbox"`
}

// ampersand matches each "&", with its entity if it begins one.
var ampersand = regexp.MustCompile(`(?s)<!\[CDATA\[.*?\]\]>|&(?:#\d+;|#x[[:xdigit:]]+;|\w+;)?`)

func parseAnnotation(data []byte) (annotation, error) {
	text, err := xmlText(data)
	if err != nil {
		return annotation{}, err
	}
	// Tools that print their XML leave the "&" of a folder called R&D as it is.
	decoder := xml.NewDecoder(strings.NewReader(ampersand.ReplaceAllStringFunc(text, func(match string) string {
		if match == "&" {
			return "&amp;"
		}
		return match
	})))
	decoder.Entity = xml.HTMLEntity
	var file annotationXML
	switch err := decoder.Decode(&file); {
	case errors.Is(err, io.EOF):
		return annotation{}, errors.New("it has no <annotation>")
	case err != nil:
		return annotation{}, err
	case !strings.EqualFold(file.XMLName.Local, "annotation"):
		return annotation{}, fmt.Errorf("it holds <%.40s>, want <annotation>", file.XMLName.Local)
	}
	if decoder.Decode(new(struct{})) == nil {
		return annotation{}, errors.New("it goes on after </annotation>")
	}

	name := strings.TrimSpace(file.Filename)
	a := annotation{picture: name[strings.LastIndexAny(name, `/\`)+1:]}
	w, _ := number(file.Width)
	if h, _ := number(file.Height); w > 0 && h > 0 {
		a.size = [2]float64{w, h}
	}
	for i, element := range file.Objects {
		objects, err := element.parse()
		if err != nil {
			a.faults = append(a.faults, fmt.Sprintf("object %d: %v", i+1, err))
		}
		a.objects = append(a.objects, objects...)
	}
	return a, nil
}

// parse returns an object for each box. Some tools put several under one name.
func (e objectXML) parse() (objects []Object, err error) {
	o := Object{Label: strings.TrimSpace(e.Name)}
	switch {
	case len(e.Boxes) == 0:
		return nil, errors.New("it has no <bndbox>")
	case o.Label == "":
		return nil, errors.New("it has no <name>")
	case strings.ContainsRune(o.Label, utf8.RuneError):
		return nil, errors.New(`its <name> is not in the file's encoding; declare that, as in <?xml version="1.0" encoding="GBK"?>`)
	}
	level, _ := number(e.Difficult)
	word := strings.ToLower(strings.TrimSpace(e.Difficult))
	o.Difficult = level > 0 || word == "true" || word == "yes"
	for _, box := range e.Boxes {
		var c [4]float64
		for i, field := range [][2]string{{"xmin", box.XMin}, {"ymin", box.YMin}, {"xmax", box.XMax}, {"ymax", box.YMax}} {
			var ok bool
			if c[i], ok = number(field[1]); !ok {
				return nil, fmt.Errorf("<%s> is %.20q, want a number such as 12 or 12.5", field[0], field[1])
			}
		}
		turn := cmp.Or(box.Rotation, e.rotation(), "0")
		degrees, ok := number(turn)
		if !ok {
			return nil, fmt.Errorf("its rotation is %.20q, want degrees", turn)
		}
		o.Box = enclosing([4]float64{min(c[0], c[2]), min(c[1], c[3]), max(c[0], c[2]), max(c[1], c[3])}, degrees)
		objects = append(objects, o)
	}
	return objects, nil
}

func (e objectXML) rotation() string {
	for _, a := range e.Attributes {
		if strings.EqualFold(strings.TrimSpace(a.Name), "rotation") {
			return strings.TrimSpace(a.Value)
		}
	}
	return strings.TrimSpace(cmp.Or(e.Rotation, e.InlineRotation))
}

// enclosing returns the upright box round one that is turned about its centre.
func enclosing(box [4]float64, degrees float64) [4]float64 {
	if math.Mod(degrees, 180) == 0 {
		return box
	}
	turn := transform.Rotate2D(degrees)
	cos, sin := math.Abs(turn[0][0]), math.Abs(turn[0][1])
	x, y, w, h := box[0]/2+box[2]/2, box[1]/2+box[3]/2, box[2]/2-box[0]/2, box[3]/2-box[1]/2
	w, h = w*cos+h*sin, w*sin+h*cos
	return [4]float64{x - w, y - h, x + w, y + h}
}

// thousands matches a number whose comma may not be a decimal one.
var thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)

func number(text string) (float64, bool) {
	if text = strings.TrimSpace(text); !thousands.MatchString(text) {
		text = strings.Replace(text, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, false
	}
	return v, true
}

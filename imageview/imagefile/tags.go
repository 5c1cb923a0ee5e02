package imagefile

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bep/imagemeta"
)

// tags holds numbers from the first directory of a TIFF, which is also the form of Exif data.
type tags map[string][]int

// readTags returns those of the named tags that it finds. Like any viewer, it passes over
// damaged metadata.
func readTags(data []byte, format imagemeta.ImageFormat, names ...string) tags {
	found := tags{}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(data), ImageFormat: format, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool {
			return tag.Namespace == "IFD0" && slices.Contains(names, tag.Tag)
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			// A value comes as an integer of any width, as a slice, or as words.
			for word := range strings.FieldsSeq(strings.Trim(fmt.Sprint(tag.Value), "[]")) {
				n, _ := strconv.Atoi(word)
				found[tag.Tag] = append(found[tag.Tag], n)
			}
			return nil
		},
	})
	return found
}

func (t tags) first(name string, otherwise int) int {
	if len(t[name]) == 0 {
		return otherwise
	}
	return t[name][0]
}

func (t tags) orientation() Orientation {
	if o := t.first("Orientation", 1); o >= 1 && o <= 8 {
		return Orientation(o)
	}
	return Upright
}

// exifPrefix starts a JPEG's Exif data, and that of some writers of WebP.
const exifPrefix = "Exif\x00\x00"

func exifOrientation(exif []byte) Orientation {
	return readTags(bytes.TrimPrefix(exif, []byte(exifPrefix)), imagemeta.TIFF, "Orientation").orientation()
}

package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation returns the EXIF orientation of a JPEG or PNG file, from 1
// (upright) to 8. Like any viewer, it takes damaged metadata to mean upright.
func orientation(file []byte) int {
	tiff := jpegSegment(file, app1, exifPrefix)
	if tiff == nil {
		tiff = pngExif(file)
	}
	const headerBytes, entryBytes, orientationTag, longType = 8, 12, 0x0112, 4
	if len(tiff) < headerBytes {
		return 1
	}
	var order binary.ByteOrder = binary.LittleEndian
	if tiff[0] == 'M' {
		order = binary.BigEndian
	}
	start := int64(order.Uint32(tiff[4:]))
	if start+2 > int64(len(tiff)) {
		return 1
	}
	entries := tiff[start+2:]
	for n := order.Uint16(tiff[start:]); n > 0 && len(entries) >= entryBytes; n-- {
		value := uint32(order.Uint16(entries[8:]))
		if order.Uint16(entries[2:]) == longType {
			value = order.Uint32(entries[8:])
		}
		if order.Uint16(entries) == orientationTag && value >= 1 && value <= 8 {
			return int(value)
		}
		entries = entries[entryBytes:]
	}
	return 1
}

const exifPrefix = "Exif\x00\x00"

// The markers of JPEG segments.
const progressiveFrame, startOfScan, restartInterval, app1 = 0xc2, 0xda, 0xdd, 0xe1

// jpegSegment returns the rest of the first segment above the pixels that has the
// marker and starts with prefix, or nil.
func jpegSegment(file []byte, marker byte, prefix string) []byte {
	rest, ok := bytes.CutPrefix(file, []byte("\xff\xd8"))
	for ok && len(rest) >= 4 {
		if rest[0] != 0xff || rest[1] == 0xff || rest[1] == 0 { // padding between segments
			rest = rest[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if rest[1] == startOfScan || end < 4 || end > len(rest) {
			break
		}
		if body, found := bytes.CutPrefix(rest[4:end], []byte(prefix)); found && rest[1] == marker {
			return body
		}
		rest = rest[end:]
	}
	return nil
}

// pngExif returns the TIFF structure in a PNG's eXIf chunk, or nil.
func pngExif(file []byte) []byte {
	const frame = 12 // length, name and checksum
	rest, ok := bytes.CutPrefix(file, []byte("\x89PNG\r\n\x1a\n"))
	for ok && len(rest) >= frame {
		length := int64(binary.BigEndian.Uint32(rest))
		if length > int64(len(rest)-frame) {
			break
		}
		if string(rest[4:8]) == "eXIf" {
			return bytes.TrimPrefix(rest[8:8+length], []byte(exifPrefix))
		}
		rest = rest[frame+length:]
	}
	return nil
}

// upright undoes an EXIF orientation on one of the types that unpack returns.
func upright(img image.Image, orientation int) image.Image {
	if orientation == 1 {
		return img
	}
	turn := func(pix *[]uint8, stride *int, rect *image.Rectangle, pixelBytes int) {
		w, h, stepX, stepY := rect.Dx(), rect.Dy(), pixelBytes, *stride
		if orientation >= 5 {
			w, h, stepX, stepY = h, w, stepY, stepX
		}
		// Orientations 5 to 8 mirror as 1 to 4 do, after the transposition.
		origin, mirror := 0, (orientation-1)%4
		if mirror == 1 || mirror == 2 {
			origin, stepX = origin+(w-1)*stepX, -stepX
		}
		if mirror == 2 || mirror == 3 {
			origin, stepY = origin+(h-1)*stepY, -stepY
		}
		turned := make([]uint8, 0, w*h*pixelBytes)
		for y := range h {
			for x := range w {
				turned = append(turned, (*pix)[origin+y*stepY+x*stepX:][:pixelBytes]...)
			}
		}
		*pix, *stride, *rect = turned, w*pixelBytes, image.Rect(0, 0, w, h)
	}
	switch m := img.(type) {
	case *image.Gray:
		turn(&m.Pix, &m.Stride, &m.Rect, 1)
	case *image.Gray16:
		turn(&m.Pix, &m.Stride, &m.Rect, 2)
	case *image.RGBA:
		turn(&m.Pix, &m.Stride, &m.Rect, 4)
	case *image.NRGBA:
		turn(&m.Pix, &m.Stride, &m.Rect, 4)
	case *image.RGBA64:
		turn(&m.Pix, &m.Stride, &m.Rect, 8)
	case *image.NRGBA64:
		turn(&m.Pix, &m.Stride, &m.Rect, 8)
	}
	return img
}

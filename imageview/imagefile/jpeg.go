package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image/jpeg"
	"io"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile/internal/lenientjpeg"
)

// jpegPixelsPerByte allows for one bit for each block of a picture that is subsampled by 4 both ways.
const jpegPixelsPerByte = 8 * 32 * 32

func decodeJPEG(data []byte) (f File, err error) {
	fits := func(w, h int) error { return checkSize(w, h, data, jpegPixelsPerByte) }
	var framed, restarts bool
	scans := 0
	for s := range lenientjpeg.Segments(data) {
		switch {
		case s.Marker == lenientjpeg.Exif && f.Orientation == 0 && scans == 0 && bytes.HasPrefix(s.Data, []byte(exifPrefix)):
			f.Orientation = exifOrientation(s.Data)
		case s.IsFrame() && len(s.Data) >= 5 && !framed:
			if err := fits(int(binary.BigEndian.Uint16(s.Data[3:])), int(binary.BigEndian.Uint16(s.Data[1:]))); err != nil {
				return f, err
			}
			framed = true
		case s.Marker == lenientjpeg.RestartInterval:
			restarts = true
		case s.Marker == lenientjpeg.Scan:
			scans++
		}
	}
	// The standard decoder miscounts the blocks between restarts in a scan of one component.
	if framed && !(restarts && scans > 1) && scans <= lenientjpeg.MaxScans {
		// Webcams leave out the usual tables. A file's own come later, and replace these.
		whole := io.MultiReader(bytes.NewReader(data[:2]), bytes.NewReader(lenientjpeg.UsualTables()), bytes.NewReader(data[2:]))
		if f.Image, err = jpeg.Decode(whole); err == nil {
			return f, nil
		}
	}
	frame, err := lenientjpeg.Decode(data, fits)
	if kind, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return f, unsupported("%s", string(kind))
	} else if err != nil {
		return f, err
	}
	f.Image, f.Damage = frame.Image(), frame.Damage
	return f, nil
}

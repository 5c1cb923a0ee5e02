package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/webp"
)

// riffChunks returns the first chunk of each name.
func riffChunks(data []byte) map[string][]byte {
	chunks := map[string][]byte{}
	for len(data) >= 8 {
		name, length := string(data[:4]), uint64(binary.LittleEndian.Uint32(data[4:]))
		if length > uint64(len(data)-8) {
			break
		}
		if _, seen := chunks[name]; !seen && slices.Contains([]string{"VP8 ", "VP8L", "VP8X", "ALPH", "ANMF", "EXIF"}, name) {
			chunks[name] = data[8 : 8+length]
		}
		data = from(data, 8+length+length%2)
	}
	return chunks
}

func riffChunk(name string, parts ...[]byte) []byte {
	data := slices.Concat(parts...)
	return slices.Concat([]byte(name), binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data, make([]byte, len(data)%2))
}

func uint24(data []byte) int { return int(data[0]) | int(data[1])<<8 | int(data[2])<<16 }

func decodeWebP(data []byte) (f File, err error) {
	const canvasBytes, frameBytes = 10, 16
	chunks := riffChunks(data[12:])
	f.Orientation = exifOrientation(chunks["EXIF"])
	canvas, frame := chunks["VP8X"], chunks["ANMF"]
	if len(canvas) < canvasBytes || len(frame) < frameBytes {
		f.Image, err = decodeWebPFrame(chunks)
		return f, err
	}

	// The first frame of an animation may cover only a part of the canvas.
	w, h := uint24(canvas[4:])+1, uint24(canvas[7:])+1
	if err := checkSize(w, h, data, unbounded); err != nil {
		return f, err
	}
	part, err := decodeWebPFrame(riffChunks(frame[frameBytes:]))
	if err != nil {
		return f, err
	}
	pixels, ok := part.(*image.NRGBA)
	if !ok {
		pixels = (*image.NRGBA)(part.(*image.RGBA))
	}
	whole, corner := image.NewNRGBA(image.Rect(0, 0, w, h)), image.Pt(2*uint24(frame), 2*uint24(frame[3:]))
	if !pixels.Rect.Add(corner).In(whole.Rect) {
		return f, errors.New("its first frame lies outside it")
	}
	for y := range pixels.Rect.Dy() {
		copy(whole.Pix[whole.PixOffset(corner.X, corner.Y+y):], pixels.Pix[y*pixels.Stride:][:4*pixels.Rect.Dx()])
	}
	f.Image = opaqueIfItIs(whole)
	return f, nil
}

// decodeWebPFrame gives x/image a file of just the chunks that hold pixels. It
// returns an *image.RGBA or NRGBA. A frame cannot be over MaxPixels.
func decodeWebPFrame(chunks map[string][]byte) (image.Image, error) {
	var body []byte
	switch lossy := chunks["VP8 "]; {
	case chunks["VP8L"] != nil:
		body = riffChunk("VP8L", chunks["VP8L"])
	case len(lossy) < 10:
		return nil, io.ErrUnexpectedEOF
	case chunks["ALPH"] == nil:
		body = riffChunk("VP8 ", lossy)
	default:
		const hasAlpha, sizeBits = 1 << 4, 1<<14 - 1
		w, h := binary.LittleEndian.Uint16(lossy[6:])&sizeBits-1, binary.LittleEndian.Uint16(lossy[8:])&sizeBits-1
		if max(w, h) > sizeBits {
			return nil, errors.New("it has no pixels")
		}
		header := []byte{hasAlpha, 0, 0, 0, byte(w), byte(w >> 8), 0, byte(h), byte(h >> 8), 0}
		body = slices.Concat(riffChunk("VP8X", header), riffChunk("ALPH", chunks["ALPH"]), riffChunk("VP8 ", lossy))
	}
	img, err := webp.Decode(bytes.NewReader(riffChunk("RIFF", []byte("WEBP"), body)))
	if err != nil {
		return nil, err
	}
	switch m := img.(type) {
	case *image.YCbCr:
		img = videoColours(m, nil, 0)
	case *image.NYCbCrA:
		img = videoColours(&m.YCbCr, m.A, m.AStride)
	}
	return opaqueIfItIs(img), checkSize(img.Bounds().Dx(), img.Bounds().Dy(), body, unbounded)
}

// videoColours converts a lossy frame. Its levels are BT.601's, with black at 16 and
// white at 235, though x/image returns them in a type that means 0 and 255.
func videoColours(m *image.YCbCr, alpha []uint8, alphaStride int) *image.NRGBA {
	w, h := m.Rect.Dx(), m.Rect.Dy()
	out := image.NewNRGBA(image.Rect(0, 0, w, h))
	level := func(v float32) uint8 { return uint8(min(max(v+0.5, 0), 255)) }
	// A colour sample lies amid 2×2 pixels, each of which takes a quarter from the next one.
	neighbours := func(i, n int) (near, far int) { return i / 2, min(max(i/2+i%2*2-1, 0), (n-1)/2) }
	for y := range h {
		nearY, farY := neighbours(y, h)
		for x := range w {
			nearX, farX := neighbours(x, w)
			colour := func(plane []uint8) float32 {
				near, far := plane[nearY*m.CStride:], plane[farY*m.CStride:]
				return float32((9*int(near[nearX])+3*int(near[farX])+3*int(far[nearX])+int(far[farX])+8)/16 - 128)
			}
			luma, cb, cr := 1.164383*(float32(m.Y[y*m.YStride+x])-16), colour(m.Cb), colour(m.Cr)
			pixel := out.Pix[out.PixOffset(x, y):][:4]
			pixel[0], pixel[1], pixel[2], pixel[3] = level(luma+1.596027*cr), level(luma-0.391762*cb-0.812968*cr), level(luma+2.017232*cb), 255
			if alpha != nil {
				pixel[3] = alpha[y*alphaStride+x]
			}
		}
	}
	return out
}

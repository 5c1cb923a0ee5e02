package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/draw"
	"io"
	"math"
	"slices"

	"golang.org/x/image/riff"
	"golang.org/x/image/webp"
)

func decodeWebP(data []byte) (f File, err error) {
	chunks, err := riffChunks(data, "EXIF", "ANMF")
	if err != nil {
		return f, err
	}
	f.Orientation = exifOrientation(chunks["EXIF"])
	if frame := chunks["ANMF"]; len(frame) > frameHeaderBytes {
		f.Image, err = decodeWebPFrame(data, frame)
	} else {
		f.Image, err = decodeWebPStill(data)
	}
	f.Image = opaqueIfItIs(f.Image)
	return f, err
}

// riffChunks returns the first chunk of each name.
func riffChunks(data []byte, names ...string) (map[string][]byte, error) {
	chunks := map[string][]byte{}
	_, r, err := riff.NewReader(bytes.NewReader(data))
	for err == nil {
		var id riff.FourCC
		var chunk io.Reader
		id, _, chunk, err = r.Next()
		if name := string(id[:]); err == nil && chunks[name] == nil && slices.Contains(names, name) {
			chunks[name], err = io.ReadAll(chunk)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return chunks, err
}

func decodeWebPStill(data []byte) (image.Image, error) {
	// A blank picture of any size packs into a few bytes.
	img, _, err := decoder{webp.DecodeConfig, webp.Decode}.read(data, math.Inf(1))
	switch m := img.(type) {
	case *image.YCbCr:
		img = videoColours(m, nil, 0)
	case *image.NYCbCrA:
		img = videoColours(&m.YCbCr, m.A, m.AStride)
	}
	return img, err
}

// A frame of an animation starts with its corner and its size, in four numbers of 3 bytes.
const frameHeaderBytes = 16

// decodeWebPFrame puts a frame on its canvas. x/image reads only stills, so it gets the frame as one.
func decodeWebPFrame(data, frame []byte) (image.Image, error) {
	canvas, err := webp.DecodeConfig(bytes.NewReader(data))
	if err == nil {
		err = checkSize(canvas, math.Inf(1))
	}
	if err != nil {
		return nil, err
	}
	pixels, flags := frame[frameHeaderBytes:], "\x00\x00\x00\x00"
	if bytes.HasPrefix(pixels, []byte("ALPH")) {
		flags = "\x10\x00\x00\x00"
	}
	still := slices.Concat([]byte("RIFF????WEBPVP8X\x0a\x00\x00\x00"+flags), frame[6:12], pixels)
	binary.LittleEndian.PutUint32(still[4:], uint32(len(still)-8))
	part, err := decodeWebPStill(still)
	if err != nil {
		return nil, err
	}
	corner := func(at int) int { return 2 * int(binary.LittleEndian.Uint32(frame[at:])&(1<<24-1)) }
	whole := image.NewNRGBA(image.Rect(0, 0, canvas.Width, canvas.Height))
	draw.Draw(whole, part.Bounds().Add(image.Pt(corner(0), corner(3))), part, image.Point{}, draw.Src)
	return whole, nil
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

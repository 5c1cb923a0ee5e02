// Package lenientjpeg decodes the JPEGs that package image/jpeg refuses and libjpeg
// reads: any subsampling, restart markers in any scan, and truncated or damaged data.
//
// It follows ITU-T T.81 for 8-bit Huffman coding, sequential or progressive, and is
// plain rather than fast: the scans fill in every block's coefficients, and then
// those become pixels. Blocks that are lost stay grey.
package lenientjpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image/jpeg"
	"slices"
)

// MaxScans bounds the time that a small file can take. Encoders write about ten.
const MaxScans = 256

// A Frame is a decoded picture.
type Frame struct {
	// Damage says why some pixels are lost or wrong. It is empty if none are.
	Damage string

	width, height int
	components    []*component
	across, down  int // the largest sampling factors
	progressive   bool
	isJFIF        bool
	transform     int // Adobe's number for the colour space, or -1
}

// A component is one channel. It has across×down blocks in each unit of the picture.
type component struct {
	id, table     byte
	across, down  int
	columns, rows int     // in blocks, padded to whole units
	blocks        []block // nil once they are pixels
	quant         *steps  // as the table was at the component's first scan
	finished      uint64  // a bit for each coefficient that the scans have given in full
	pix           []uint8
}

// A block is 8×8 coefficients, and steps is their quantisation, both in zigzag order.
type (
	block [64]int16
	steps [64]float32
)

type decoder struct {
	Frame
	fits            func(w, h int) error
	quant           [4]*steps
	huffman         [2][4]*huffman // for DC and for AC
	interval, scans int
	ended           bool
}

// Decode decodes a file, once fits has accepted its size. A valid file of a kind
// that it does not read gives a [jpeg.UnsupportedError].
func Decode(file []byte, fits func(w, h int) error) (*Frame, error) {
	d := decoder{Frame: Frame{transform: -1}, fits: fits}
	err := d.readAll(UsualTables())
	if err == nil {
		err = d.readAll(file)
	}
	if d.scans == 0 {
		if err == nil {
			err = errors.New("it ends before its pixels")
		}
		return nil, err
	}
	// A file that ends properly may have been written without its last refinements.
	unfinished := func(c *component) bool { return c.quant == nil || !d.ended && c.finished != 1<<64-1 }
	switch {
	case d.Damage != "" || !slices.ContainsFunc(d.components, unfinished):
	case err != nil:
		d.Damage = err.Error()
	default:
		d.Damage = endsEarly
	}
	if d.Damage != "" && !d.ended && err == nil {
		d.Damage = "the file is truncated"
	}
	for _, c := range d.components {
		c.reconstruct()
	}
	return &d.Frame, nil
}

const endsEarly = "some of its pixel data is missing"

func (d *decoder) readAll(file []byte) error {
	for s := range Segments(file) {
		if err := d.read(s); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) read(s Segment) error {
	switch {
	case s.IsFrame():
		return d.readFrame(s)
	case s.Marker == quantTables:
		return d.readQuant(s.Data)
	case s.Marker == huffmanTables:
		return d.readHuffman(s.Data)
	case s.Marker == Scan:
		return d.readScan(s)
	case s.Marker == RestartInterval && len(s.Data) == 2:
		d.interval = int(binary.BigEndian.Uint16(s.Data))
	case s.Marker == jfif && bytes.HasPrefix(s.Data, []byte("JFIF\x00")):
		d.isJFIF = true
	case s.Marker == adobe && len(s.Data) >= 12 && bytes.HasPrefix(s.Data, []byte("Adobe")):
		d.transform = int(s.Data[11])
	case s.Marker == endOfImage:
		d.ended = true
	}
	return nil
}

func (d *decoder) readFrame(s Segment) error {
	data := s.Data
	switch {
	case d.components != nil || len(data) < 6 || len(data) != 6+3*int(data[5]):
		return errors.New("its frame header is wrong")
	case s.Marker > reserved:
		return jpeg.UnsupportedError("arithmetic coding")
	case s.Marker > progressiveFrame:
		return jpeg.UnsupportedError("lossless or hierarchical coding")
	case data[0] != 8:
		return jpeg.UnsupportedError(fmt.Sprint(data[0], " bits a sample"))
	case data[5] < 1 || data[5] > 4:
		return jpeg.UnsupportedError(fmt.Sprint(data[5], " channels"))
	}
	d.height, d.width = int(binary.BigEndian.Uint16(data[1:])), int(binary.BigEndian.Uint16(data[3:]))
	d.progressive = s.Marker == progressiveFrame
	if err := d.fits(d.width, d.height); err != nil {
		return err
	}
	for entry := range slices.Chunk(data[6:], 3) {
		c := &component{id: entry[0], across: int(entry[1] >> 4), down: int(entry[1] & 15), table: entry[2]}
		if min(c.across, c.down) < 1 || max(c.across, c.down) > 4 || c.table > 3 {
			return errors.New("its frame header is wrong")
		}
		d.components, d.across, d.down = append(d.components, c), max(d.across, c.across), max(d.down, c.down)
	}
	for _, c := range d.components {
		c.columns, c.rows = c.across*ceilDiv(d.width, 8*d.across), c.down*ceilDiv(d.height, 8*d.down)
		c.blocks = make([]block, c.columns*c.rows)
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (d *decoder) readQuant(data []byte) error {
	for len(data) > 0 {
		size, slot := 1+int(data[0]>>4), data[0]&15
		if size > 2 || slot > 3 || len(data) < 1+64*size {
			return errors.New("a quantisation table is wrong")
		}
		table := new(steps)
		for i, v := range data[1:][:64*size] {
			table[i/size] = 256*table[i/size] + float32(v)
		}
		d.quant[slot], data = table, data[1+64*size:]
	}
	return nil
}

func (d *decoder) readHuffman(data []byte) error {
	wrong := errors.New("a Huffman table is wrong")
	for len(data) > 16 {
		class, slot, counts, n := data[0]>>4, data[0]&15, data[1:17], 0
		for _, count := range counts {
			n += int(count)
		}
		if class > 1 || slot > 3 || len(data) < 17+n {
			return wrong
		}
		d.huffman[class][slot], data = &huffman{counts, data[17:][:n]}, data[17+n:]
	}
	if len(data) > 0 {
		return wrong
	}
	return nil
}

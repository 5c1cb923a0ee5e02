package lenientjpeg

import (
	"errors"
	"fmt"
	"slices"
)

// A scan gives the coefficients first to last of some components, without their
// lowest shift bits; or, if it refines, one more bit of each.
type scan struct {
	bitReader
	parts              []scanPart
	first, last, shift int
	refines            bool
	progressive        bool
	columns, units     int
	emptyBlocks        int // how many blocks, the present one included, have no more new coefficients
}

// A scanPart is a component, with across×down blocks in each unit of a scan.
type scanPart struct {
	*component
	across, down int
	dc, ac       *huffman
	previous     int // the last block's DC coefficient
}

func (d *decoder) readScan(segment Segment) error {
	if d.scans == MaxScans {
		return fmt.Errorf("it has more than %d scans", MaxScans)
	}
	s, err := d.newScan(segment.Data)
	if err != nil {
		return err
	}
	d.scans++
	interval := d.interval
	if interval == 0 {
		interval = s.units
	}
	decoded, coded := 0, segment.coded
	for n := 0; n*interval < s.units; {
		end := before(coded, isRestart)
		decoded += s.decodeUnits(coded[:end], n*interval, min((n+1)*interval, s.units))
		if s.garbled {
			d.Damage = "some of its pixel data is garbled"
		}
		if end == len(coded) {
			break
		}
		// Restart markers count to 8, so one that is a little ahead shows what was lost.
		if lost := (int(coded[end+1]-firstRestart) - n) & 7; lost <= 2 {
			n += lost
		}
		n, coded = n+1, coded[end+2:]
	}
	if decoded < s.units {
		d.Damage = endsEarly
	}
	return nil
}

func (d *decoder) newScan(header []byte) (*scan, error) {
	wrong := errors.New("a scan's header is wrong")
	if len(header) < 6 || len(header) != 4+2*int(header[0]) {
		return nil, wrong
	}
	s, band := &scan{last: 63, progressive: d.progressive}, header[len(header)-3:]
	if d.progressive {
		s.first, s.last, s.refines, s.shift = int(band[0]), int(band[1]), band[2]>>4 != 0, int(band[2]&15)
		if s.first > s.last || s.last > 63 || s.first == 0 && s.last != 0 || s.first > 0 && header[0] != 1 {
			return nil, wrong
		}
	}
	unused := slices.Clone(d.components) // some files give all their components one id
	for entry := range slices.Chunk(header[1:len(header)-3], 2) {
		i := slices.IndexFunc(unused, func(c *component) bool { return c.id == entry[0] })
		if i < 0 {
			return nil, wrong
		}
		c := unused[i]
		unused = slices.Delete(unused, i, i+1)
		if c.quant == nil {
			c.quant = d.quant[c.table]
		}
		p := scanPart{component: c, across: c.across, down: c.down, dc: d.huffman[0][entry[1]>>4&3], ac: d.huffman[1][entry[1]&3]}
		if c.quant == nil || p.dc == nil && s.first == 0 && !s.refines || p.ac == nil && s.last > 0 {
			return nil, errors.New("a table is missing")
		}
		if s.shift == 0 {
			c.finished |= 2<<s.last - 1<<s.first
		}
		s.parts = append(s.parts, p)
	}
	p := &s.parts[0]
	columns, rows := p.columns/p.across, p.rows/p.down
	if len(s.parts) == 1 { // a unit is one block, and there is no padding
		columns, rows = ceilDiv(d.width*p.across, 8*d.across), ceilDiv(d.height*p.down, 8*d.down)
		p.across, p.down = 1, 1
	}
	s.columns, s.units = columns, columns*rows
	return s, nil
}

// decodeUnits decodes what lies between two restarts, and returns how many units that held in full.
func (s *scan) decodeUnits(coded []byte, from, to int) int {
	s.bitReader, s.emptyBlocks = bitReader{data: coded}, 0
	for i := range s.parts {
		s.parts[i].previous = 0
	}
	if len(coded) == 0 {
		return 0
	}
	for unit := from; unit < to; unit++ {
		for i := range s.parts {
			p := &s.parts[i]
			for j := range p.across * p.down {
				x, y := unit%s.columns*p.across+j%p.across, unit/s.columns*p.down+j/p.across
				s.decodeBlock(&p.blocks[y*p.columns+x], p)
			}
		}
		if s.dry {
			return unit - from
		}
	}
	return to - from
}

func (s *scan) decodeBlock(b *block, p *scanPart) {
	switch {
	case s.first > 0:
	case s.refines:
		b[0] |= int16(s.bit() << s.shift)
	default:
		_, size := s.symbol(p.dc)
		p.previous += s.signed(size)
		b[0] = int16(p.previous << s.shift)
	}
	switch {
	case s.last == 0:
	case s.refines:
		s.refineAC(b, p.ac)
	default:
		s.decodeAC(b, p.ac)
	}
	s.emptyBlocks = max(s.emptyBlocks-1, 0)
}

// nextAC reads how many zeros come before the next coefficient, and its size in
// bits. It sets emptyBlocks if there is no next one.
func (s *scan) nextAC(table *huffman) (zeros, size int) {
	zeros, size = s.symbol(table)
	if size == 0 && zeros < 15 {
		s.emptyBlocks = 1
		if s.progressive {
			s.emptyBlocks = 1<<zeros + s.bits(zeros)
		}
	}
	return zeros, size
}

func (s *scan) decodeAC(b *block, table *huffman) {
	for k := max(s.first, 1); k <= s.last && s.emptyBlocks == 0; k++ {
		zeros, size := s.nextAC(table)
		if k += zeros; size > 0 {
			b[min(k, 63)] = int16(s.signed(size) << s.shift)
		}
	}
}

// refineAC places the coefficients that now become ±1, and reads a bit for each older one on the way.
func (s *scan) refineAC(b *block, table *huffman) {
	one := int16(1) << s.shift
	for k := s.first; k <= s.last; k++ {
		zeros, value := 0, int16(0)
		if s.emptyBlocks == 0 {
			var size int
			if zeros, size = s.nextAC(table); size > 0 {
				value = int16(s.signed(1)) * one
			}
		}
		for ; k <= s.last; k++ {
			if b[k] != 0 {
				b[k] += int16(s.bit()) * one * (b[k]>>15 | 1) // away from 0
			} else if zeros--; zeros < 0 && s.emptyBlocks == 0 {
				b[k] = value
				break
			}
		}
	}
}

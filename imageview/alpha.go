package imageview

import "encoding/binary"

// alpha is the last of four channels.
const alpha = 3

// row returns the bytes of a row of pixels.
func (p pixels) row(y int) []uint8 { return p.pix[p.offset(0, y, 0):p.offset(0, y, p.rect.Dx())] }

// isPremultiplied reports whether premultiplying would change none of p's pixels, which have 8 bits a channel.
func (p pixels) isPremultiplied() bool {
	if !p.straight || p.rect.Empty() {
		return true
	}
	for y := range p.rect.Dy() {
		for row := afterOpaque(p.row(y)); len(row) >= 4; row = row[4:] {
			if pixel := binary.LittleEndian.Uint32(row); pixel>>24 != 255 && pixel<<8 != 0 {
				return false
			}
		}
	}
	return true
}

// afterOpaque drops opaque pixels from the start of a row, 8 at a time.
func afterOpaque(row []uint8) []uint8 {
	const alphas = 0xff000000_ff000000
	for order := binary.LittleEndian; len(row) >= 32; row = row[32:] {
		if order.Uint64(row)&order.Uint64(row[8:])&order.Uint64(row[16:])&order.Uint64(row[24:])&alphas != alphas {
			break
		}
	}
	return row
}

// premultiplied returns a copy of straight pixels of 8 bits a channel.
func (p pixels) premultiplied() pixels {
	out := pixels{rect: p.rect, stride: 4 * p.rect.Dx(), channels: 4}
	out.pix = make([]uint8, out.stride*p.rect.Dy())
	for y := range p.rect.Dy() {
		for from, to := p.row(y), out.row(y); len(from) >= 4 && len(to) >= 4; from, to = from[4:], to[4:] {
			weigh := func(level uint8) uint8 { return uint8((uint32(level)*uint32(from[alpha]) + 127) / 255) }
			to[0], to[1], to[2], to[alpha] = weigh(from[0]), weigh(from[1]), weigh(from[2]), from[alpha]
		}
	}
	return out
}

// setColour stores premultiplied levels as p has its colours.
func (p pixels) setColour(y, x int, levels [4]float64) {
	p.setLevel(alpha, y, x, levels[alpha])
	most, scale := min(levels[alpha], 255), 1.0 // Bicubic overshoots
	switch {
	case p.stored(alpha, y, x) == 0:
		return
	case p.straight:
		scale = 255 / most
	}
	for c, level := range levels[:alpha] {
		p.setLevel(c, y, x, min(level, most)*scale)
	}
}

package imagefile

import (
	"encoding/binary"
	"errors"
	"math"
)

// The tags of TIFF 6.0 that are read.
const (
	tagWidth, tagHeight, tagBits, tagCompression, tagPhotometric = 256, 257, 258, 259, 262
	tagFillOrder, tagStripOffsets, tagOrientation, tagSamples    = 266, 273, 274, 277
	tagRowsPerStrip, tagStripBytes, tagPlanar, tagT4Options      = 278, 279, 284, 292
	tagPredictor, tagColorMap, tagTileWidth, tagTileHeight       = 317, 320, 322, 323
	tagTileOffsets, tagTileBytes, tagExtraSamples                = 324, 325, 338
	tagSampleFormat, tagJPEGTables, tagSubsampling               = 339, 347, 530
)

// A directory is the whole numbers that describe the first picture of a TIFF, a
// BigTIFF or Exif data.
type directory struct {
	order  binary.ByteOrder
	fields map[uint16]field
}

// A field is the values of one tag, of size bytes each.
type field struct {
	size int
	data []byte
}

// integerSizes holds the bytes of each of TIFF's integer types.
var integerSizes = map[uint16]int{1: 1, 3: 2, 4: 4, 6: 1, 7: 1, 8: 2, 9: 4, 16: 8, 17: 8}

var errCutDirectory = errors.New("its directory reaches past its end")

// readDirectory takes the entries in whatever order they come. After an error it
// still holds those that are whole.
func readDirectory(file []byte) (d directory, err error) {
	d = directory{order: binary.LittleEndian, fields: map[uint16]field{}}
	if len(file) < 16 {
		return d, errors.New("it has no header")
	}
	if file[0] == 'M' {
		d.order = binary.BigEndian
	}
	word, countBytes := 4, 2
	if d.order.Uint16(file[2:]) == '+' { // BigTIFF
		word, countBytes = 8, 8
	}
	entries := from(file, d.decode(file[word:], word))
	if len(entries) < countBytes {
		return d, errCutDirectory
	}
	count, entryBytes := min(d.decode(entries, countBytes), math.MaxUint16), 4+2*word
	for entries = entries[countBytes:]; count > 0 && len(entries) >= entryBytes; entries, count = entries[entryBytes:], count-1 {
		tag, size := d.order.Uint16(entries), integerSizes[d.order.Uint16(entries[2:])]
		length, values := min(d.decode(entries[4:], word), math.MaxUint32)*uint64(size), entries[4+word:]
		if length > uint64(word) {
			values = from(file, d.decode(values, word))
		}
		switch _, twice := d.fields[tag]; {
		case twice || length == 0 || tag > tagSubsampling: // later tags are metadata
		case length > uint64(len(values)):
			err = errCutDirectory
		default:
			d.fields[tag] = field{size, values[:length]}
		}
	}
	if count > 0 {
		err = errCutDirectory
	}
	return d, err
}

func (d directory) decode(data []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(d.order.Uint16(data))
	case 4:
		return uint64(d.order.Uint32(data))
	}
	return d.order.Uint64(data)
}

func (d directory) count(tag uint16) int { return len(d.fields[tag].data) / max(d.fields[tag].size, 1) }

// at returns value i of a tag, or usual if there is none.
func (d directory) at(tag uint16, i, usual int) int {
	if i >= d.count(tag) {
		return usual
	}
	f := d.fields[tag]
	return int(min(d.decode(f.data[i*f.size:], f.size), math.MaxInt32))
}

func (d directory) number(tag uint16, usual int) int { return d.at(tag, 0, usual) }

// Package keypoints reads keypoints from CSV files, as people and spreadsheets save them.
package keypoints

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxBytes limits a file.
const MaxBytes = 256 << 20

// columnNames has, for each number of a keypoint, what a header may call it.
var columnNames = [4][]string{{"x", "ptx"}, {"y", "pty"}, {"size", "diameter"}, {"angle", "orientation"}}

var (
	// unit matches what may follow a column's name. Radians are not among it.
	unit    = regexp.MustCompile(`(px|pixels?|deg|degrees?)$`)
	decimal = regexp.MustCompile(`^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$`)
	grouped = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)
	// failedCell matches a row that starts with a spreadsheet's #N/A or ####, and is no comment.
	failedCell = regexp.MustCompile(`^#[^\s\d,;|][^\s,;|]*[,;\t|] *"?[-+.\d]`)
)

// Load reads the file at path, as Parse does. Its errors name the file.
func Load(path string) ([]float32, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: file is over the limit of %d MiB", path, MaxBytes>>20)
	}
	values, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

// Parse returns x, y, size and angle for each row of a table. A header may name
// those columns, in any order and among others, and a title may stand above it.
// Without one the table has just those four. Empty rows and # comments are skipped.
func Parse(data []byte) ([]float32, error) {
	var (
		values []float32
		table  *layout
		above  preamble
		err    error
	)
	for number, line := range lines(data) {
		if strings.Trim(line, separators+`"`) == "" {
			continue
		}
		if text, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "#"); ok && !failedCell.MatchString(line) {
			if table == nil {
				above.commented = cmp.Or(fromHeader(text), above.commented)
			}
			continue
		}
		if table == nil {
			if table = fromHeader(line); table != nil {
				continue
			}
			if table = above.read(line, number); table == nil {
				continue
			}
			if above.title != nil {
				return nil, above.title
			}
		}
		if values, err = table.appendRow(values, line, number); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch {
	case table == nil && above.title != nil:
		return nil, above.title
	case len(values) == 0:
		return nil, errors.New("no keypoints: want rows of x, y, size and angle")
	}
	return values, table.checkDecimalMarks()
}

// A preamble is what has been seen while no header has.
type preamble struct {
	commented *layout // a header in a comment, as NumPy writes it
	title     error   // about the last line of text, which only a header can excuse
}

// read returns the table's layout if line is its first row, which starts with two numbers.
func (p *preamble) read(line string, number int) *layout {
	var found *layout
	for _, separator := range separators {
		fields, _ := split(line, separator)
		if len(fields) < 2 || !decimal.MatchString(fields[0]) || !decimal.MatchString(fields[1]) {
			continue
		}
		found = &layout{width: 4, columns: [4]int{0, 1, 2, 3}}
		if p.commented != nil && p.commented.width == len(fields) {
			found = p.commented
		}
		if found.separator = separator; len(fields) >= 4 {
			break
		}
	}
	if found == nil && !strings.HasPrefix(line, "sep=") { // Excel's hint
		p.title = fmt.Errorf("line %d: %.60q is neither a keypoint nor a header that names x, y, size and angle once each", number, line)
	}
	return found
}

// A layout says where a table keeps its numbers, and remembers how it writes them.
type layout struct {
	separator rune
	width     int // fields in a row
	columns   [4]int
	named     bool

	point, comma sighting // the first numbers with each mark
	commaProved  bool     // some comma cannot be marking thousands
}

type sighting struct {
	line int
	text string
}

// fromHeader returns the layout that line names, or nil if it is no header.
func fromHeader(line string) *layout {
	for _, separator := range separators {
		fields, _ := split(line, separator)
		l, found := layout{separator: separator, width: len(fields), named: true}, [4]int{}
		for i, field := range fields {
			name := unit.ReplaceAllString(strings.Map(lowerLetter, field), "")
			for k, names := range columnNames {
				if slices.Contains(names, name) {
					l.columns[k], found[k] = i, found[k]+1
				}
			}
		}
		if found == [4]int{1, 1, 1, 1} {
			return &l
		}
	}
	return nil
}

func (l *layout) appendRow(values []float32, line string, number int) ([]float32, error) {
	fields, err := split(line, l.separator)
	if err != nil {
		return nil, err
	}
	for len(fields) > l.width && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	switch {
	case !l.named && len(fields) != l.width:
		return nil, fmt.Errorf("row has %d fields, want x, y, size and angle, or a header that names those columns", len(fields))
	case len(fields) > l.width || len(fields) <= slices.Max(l.columns[:]):
		return nil, fmt.Errorf("row has %d fields, and the header %d", len(fields), l.width)
	}
	for k, column := range l.columns {
		name, text := columnNames[k][0], fields[column]
		v, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 32)
		if err != nil || !decimal.MatchString(text) {
			return nil, fmt.Errorf("%s is %.40q, want a finite number", name, text)
		}
		if name == "size" && v <= 0 {
			return nil, fmt.Errorf("size is %s, want more than 0", text)
		}
		l.noteMark(sighting{number, text})
		values = append(values, float32(v))
	}
	return values, nil
}

func (l *layout) noteMark(s sighting) {
	if strings.Contains(s.text, ".") && l.point.line == 0 {
		l.point = s
	}
	if strings.Contains(s.text, ",") {
		if l.comma.line == 0 {
			l.comma = s
		}
		// Spreadsheets separate by semicolons where the comma is the decimal mark.
		l.commaProved = l.commaProved || l.separator == ';' || !grouped.MatchString(s.text)
	}
}

// checkDecimalMarks refuses a table in which 1,234 could be a thousand and more.
func (l *layout) checkDecimalMarks() error {
	switch {
	case l.comma.line == 0:
		return nil
	case l.point.line != 0:
		return fmt.Errorf("line %d: %q has a comma, but %q on line %d a point: use one decimal mark, and none for thousands",
			l.comma.line, l.comma.text, l.point.text, l.point.line)
	case !l.commaProved:
		return fmt.Errorf("line %d: the comma in %q may mark decimals or thousands: write a decimal point, or no mark", l.comma.line, l.comma.text)
	}
	return nil
}

package keypoints

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// separators are tried in this order. A space stands for any run of blanks.
const separators = ";\t|, "

// lines yields the numbered lines of UTF-8 text, or of UTF-16 with a byte-order
// mark, whichever way they end. A line break in a quoted field stays in its line.
func lines(data []byte) iter.Seq2[int, string] {
	// The decoder replaces what is invalid, and so has no error to give.
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2212", "-", "\u00a0", " ").Replace(strings.TrimSuffix(string(decoded), "\x1a"))
	return func(yield func(int, string) bool) {
		for number := 1; text != ""; {
			end := lineLength(text)
			if !yield(number, text[:end]) {
				return
			}
			number, text = number+1+strings.Count(text[:end], "\n"), text[min(end+1, len(text)):]
		}
	}
}

// lineLength finds the first line break outside quotes. Only a quote at the start
// of a field opens them, or one that doubles the quote before it.
func lineLength(text string) int {
	quoted, mayOpen := false, true
	for i, r := range text {
		switch {
		case r == '\n' && (!quoted || text[0] == '#'):
			return i
		case r == '"' && (quoted || mayOpen):
			quoted, mayOpen = !quoted, true
		default:
			mayOpen = strings.ContainsRune(separators, r)
		}
	}
	return len(text)
}

// split returns the fields of a line, without their quotes and outer blanks.
func split(line string, separator rune) ([]string, error) {
	if separator == ' ' {
		line = strings.Join(strings.Fields(line), " ")
	}
	fields := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) {
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.TrimLeadingSpace = separator, separator != '\t'
		r.LazyQuotes = !strings.Contains(line, "\n") // or a stray quote would swallow rows
		var err error
		if fields, err = r.Read(); err != nil {
			return nil, fmt.Errorf("a quote is not closed: %w", errors.Unwrap(err))
		}
	}
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	return fields, nil
}

// lowerLetter is a mapping for strings.Map that keeps only letters and digits, in lower case.
func lowerLetter(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return unicode.ToLower(r)
	}
	return -1
}

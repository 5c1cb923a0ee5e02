package voc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	declaration      = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']([^"']*)["']`)
)

// decode returns data as UTF-8. A byte-order mark overrules e, and what is invalid becomes U+FFFD.
func decode(data []byte, e encoding.Encoding) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(e.NewDecoder()), data) // so there is no error to give
	return string(text)
}

// xmlText returns an XML file as UTF-8, without its declaration.
func xmlText(data []byte) (string, error) {
	name := "UTF-8"
	if declared := declaredEncoding.FindSubmatch(declaration.Find(data)); declared != nil {
		name = string(declared[1])
	}
	e, err := htmlindex.Get(name)
	if err != nil {
		return "", fmt.Errorf("its encoding %.40q is unknown; save it as UTF-8, and declare that", name)
	}
	text := strings.TrimRight(decode(data, e), "\x00\x1a")
	head := declaration.FindString(text)
	switch {
	case head == "" && declaration.Match(data):
		return "", fmt.Errorf("it is not in %.40s, as it declares; declare the encoding that it has, such as UTF-8", name)
	case strings.ContainsRune(text, 0):
		return "", errors.New("it holds zero bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")
	}
	// XML has no control characters, but Windows paths do.
	body := strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return -1
		}
		return r
	}, text[len(head):])
	return strings.Repeat("\n", strings.Count(head, "\n")) + body, nil // errors keep their line numbers
}

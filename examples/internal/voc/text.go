package voc

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	declaration      = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)
	declaredEncoding = regexp.MustCompile(`encoding\s*=\s*["']\s*([^"']*?)\s*["']`)
)

// xmlText returns an XML file as UTF-8, without its declaration. A byte-order mark
// decides the encoding, or else the declaration. What cannot be decoded becomes U+FFFD.
func xmlText(data []byte) (string, error) {
	text, isMarked := unicodeText(data)
	head := declaration.Find(text)
	text = text[len(head):]
	if name := declaredEncoding.FindSubmatch(head); name != nil && !isMarked {
		var err error
		if text, err = decodeAs(string(name[1]), text); err != nil {
			return "", err
		}
	}
	// XML has no control characters, but Windows paths and padded files do.
	body := strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return -1
		}
		return r
	}, string(text))
	return strings.Repeat("\n", bytes.Count(head, []byte("\n"))) + body, nil // errors keep their line numbers
}

// unicodeText turns UTF-16, and text that starts with a byte-order mark, into plain
// UTF-8. It returns any other as it is.
func unicodeText(data []byte) (text []byte, isMarked bool) {
	var unmarked transform.Transformer = transform.Nop
	switch {
	case bytes.HasPrefix(data, []byte("<\x00")):
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case bytes.HasPrefix(data, []byte("\x00<")):
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(unmarked), data) // none of these fails
	return text, !bytes.Equal(text, data)
}

func decodeAs(name string, text []byte) ([]byte, error) {
	plain := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	// Text whose declaration could be read byte by byte is not in UTF-16, whatever that says.
	if strings.HasPrefix(plain, "utf") || plain == "unicode" || plain == "" || strings.HasSuffix(plain, "ascii") && utf8.Valid(text) {
		return text, nil
	}
	e := encodingNamed(name, plain, strings.ReplaceAll(name, "_", "-"), codePages[plain])
	if e == nil {
		if bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return nil, fmt.Errorf("its encoding %.40q is unknown; save it as UTF-8", name)
		}
		return text, nil
	}
	decoded, err := e.NewDecoder().Bytes(text)
	if bytes.ContainsRune(decoded, utf8.RuneError) && utf8.Valid(text) {
		return text, nil // it cannot be what it says: an editor saved it as UTF-8
	}
	return decoded, err
}

// codePages holds the names that Python writes on Windows, and no registry has.
var codePages = map[string]string{"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5"}

func encodingNamed(spellings ...string) encoding.Encoding {
	for _, name := range spellings {
		if e, err := htmlindex.Get(name); err == nil {
			return e
		}
		if e, _ := ianaindex.IANA.Encoding(name); e != nil {
			return e
		}
	}
	return nil
}

package keypoints

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var sound = map[string]string{
	"header":           "x,y,size,angle\n1.5,2,3,4\n5,6,7,-8\n",
	"no header":        "1.5,2,3,4\n5,6,7,-8",
	"mark and CRLF":    "\ufeff1.5,2,3,4\r\n\r\n,,,\r\n5,6,7,-8\r\n",
	"CR":               "X, Y, Size, Angle\r1.5, 2, 3, 4\r5, 6, 7, \u22128\r",
	"decimal comma":    "sep=;\nx;y;size;angle\n1,500;2;3;4\n5;6;7;-8\n",
	"commas and tabs":  "1,5\t2\t3\t4\n5\t6\t7\t-8\n",
	"numpy":            "# x y size angle\n 1.5e+00  2.0 3 4\n# note: \"odd\n5 6 7 -8\n",
	"named in comment": "# angle y size x\n4,2,3,1.5\n-8,6,7,5\n",
	"other comments":   "# these are x y size angle\nsep=,\n#0,0,1,0\n1.5,2,3,4\n5,6,7,-8\n",
	"pandas":           ",angle,response,size,pt_x,pt_y\n0,4,9,3,1.5,2\n1,-8,,7,5,6\n",
	"tabs with index":  "\tx\ty\tsize\tangle\n\t1.5\t2\t3\t4\n1\t5\t6\t7\t-8\n",
	"title and quotes": "My keypoints\n\"x (px)\",\"y (px)\",size,angle_deg,note\n\"1.5\",2,3,4,\"a,\n\"\"b\"\"\"\n5,6,7,-8,5\" wide\n",
	"trailing bars":    "1.5|2|3|4|\n5|6|7|-8|\n",
	"UTF-16":           "\xff\xfe" + strings.Join(strings.Split("1.5\t2\t3\t4\r\n5\t6\t7\t-8", ""), "\x00") + "\x00",
}

var broken = map[string]string{
	"no keypoints":                          "x,y,size,angle\n\n",
	`line 1: "a,b,c,d" is neither`:          "a,b,c,d\n1,2,3,4\n",
	`line 1: "1,o,3,4" is neither`:          "1,o,3,4\n1,2,3,4\n",
	`line 1: "x,y,size,angle_rad" is`:       "x,y,size,angle_rad\n1,2,3,4\n",
	`line 1: "x,y,size,angle,x" is`:         "x,y,size,angle,x\n1,2,3,4,5\n",
	"line 1: row has 5 fields, want x":      "0,1,2,3,4\n",
	"line 3: row has 3 fields":              "1,2,3,4\n\n1,2,3\n",
	"line 2: row has 5 fields, and the":     "x,y,size,angle\n1,5,2,3,4\n",
	`line 2: y is "NaN"`:                    "1,2,3,4\n1,NaN,3,4\n",
	`line 1: angle is "1e99"`:               "1,2,3,1e99\n",
	`line 4: x is ""`:                       "x,y,size,angle,note\n1,2,3,4,\"a\nb\"\n,2,3,4,c\n",
	`line 2: x is "#DIV/0!"`:                "1,2,3,4\n#DIV/0!,2,3,4\n",
	"line 2: row has 3 fields, and the":     "x,y,size,angle\n1,2,3\n",
	"line 1: size is 0":                     "1,2,0,4\n",
	`line 1: the comma in "1,234" may mark`: "1,234\t2\t3\t4\n",
	`line 2: "1,234" has a comma, but`:      "1.5;2;3;4\n1,234;2;3;4\n",
	"line 2: a quote is not closed":         "x,y,size,angle,note\n1,2,3,4,\"a\n5,6,7,8,b\n",
}

func TestParseTakesFilesAsTheyAreSaved(t *testing.T) {
	for name, text := range sound {
		values, err := Parse([]byte(text))
		assert.NoError(t, err, name)
		assert.Equal(t, []float32{1.5, 2, 3, 4, 5, 6, 7, -8}, values, name)
	}
}

func TestParseNamesTheLine(t *testing.T) {
	for message, text := range broken {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, message)
	}
}

// FuzzParse holds that whatever is accepted is keypoints that can be written and read again.
func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{sound, broken} {
		for _, text := range texts {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := Parse(data)
		if err != nil {
			return
		}
		var plain []byte
		for i, v := range values {
			plain = fmt.Appendf(plain, "%v%c", v, ",,,\n"[i%4])
		}
		again, err := Parse(plain)
		require.NoError(t, err)
		require.Equal(t, values, again)
	})
}

// Package rules says what each of ONNX's operators means. A rule checks shapes and builds terms, and does no
// arithmetic on the data. table.go lists the rules with what each takes, and apply.go enforces that.
//
// No kernel ever sees an empty tensor. A rule may build empty terms, of which only the forms are
// used. Where empty inputs give a result that is not empty, as in Concat, the rule leaves them out.
package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// Apply returns the terms of the node's outputs, and perhaps of more. [Lacking] has passed the node.
func (c *Call) Apply() (out []*op.Term, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			err = fmt.Errorf("%w: %v", op.ErrShape, p)
		}
	}()
	o := operators[c.Node.Op]
	c.checkInputs(strings.Fields(o.inputs))
	if o.batched == nil || !slices.ContainsFunc(o.batched, c.hasNoItems) {
		return o.rule(c), nil
	}
	// An empty batch has the shapes of a batch of one.
	for _, i := range o.batched {
		want(c.hasNoItems(i), "input %d is %v, want an empty batch like the other", i, c.In[i].Form)
		c.In[i] = op.Zeros(withAxis(c.In[i].Form, 0, 1), c.In[i])
	}
	for _, t := range o.rule(c) {
		out = append(out, empty(withAxis(t.Form, 0, 0)))
	}
	return out, nil
}

func (c *Call) hasNoItems(i int) bool { return len(c.In[i].Shape) > 1 && c.In[i].Shape[0] == 0 }

// kinds explains the letters in the table. Inputs that have one of the capitals all have one type.
var kinds = map[byte]struct {
	name  string
	holds func(op.Form) bool
}{
	'A': {"any type", func(op.Form) bool { return true }},
	'a': {"any type", func(op.Form) bool { return true }},
	'N': {"numbers", isNumber},
	'n': {"numbers", isNumber},
	'F': {"float32 or float64", op.Form.IsFloat},
	'f': {"float32 or float64", op.Form.IsFloat},
	'i': {"int32 or int64", func(f op.Form) bool { return f.Dtype == tensor.Int32 || f.Dtype == tensor.Int64 }},
	'b': {"bool", func(f op.Form) bool { return f.Dtype == tensor.Bool }},
}

func isNumber(f op.Form) bool { return f.Dtype.Kind() != reflect.Bool }

func (c *Call) checkInputs(words []string) {
	if len(c.In) > len(words) && (len(words) == 0 || !strings.HasSuffix(words[len(words)-1], "*")) {
		fail(file.ErrFormat, "it has %d inputs, want at most %d", len(c.In), len(words))
	}
	var first term
	for i := range max(len(words), len(c.In)) {
		word, t := words[min(i, len(words)-1)], c.in(i)
		switch kind := kinds[word[0]]; {
		case t == nil && !strings.HasSuffix(word, "?"):
			fail(file.ErrFormat, "input %d is missing", i)
		case t == nil:
		case !kind.holds(t.Form):
			fail(op.ErrType, "input %d is %v, want %s", i, t.Dtype, kind.name)
		case word[0] >= 'a':
		case first == nil:
			first = t
		case t.Dtype != first.Dtype:
			fail(op.ErrType, "input %d is %v, want %v like the one before", i, t.Dtype, first.Dtype)
		}
	}
}

package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// The versions of the default domain that the rules are for. Those after 22 have only added types to these operators.
const oldestOpset, newestOpset = 7, 25

// Lacking returns one error that lists all that the nodes and their values ask for in vain, or nil.
func Lacking(m *file.Model, nodes []*file.Node, values []*file.Value) error {
	l := lacks{users: map[string][]string{}, seen: map[*file.Value]bool{}}
	if m.Opset < oldestOpset || m.Opset > newestOpset {
		l.add(fmt.Sprintf("opset %d (want %d to %d)", m.Opset, oldestOpset, newestOpset), "the model")
	}
	l.values(values)
	l.nodes(nodes)
	if len(l.users) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, what := range slices.Sorted(maps.Keys(l.users)) {
		fmt.Fprintf(&lines, "\n  %s, in %s", what, strings.Join(l.users[what], ", "))
	}
	return fmt.Errorf("%w:%s\nto run the part before these, name its tensors as the outputs", ErrUnsupported, &lines)
}

type lacks struct {
	users map[string][]string // by what they lack
	seen  map[*file.Value]bool
}

func (l lacks) add(what, user string) {
	const mostUsers = 50
	switch users := l.users[what]; {
	case len(users) < mostUsers:
		l.users[what] = append(users, user)
	case len(users) == mostUsers:
		l.users[what] = append(users, "and more")
	}
}

func (l lacks) values(values []*file.Value) {
	for _, v := range values {
		t := v.Type
		if v.Data != nil {
			t = v.Data.Type
		}
		if _, ok := t.Dtype(); !ok && v.Maker == nil && (t != 0 || v.Data != nil) && !l.seen[v] {
			l.add("the type "+t.String(), fmt.Sprintf("tensor %q", v.Name))
		}
		l.seen[v] = true
	}
}

func (l lacks) nodes(nodes []*file.Node) {
	for _, n := range nodes {
		l.values(n.Reads)
		for _, what := range lackedBy(n) {
			user := fmt.Sprintf("node %q", n.Name)
			if len(n.Reads) > 0 {
				user += fmt.Sprintf(" (after %q)", n.Reads[0].Name)
			}
			l.add(what, user)
		}
		for _, a := range n.Attributes {
			if branch, ok := a.Value.(*file.Graph); ok {
				l.values(slices.DeleteFunc(slices.Clone(branch.Outputs), func(v *file.Value) bool { return v.Data == nil }))
				l.nodes(branch.Needed(branch.Outputs))
			}
		}
	}
}

func lackedBy(n *file.Node) (list []string) {
	o, known := operators[n.Op]
	if !known {
		return []string{"the operator " + n.Op}
	}
	for i, v := range n.Out {
		if v != nil && i > o.extraOutputs {
			list = append(list, fmt.Sprintf("output %d of %s", i, n.Op))
		}
	}
	for _, a := range n.Attributes {
		if !o.takes(a) {
			list = append(list, fmt.Sprintf("%s with %s", n.Op, describe(a)))
		}
	}
	return list
}

func (o operator) takes(a file.Attribute) bool {
	if t, isType := typeIn(a); isType {
		if _, ok := t.Dtype(); !ok {
			return false
		}
	}
	for word := range strings.FieldsSeq(o.attributes) {
		if name, choices, limited := strings.Cut(word, "="); name == a.Name {
			return a.Value != nil && (!limited || slices.Contains(strings.Split(choices, "|"), fmt.Sprint(a.Value)))
		}
	}
	return false
}

// typeIn returns the type of a tensor, or the one that Cast is to give.
func typeIn(a file.Attribute) (_ file.Type, ok bool) {
	if t, ok := a.Value.(*file.Tensor); ok {
		return t.Type, true
	}
	to, ok := a.Value.(int64)
	return file.Type(to), ok && a.Name == "to"
}

func describe(a file.Attribute) string {
	if t, isType := typeIn(a); isType {
		return fmt.Sprintf("%s = %v", a.Name, t)
	}
	switch a.Value.(type) {
	case string, int64, float32:
		return fmt.Sprintf("%s = %v", a.Name, a.Value)
	}
	return "the attribute " + a.Name
}

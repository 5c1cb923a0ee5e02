// Package twins holds each routine in assembly, a twin, to the Go loop that it replaces.
package twins

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"testing"
)

// needVariable, if not empty in the environment, makes a run without twins fail. CI sets it.
const needVariable = "SPATIAL_NEED_ASSEMBLY"

// A Table has, by the name of its field, an Entry for each twin that needs more than the zero one.
type Table map[string]Entry

// An Entry says how to call a loop.
type Entry struct {
	// Args draws the arguments of a call, each buffer as short as the loop allows. If it is nil, they are
	// drawn by their types, which serves a loop that takes any length and any numbers.
	Args func(*Source) []any
	// Trim, if not nil, cuts from the arguments what the call leaves undefined.
	Trim func(args, results []any)
	// Exact forbids even the differences that fused multiply-add or the order of a sum make.
	Exact bool
}

// Check takes a package's sets of loops, of which the first is the portable one. Each twin that
// a later set adds must leave the same arguments and results as its loop.
func Check[S any](t *testing.T, sets []*S, table Table) {
	loops := reflect.ValueOf(sets[0]).Elem()
	for name := range table {
		if !loops.FieldByName(name).IsValid() {
			t.Errorf("the entry %s has no loop", name)
		}
	}
	if len(sets) == 1 {
		Missing(t)
		t.Skip("this CPU and build use no assembly")
	}
	for k, set := range sets[1:] {
		kept := Lacking(sets[k], set)
		for field, twin := range reflect.ValueOf(set).Elem().Fields() {
			if !slices.Contains(kept, field.Name) {
				t.Run(field.Name, func(t *testing.T) {
					if err := table[field.Name].compare(t, loops.FieldByIndex(field.Index), twin); err != nil {
						t.Errorf("%s: %v", runtime.FuncForPC(twin.Pointer()).Name(), err)
					}
				})
			}
		}
	}
}

// Lacking takes two pointers to sets, and names the loops that the second has not replaced.
func Lacking(portable, inUse any) (names []string) {
	loops, twins := reflect.ValueOf(portable).Elem(), reflect.ValueOf(inUse).Elem()
	for i := range loops.NumField() {
		if loops.Field(i).Pointer() == twins.Field(i).Pointer() {
			names = append(names, loops.Type().Field(i).Name)
		}
	}
	return names
}

// Missing is called by a test that finds no twins in use. It fails if they are needed.
func Missing(t *testing.T) {
	if os.Getenv(needVariable) != "" {
		t.Fatalf("%s is set, but this CPU and build use no assembly", needVariable)
	}
}

func (e Entry) compare(t *testing.T, loop, twin reflect.Value) error {
	const seeds, roundings = 48, 64
	if e.Args == nil {
		e.Args = func(s *Source) []any { return drawFor(loop, s) }
	}
	for seed := range uint64(seeds) {
		forLoop, forTwin := newSource(t, seed), newSource(t, seed)
		want, got := e.call(loop, forLoop), e.call(twin, forTwin)
		allowed := roundings
		if e.Exact || forLoop.Coarse {
			allowed = 0
		}
		if d := difference(reflect.ValueOf(want), reflect.ValueOf(got), allowed); d != "" {
			return fmt.Errorf("seed %d: among the arguments and then the results, %s", seed, d)
		}
	}
	return nil
}

// call returns the arguments after a call, and then its results.
func (e Entry) call(f reflect.Value, s *Source) []any {
	args := e.Args(s)
	var in []reflect.Value
	for _, a := range args {
		in = append(in, reflect.ValueOf(a))
	}
	var results []any
	for _, r := range f.Call(in) {
		results = append(results, r.Interface())
	}
	if e.Trim != nil {
		e.Trim(args, results)
	}
	return append(args, results...)
}

// difference describes the first one between two values, or is empty.
func difference(want, got reflect.Value, roundings int) string {
	switch kind := want.Kind(); {
	case kind != got.Kind():
	case kind == reflect.Interface || kind == reflect.Pointer:
		return difference(want.Elem(), got.Elem(), roundings)
	case kind == reflect.Slice || kind == reflect.Array:
		if want.Len() != got.Len() {
			return fmt.Sprintf(" has length %d, want %d", got.Len(), want.Len())
		}
		for i := range want.Len() {
			if d := difference(want.Index(i), got.Index(i), roundings); d != "" {
				return fmt.Sprintf("[%d]%s", i, d)
			}
		}
		return ""
	case want.CanFloat():
		w, g, epsilon := want.Float(), got.Float(), 0x1p-52
		if kind == reflect.Float32 {
			epsilon = 0x1p-23
		}
		if w == g || math.IsNaN(w) && math.IsNaN(g) || math.Abs(w-g)/max(1, math.Abs(w)) <= float64(roundings)*epsilon {
			return ""
		}
	case want.Equal(got):
		return ""
	}
	return fmt.Sprintf(" is %v, want %v", got, want)
}

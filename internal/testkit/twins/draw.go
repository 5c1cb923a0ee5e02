package twins

import (
	"reflect"
	"sort"
	"unsafe"
)

// drawFor draws a loop's arguments by their types. Ints are small, and so are the ints in slices. Where the
// first slice sets the loop's length it has any. Each other is cut to the shortest that the loop gets through.
func drawFor(loop reflect.Value, s *Source) []any {
	const longest, plenty = 80, 1 << 12 // elements of the first slice; bytes of any before it is cut
	args, spoiled := make([]reflect.Value, loop.Type().NumIn()), s.IntN(2) == 0
	for i := range args {
		if args[i] = reflect.New(loop.Type().In(i)).Elem(); args[i].Kind() == reflect.Slice {
			n := max(8, plenty/int(args[i].Type().Elem().Size()))
			args[i] = reflect.MakeSlice(args[i].Type(), n, n)
		}
		s.fill(args[i], spoiled && args[i].Kind() == reflect.Slice)
	}
	trial := copies(args)
	passes := func(i, n int) (ok bool) {
		whole := trial[i]
		defer func() {
			if ok = recover() == nil; !ok {
				trial[i] = whole
			}
		}()
		trial[i] = whole.Slice3(0, n, n)
		loop.Call(trial)
		return
	}
	var drawn []any
	for i, arg := range args {
		if arg.Kind() == reflect.Slice {
			n := 1 + s.IntN(longest)
			if i > 0 || n > arg.Len() || !passes(i, n) {
				n = 1 + sort.Search(arg.Len()-1, func(n int) bool { return passes(i, n+1) })
			}
			memory := Zeros[byte](s, n*int(arg.Type().Elem().Size()))
			args[i] = reflect.SliceAt(arg.Type().Elem(), unsafe.Pointer(&memory[0]), n)
			reflect.Copy(args[i], arg)
		}
		drawn = append(drawn, args[i].Interface())
	}
	return drawn
}

// copies lets the trials leave the arguments as they are.
func copies(args []reflect.Value) (all []reflect.Value) {
	for _, arg := range args {
		if arg.Kind() == reflect.Slice {
			arg = reflect.AppendSlice(reflect.MakeSlice(arg.Type(), 0, arg.Len()), arg)
		}
		all = append(all, arg)
	}
	return all
}

// fill draws every number in v. If it is spoiled, some floats are NaN, infinite or 0.
func (s *Source) fill(v reflect.Value, spoiled bool) {
	switch {
	case v.CanInt():
		v.SetInt(int64(s.IntN(20)))
	case v.CanFloat() && spoiled && s.IntN(16) == 0:
		v.SetFloat(odd[s.IntN(len(odd))])
	case v.CanFloat():
		v.SetFloat(Float[float64](s, -2, 2))
	default:
		for i := range v.Len() {
			s.fill(v.Index(i), spoiled)
		}
	}
}

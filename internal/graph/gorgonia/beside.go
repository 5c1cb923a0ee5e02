package gorgonia

import (
	"reflect"
	"runtime"
	"sync"
	"weak"
)

// A sideTable keeps a V beside each of some of Gorgonia's objects, for as long as that lives.
type sideTable[V any] struct{ entries sync.Map }

// of returns the entry of a pointer, which starts as a zero V and must never point back.
func (t *sideTable[V]) of(pointer any) *V {
	object := (*byte)(reflect.ValueOf(pointer).UnsafePointer())
	key := weak.Make(object)
	entry, found := t.entries.Load(key)
	if !found {
		if entry, found = t.entries.LoadOrStore(key, new(V)); !found {
			runtime.AddCleanup(object, func(key weak.Pointer[byte]) { t.entries.Delete(key) }, key)
		}
	}
	return entry.(*V)
}

package op

import (
	"hash/maphash"
	"runtime"
	"sync"
	"weak"
)

// packs holds, by a packKey, a weak pointer to each result of [SharePacked] that a kernel still has.
var (
	packs    sync.Map
	packSeed = maphash.MakeSeed()
)

type packKey struct {
	format any
	bytes  int
	hash   uint64
}

// SharePacked returns what pack makes of row-major weights. Machines, and plans for other sizes, get the
// one copy if their weights and format are equal. The format is comparable, and holds all else that pack goes by.
func SharePacked[P any](weights Tensor, format any, pack func() *P) *P {
	key := packKey{format, weights.Bytes(), maphash.Bytes(packSeed, weights.Raw[:weights.Bytes()])}
	entry, _ := packs.LoadOrStore(key, new(sharedPack))
	shared := entry.(*sharedPack)
	shared.Lock()
	defer shared.Unlock()
	if held, ok := shared.pointer.(weak.Pointer[P]); ok {
		if packed := held.Value(); packed != nil {
			return packed
		}
	}
	packed := pack()
	shared.pointer = weak.Make(packed)
	packs.Store(key, shared)
	runtime.AddCleanup(packed, func(held any) {
		shared.Lock()
		defer shared.Unlock()
		if shared.pointer == held {
			packs.CompareAndDelete(key, shared)
		}
	}, shared.pointer)
	return packed
}

type sharedPack struct {
	sync.Mutex
	pointer any // a weak one
}

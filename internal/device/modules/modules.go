// Package modules loads each family of kernels when one of them is first launched, because
// the driver has to compile it.
package modules

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// OnFirstUse is told of each kernel before its first launch in a context. Only tests set it.
var OnFirstUse = func(string) {}

// A Set is the modules of one context, whose methods need that to be current.
type Set[Module, Function any] struct {
	Load   func(text string) (Module, error)
	Find   func(m Module, kernel string) (Function, error)
	Unload func(Module) error

	functions sync.Map // by the kernels' names
	loading   sync.Mutex
	loaded    map[string]Module
}

// Function returns a kernel. It may be called from several goroutines.
func (s *Set[Module, Function]) Function(kernel string) (function Function, err error) {
	if known, ok := s.functions.Load(kernel); ok {
		return known.(Function), nil
	}
	family, err := ptx.FamilyOf(kernel)
	if err != nil {
		return function, err
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	module, ok := s.loaded[family.Name]
	if !ok {
		if module, err = s.Load(family.Text); err != nil {
			return function, fmt.Errorf("loading the kernels of %s.cu: %w", family.Name, err)
		}
		if s.loaded == nil {
			s.loaded = map[string]Module{}
		}
		s.loaded[family.Name] = module
	}
	if function, err = s.Find(module, kernel); err == nil {
		s.functions.Store(kernel, function)
		OnFirstUse(kernel)
	}
	return function, err
}

// Close unloads all that it can.
func (s *Set[Module, Function]) Close() (err error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	for _, module := range s.loaded {
		err = cmp.Or(err, s.Unload(module))
	}
	s.functions.Clear()
	s.loaded = nil
	return err
}

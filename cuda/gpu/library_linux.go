//go:build amd64 || arm64

package gpu

import "github.com/ebitengine/purego"

const libraryName = "libcuda.so.1"

func openLibrary() (uintptr, error) {
	return purego.Dlopen(libraryName, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func bind(function any, library uintptr, symbol string) error {
	address, err := purego.Dlsym(library, symbol)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}

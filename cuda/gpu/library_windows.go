//go:build amd64 || arm64

package gpu

import (
	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

const libraryName = "nvcuda.dll"

func openLibrary() (uintptr, error) {
	library, err := windows.LoadLibraryEx(libraryName, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(library), err
}

func bind(function any, library uintptr, symbol string) error {
	address, err := windows.GetProcAddress(windows.Handle(library), symbol)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}

//go:build !(linux || windows) || !(amd64 || arm64)

package gpu

import (
	"errors"
	"runtime"
)

const libraryName = "the CUDA driver"

var errSystem = errors.New("there is none for " + runtime.GOOS + "/" + runtime.GOARCH)

func openLibrary() (uintptr, error) { return 0, errSystem }

func bind(any, uintptr, string) error { return errSystem }

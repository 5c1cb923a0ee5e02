package atomicfile

import (
	"cmp"
	"io"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// renameio leaves out Windows. This library would make new files private elsewhere.
func replace(dir, name string, fill func(io.Writer) error) error {
	content := &filler{fill: fill}
	err := atomic.WriteFile(filepath.Join(dir, name), content)
	return cmp.Or(content.err, err)
}

// A filler has io.Copy call fill. It keeps fill's error, which the library would turn into text.
type filler struct {
	io.Reader // never called, since there is WriteTo
	fill      func(io.Writer) error
	err       error
}

func (f *filler) WriteTo(file io.Writer) (int64, error) {
	f.err = f.fill(file)
	return 0, f.err
}

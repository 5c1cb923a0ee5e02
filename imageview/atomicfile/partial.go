package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"sync"
)

// A partial is the hidden file that holds an output until it is complete. Its
// writer holds a lock on it, which ends with the process however that ends. So a
// later writer can tell what was abandoned, and nobody needs a signal handler.
type partial struct{ file *os.File }

const partialPrefix = ".partial-"

var partialName = regexp.MustCompile(`^` + regexp.QuoteMeta(partialPrefix) + `[A-Z2-7]{26,}$`)

// newPartial creates the file that is to replace t, and its folder.
func newPartial(t target) (p partial, err error) {
	sweep(t.folder())
	// Another program's sweep can take the file before it is locked, and its Check the folder.
	for range 16 {
		if p, err = createPartial(t); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return p, err
}

func createPartial(t target) (partial, error) {
	if err := os.MkdirAll(t.folder(), 0o777); err != nil {
		return partial{}, err
	}
	mode := fs.FileMode(0o666) // less the user's umask
	if t.old != nil {
		mode = t.old.Mode().Perm()
	}
	file, err := os.OpenFile(t.folder()+partialPrefix+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return partial{}, fmt.Errorf("creating a file in %s: %w", t.folder(), cause(err))
	}
	p := partial{file}
	p.lock()
	if _, err := os.Lstat(file.Name()); err != nil {
		p.discard()
		return partial{}, err
	}
	if t.old != nil {
		p.takeOwner(t.old)
		_ = file.Chmod(mode) // undoes the umask, on a file system that has modes
	}
	return p, nil
}

// discard removes the file, unless commit has renamed it.
func (p partial) discard() {
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
}

// crowded holds the large folders that have been swept. Listing one again for
// each of its files would take quadratic time.
var crowded sync.Map

// sweep removes the abandoned partial files of a folder, as far as it can.
func sweep(folder string) {
	const manyFiles = 1000
	if _, done := crowded.Load(folder); done {
		return
	}
	entries, _ := os.ReadDir(folder)
	if len(entries) > manyFiles {
		crowded.Store(folder, true)
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && partialName.MatchString(entry.Name()) {
			removeIfAbandoned(folder + entry.Name())
		}
	}
}

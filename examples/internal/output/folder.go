package output

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Default returns a program's first default folder. The later ones end in -2, -3 and so on.
func Default(program string) string { return filepath.Join("out", program) }

// Flag adds -out, which stays empty unless it is given.
func Flag(flags *flag.FlagSet, into *string, program string) {
	usage := fmt.Sprintf("the `folder` for the results (default %s or, if that is taken, %[1]s-2 and so on)", Default(program))
	flags.StringVar(into, "out", "", usage)
}

// Choose sets folder to a fresh default one, unless -out has named it. Call release at the
// end, even after an error: it removes a fresh folder in which nothing was written.
func Choose(folder *string, program string) (release func(), err error) {
	if *folder != "" {
		return func() {}, nil
	}
	parent := filepath.Dir(Default(program))
	madeParent := os.Mkdir(parent, 0o777) == nil
	fresh, err := Fresh(Default(program))
	*folder = fresh
	return func() {
		if os.Remove(fresh) == nil && madeParent {
			_ = os.Remove(parent)
		}
	}, err
}

// Fresh makes the folder first or, if that exists, first-2 and so on. Two runs at once get one each.
func Fresh(first string) (string, error) {
	for n, name := 2, first; ; n, name = n+1, fmt.Sprint(first, "-", n) {
		switch err := os.Mkdir(name, 0o777); {
		case err == nil:
			return name, nil
		case !errors.Is(err, fs.ErrExist):
			return "", fmt.Errorf("cannot write the results: %w; choose another folder with -out", err)
		}
	}
}

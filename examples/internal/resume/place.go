package resume

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gorgonia-spatial/spatial/examples/internal/output"
)

// A Place is what the flags say of the folder that a training works in.
type Place struct {
	Out               string
	Resume, Overwrite bool
}

// Flags adds -out, -resume and -overwrite.
func (p *Place) Flags(flags *flag.FlagSet, program string) {
	output.Flag(flags, &p.Out, program)
	flags.BoolVar(&p.Resume, "resume", false, "go on from the checkpoint that an interrupted run, with the same other flags, left in -out or in a default folder")
	flags.BoolVar(&p.Overwrite, "overwrite", false, "replace the trained weights or the checkpoint that -out already holds")
}

// Open settles Out, and refuses it if the run would replace an earlier one's checkpoint, or its
// file of weights. settings are the run's, if they are known yet. Call release at the end.
func (p *Place) Open(program, weights, settings string) (release func(), err error) {
	if p.Resume && p.Out == "" {
		p.Out = interrupted(output.Default(program), weights, settings)
	}
	if release, err = output.Choose(&p.Out, program); err != nil || p.Overwrite {
		return release, err
	}
	switch checkpoint := (Point{Folder: p.Out}).Paths()[0]; {
	case isFile(filepath.Join(p.Out, weights)):
		err = fmt.Errorf("%s is from an earlier run: choose another -out, or add -overwrite to replace it", filepath.Join(p.Out, weights))
	case isFile(checkpoint) && !p.Resume:
		err = fmt.Errorf("%s is from an interrupted run: add -resume to go on, choose another -out, or add -overwrite to start anew", checkpoint)
	}
	return release, err
}

// Sidestep moves Out to a fresh folder inside it, if another run has put its weights there
// while this one was training.
func (p *Place) Sidestep(weights string, log io.Writer) (err error) {
	if path := filepath.Join(p.Out, weights); isFile(path) && !p.Overwrite {
		p.Out, err = output.Fresh(filepath.Join(p.Out, "later"))
		_, _ = fmt.Fprintf(log, "warning: another run has written %s, so these results go to %s\n", path, p.Out)
	}
	return err
}

// interrupted returns the default folder to go on in: at best one with these settings, next one
// whose run has not finished, and of those the newest.
func interrupted(first, weights, settings string) string {
	later, _ := filepath.Glob(first + "-[0-9]*") // the pattern is sound
	best, bestRank, newest := first, -1, time.Time{}
	for _, folder := range slices.Insert(later, 0, first) {
		var n note
		path := Point{Folder: folder}.Paths()[1]
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		rank := 0
		if n.read(path) == nil && n.Settings == settings {
			rank += 2
		}
		if !isFile(filepath.Join(folder, weights)) {
			rank++
		}
		if rank > bestRank || rank == bestRank && !info.ModTime().Before(newest) {
			best, bestRank, newest = folder, rank, info.ModTime()
		}
	}
	return best
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

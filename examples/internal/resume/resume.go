// Package resume lets an example's training be interrupted, and go on later.
package resume

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/models/train"
)

// Flag adds the flag that asks to go on.
func Flag(flags *flag.FlagSet, into *bool) {
	flags.BoolVar(into, "resume", false, "go on from the checkpoint that an interrupted run, with the same other flags, left in -out")
}

// Watch returns a context that ends at Ctrl-C or a request to terminate. Until then, or until
// stop is called, those do not end the program. A second one does.
func Watch(parent context.Context) (ctx context.Context, stop func()) {
	ctx, stop = signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// A Point is the checkpoint in a folder of results, with a note on the run that left it.
type Point struct {
	Folder string
	// Settings are what decides the run. One that differs cannot go on from the checkpoint.
	Settings string
}

type note struct {
	Settings string `json:"settings"`
	Steps    int    `json:"steps"`
	Progress any    `json:"progress,omitempty"`
}

// Paths returns the files: the trainer's, and the note.
func (p Point) Paths() []string {
	return []string{filepath.Join(p.Folder, "checkpoint.npz"), filepath.Join(p.Folder, "checkpoint.json")}
}

// Stop saves the trainer, and whatever progress holds. It returns the error to end the run with.
func (p Point) Stop(t *train.Trainer, progress any) error {
	// The note is last, so that it never vouches for a checkpoint that was not written.
	err := t.Save(p.Paths()[0])
	if err == nil {
		err = output.WriteJSON(p.Paths()[1], note{p.Settings, t.Steps(), progress})
	}
	if err != nil {
		return fmt.Errorf("interrupted, and no checkpoint could be saved: %w", err)
	}
	return fmt.Errorf("interrupted after %d steps; add -resume to go on from %s", t.Steps(), p.Paths()[0])
}

// Load restores the trainer and progress, which is nil or a pointer.
func (p Point) Load(t *train.Trainer, progress any) error {
	text, err := os.ReadFile(p.Paths()[1])
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("-resume: %s holds no checkpoint", p.Folder)
	}
	n := note{Progress: progress}
	if err == nil {
		err = json.Unmarshal(text, &n)
	}
	if err == nil && n.Settings != p.Settings {
		err = fmt.Errorf("it is of a run with %s, not %s", n.Settings, p.Settings)
	}
	if err == nil {
		err = t.Load(p.Paths()[0])
	}
	if err == nil && t.Steps() != n.Steps {
		err = fmt.Errorf("it is of step %d, but the weights beside it are of step %d", n.Steps, t.Steps())
	}
	if err != nil {
		return fmt.Errorf("-resume: %s: %w", p.Paths()[1], err)
	}
	return nil
}

// Package resume lets an example's training be interrupted, and go on later, and keeps it off
// the results of earlier ones.
package resume

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/gorgonia-spatial/spatial/examples/internal/output"
	"github.com/gorgonia-spatial/spatial/models/train"
)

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
	// Data is a checksum of the data, which must be the same too if the checkpoint has one.
	Data uint32
}

type note struct {
	Settings string `json:"settings"`
	Data     uint32 `json:"data,omitzero"`
	Steps    int    `json:"steps"`
	Progress any    `json:"progress,omitempty"`
}

func (n *note) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, n)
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
		err = output.WriteJSON(p.Paths()[1], note{p.Settings, p.Data, t.Steps(), progress})
	}
	if err != nil {
		return fmt.Errorf("interrupted, and no checkpoint could be saved: %w", err)
	}
	return fmt.Errorf("interrupted after %d steps; add -resume to go on from %s", t.Steps(), p.Paths()[0])
}

// Load restores the trainer and progress, which is nil or a pointer.
func (p Point) Load(t *train.Trainer, progress any) error {
	n := note{Progress: progress}
	err := n.read(p.Paths()[1])
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("-resume: %s holds no checkpoint", p.Folder)
	}
	if err == nil && n.Settings != p.Settings {
		err = fmt.Errorf("it is of a run with %s, not %s", n.Settings, p.Settings)
	}
	if err == nil && n.Data != 0 && n.Data != p.Data {
		err = errors.New("it is of a run on other -data")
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

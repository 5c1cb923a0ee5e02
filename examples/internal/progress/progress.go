// Package progress shows how far a long job has come: as a bar on a terminal, and
// as a line for each tenth in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A Bar counts the steps of one job. It is for one goroutine. A failure to draw it
// is ignored, since that should not stop the job.
type Bar struct {
	w           io.Writer
	title, note string
	done, total int
	start       time.Time
	live        *progressbar.ProgressBar // nil unless w is a terminal
}

// New starts a bar of total steps on w, which is usually os.Stderr.
func New(w io.Writer, title string, total int) *Bar {
	b := &Bar{w: w, title: title, total: total, start: time.Now()}
	if isTerminal(w) && total > 0 {
		b.live = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetDescription(title),
			progressbar.OptionSetWidth(24),
			progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionOnCompletion(func() { _, _ = fmt.Fprintln(w) }))
	}
	return b
}

// Note sets the text shown after the title, such as the latest loss.
func (b *Bar) Note(format string, args ...any) {
	b.note = fmt.Sprintf(format, args...)
	if b.live != nil {
		b.live.Describe(b.label())
	}
}

// Add counts n more steps as done. The bar ends itself at the total.
func (b *Bar) Add(n int) {
	before := b.done
	b.done = min(b.done+n, b.total)
	switch {
	case b.done <= before:
	case b.live != nil:
		_ = b.live.Set(b.done)
	case 10*b.done/b.total > 10*before/b.total:
		_, _ = fmt.Fprintf(b.w, "%s %d/%d (%v)\n", b.label(), b.done, b.total, time.Since(b.start).Round(time.Second))
	}
}

// Close frees the line of an unfinished bar for an error message. Defer it.
func (b *Bar) Close() {
	if b.live != nil && b.done < b.total {
		_ = b.live.Exit()
	}
}

func (b *Bar) label() string { return strings.TrimSpace(b.title + " " + b.note) }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

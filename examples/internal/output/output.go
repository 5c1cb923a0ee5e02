// Package output chooses the examples' folders, writes their reports, and keeps their outputs off their inputs.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

// WriteJSON writes the indented JSON form of value, whole or not at all.
func WriteJSON(path string, value any) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// Spare returns an error if one of the outputs is one of the inputs, by
// whatever spelling or link. Call it before writing anything.
func Spare(inputs []string, outputs ...string) error {
	var existing []os.FileInfo
	var names []string
	for _, output := range outputs {
		if info, err := os.Stat(output); err == nil {
			existing, names = append(existing, info), append(names, output)
		}
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if err != nil {
			continue // reported by whoever reads it
		}
		for i, output := range existing {
			if os.SameFile(info, output) {
				return fmt.Errorf("writing %s would overwrite the input %s: choose another output folder", names[i], input)
			}
		}
	}
	return nil
}

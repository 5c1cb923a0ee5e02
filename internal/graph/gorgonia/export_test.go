package gorgonia

import (
	"slices"

	G "gorgonia.org/gorgonia"
)

// Runnable names each row that runs, and each function within a row.
func Runnable() []string {
	names := slices.Concat(unaryNames, binaryNames, productNames)
	for name, r := range table {
		if r.term != nil {
			names = append(names, name)
		}
	}
	return names
}

// RunnableOf returns n's among them.
func RunnableOf(n *G.Node) []string { return []string{KindOf(n), functionOf(n)} }

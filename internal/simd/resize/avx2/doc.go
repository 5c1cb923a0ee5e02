// Package avx2 holds the generated twins of the loops of package resize.
package avx2

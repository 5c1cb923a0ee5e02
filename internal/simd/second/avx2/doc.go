// Package avx2 holds the generated twins of the loops of package second.
package avx2

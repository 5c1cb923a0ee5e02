//go:build !purego

package main

// build names the kernels that are compiled in.
const build = "default"

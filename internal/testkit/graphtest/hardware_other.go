//go:build !cuda || emulator

package graphtest

// CostlyMachines says that each machine makes a context on a real GPU, which is slow.
const CostlyMachines = false

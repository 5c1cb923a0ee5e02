package gorgonia

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	G "gorgonia.org/gorgonia"
)

// Gorgonia gives a new node up for an old one of the same hash, and some hashes leave things out.
// This file keeps such nodes apart, in the whole program. Gorgonia has no hook for that, so we use
// its pools. G.ApplyOp first borrows a list for its inputs' shapes, which is our cue to empty the pool
// of nodes. The next node thus comes from us, and can bring a hash of its own.
//
// A pool promises nothing. If a node slips past, merges.go finds what was merged.

// lossy lists the functions that make an op whose hash leaves a parameter out. G.Slice and G.Im2Col are
// not among them, because programs rely on their repeats costing nothing.
var lossy = strings.Fields("SoftMax LogSoftMax Sparsemax Dropout BatchNorm GroupNorm MaxPool2D CTCLoss YOLOv3 concatOp.SymDiff")

const (
	unused = -2       // the ID of a node that has never been in the pool
	maxima = "maxima" // the group of a pool that is not G.AveragePool1D's, which builds the same node
)

var (
	hashesGiven  atomic.Uint32
	lastConstant atomic.Value // a weak pointer to the newest, which is not finished when we see it
)

func init() {
	nodePool.New = newNode
	lastConstant.Store(weak.Pointer[G.Node]{})
	for inputs := 1; inputs <= 8; inputs++ {
		shapeListPools.Store(inputs, &sync.Pool{New: func() any {
			vouchForLastConstant(nil)
			for *nodeID(nodePool.Get().(*G.Node)) != unused {
				continue
			}
			return shapeList(inputs)
		}})
	}
}

func newNode() any {
	n := new(G.Node)
	*nodeID(n) = unused
	by := callers(3) // past this, the pool and borrowNode
	switch {
	case by[0] == "NewConstant":
		vouchForLastConstant(n)
	case by[1] == "(*Node).clone", by[2] == "ApplyOp" && slices.Contains(lossy, by[3]): // a graph clones each constant
		*nodeHash(n), *nodeHashed(n) = hashesGiven.Add(0x9e3779b9), true
	}
	if by[3] == "MaxPool2D" && by[4] != "AveragePool1D" {
		*nodeGroup(n) = maxima
	}
	return n
}

func vouchForLastConstant(next *G.Node) {
	n := lastConstant.Swap(weak.Make(next)).(weak.Pointer[G.Node]).Value()
	if n != nil && *nodeName(n) != "" && KindOf(n) == "constantTensor" && !isVouched(n) && printsInPart(n) {
		vouch(n)
	}
}

// A list goes back to the pool of its capacity. Ours have one for which there is none, so each is a new cue.
const listStarts, listCapacity = 512, 8191

var (
	listRoom  [listStarts + listCapacity]G.DimSizer
	listsMade atomic.Uint32
)

func shapeList(length int) []G.DimSizer {
	start := int(listsMade.Add(8) % listStarts)
	return listRoom[start : start+length : start+listCapacity]
}

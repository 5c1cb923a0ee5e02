// Package portable holds the twins that serve every instruction set but are not their loop's plain translation:
// they keep tiles in registers, shuffle, or have a loop that Go runs faster in another form. It also has
// the loops round those that each instruction set completes with shuffles of its own.
package portable

import (
	"maps"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/translate"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// Twins emit the twins of a package's loops, by the loops' names.
type Twins map[string]func(vec.V)

// A Group is the twins of one package for one T of so many bytes, or for both if that is 0.
type Group struct {
	Package twin.Package
	Size    int
	Twins   Twins
}

var groups = []Group{
	{twin.Linalg, 0, Twins{"tile": productTile, "transpose": transposeRectangle, "addRows": addScaledRows, "addDots": addDots}},
	{twin.Layers, 0, Twins{
		"stencil": stencil, "dots": dots, "maxima": maxima, "total": total, "halve": halve, "halveGrad": halveGrad, "repeatTwice": repeatTwice,
		"copyBoxes": copyBoxes, "copyEvens": copyEvens, "splitPairs": splitPairs, "addBoxes": addBoxes, "addToEvens": addToEvens,
	}},
	{twin.RoI, 0, Twins{"pool": pool, "spread": spread}},
	{twin.Weighted, 0, Twins{"gather": gatherTaps, "scatter": scatterTaps, "addDots": dotTaps}},
	{twin.Loop, 0, Twins{
		"ramp": ramp, "bounds": bounds, "stream": stream, "locateCells": locateCells,
		"gather": Gather(true), "gatherBytes": Gather(true), "pick": Gather(false), "pickBytes": Gather(false), "scatter": scatter, "scatterPoints": scatter,
		"blendSquares": BlendCells(2), "slopeSquares": slopeCells(2), "scatterSquares": scatterCells(2),
		"blendCubes": BlendCells(3), "slopeCubes": slopeCells(3), "scatterCubes": scatterCells(3),
		"blendInterleaved": BlendInterleaved, "slopeInterleaved": slopeInterleaved,
	}},
	{twin.Loop, 4, Twins{
		"locateRamps": locateRamps, "locateGrid": locateGrid, "locateRows": locateRows,
		"bundle": bundle, "unbundle": unbundle(false), "drain": unbundle(true),
		"blendBundles": blendBundles, "scatterBundles": scatterBundles, "dotBundles": dotBundles,
		"scatterQuads": scatterQuads, "drainQuads": drainQuads,
	}},
	{twin.NMS, 0, Twins{
		"countDigits": countDigits, "moveItems": moveItems, "firstLive": firstLive, "encloseNodes": encloseNodes,
		"compareNodes": compareNodes, "overlapBlocks": overlapBlocks, "raiseMaxima": raiseMaxima, "rowMaxima": rowMaxima, "prefetchBoxes": prefetchBoxes,
	}},
	{twin.NMS, 4, Twins{"packBoxes": packBoxes, "spanBoxes": spanBoxes, "locateBoxes": locateBoxes}},
	{twin.NMS, 8, Twins{"gaussians": gaussians}},
	{twin.Picture, 4, Twins{"swapBytes": swapBytes}},
	{twin.Separable, 4, Twins{
		"pickAcross": pickAcross, "bytesAcross": weighAcross, "floatsAcross": weighAcross, "pixelsAcross": pixelsAcross, "floatsDown": floatsDown,
		"weighWindows": weighWindows, "weighPairs": weighPairs,
	}},
}

// Emit emits a package's twins: the translated ones, those that are written here, and the machine's own.
func Emit(m vec.Machine, p twin.Package, own []Group) {
	translate.Package(m, p)
	for _, g := range slices.Concat(groups, own) {
		if g.Package == p && (g.Size == 0 || g.Size == m.Shape().Size) {
			for _, loop := range slices.Sorted(maps.Keys(g.Twins)) {
				vec.Emit(m, loop, g.Twins[loop])
			}
		}
	}
}

// Package avx2 emits the twins for AVX2 with FMA, BMI1, BMI2 and POPCNT, through avo.
// machine.go and shuffles.go map the portable operations. The other files are this set's own twins.
package avx2

import (
	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

var own = []portable.Group{
	{Package: twin.Loop, Twins: portable.Twins{
		"admit": admit, "addOffsets": addOffsets, "blendBytes": blendBytes,
		"load": loadChannels, "store": storeChannels, "storeBytes": storeBytes, "fence": func(vec.V) { build.SFENCE() },
		"loadSingles": loadChannels, "storeWords": storeWords, "pickWords": fromWords(portable.Gather(false)),
		"blendWordSquares": fromWords(portable.BlendCells(2)), "blendWordCubes": fromWords(portable.BlendCells(3)),
		"blendInterleavedWords": fromWords(portable.BlendInterleaved),
	}},
	{Package: twin.Loop, Size: 4, Twins: portable.Twins{
		"copyFloats": copyPixels, "copyBytes": copyPixels, "drawFloats": drawFloats, "drawBytes": drawBytes, "drawCubicBytes": drawCubicBytes,
	}},
	{Package: twin.NMS, Size: 4, Twins: portable.Twins{"selectScores": selectScores, "expandVisits": expandVisits}},
	{Package: twin.Picture, Size: 4, Twins: portable.Twins{"convertYCbCr": convertYCbCr}},
	{Package: twin.Separable, Size: 4, Twins: portable.Twins{
		"fixedAcross": fixedAcross, "fixedDown": fixedDown, "bytesDown": bytesDown, "halveBytes": halveBytes, "halveFloats": halveFloats,
	}},
}

// Write writes the twins of a package, if it has any, their declarations and their table.
func Write(p twin.Package) *twin.Table {
	t := &twin.Table{Package: p, Set: "avx2", Arch: "amd64", Supported: amd64.HasAVX2}
	amd64.Write(t, 32, func() {
		portable.Emit(single, p, own)
		portable.Emit(double, p, own)
	})
	return t
}

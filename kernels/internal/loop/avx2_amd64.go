//go:build !purego

package loop

import "github.com/gorgonia-spatial/spatial/kernels/internal/simd/avx2"

func init() {
	if !avx2.Supported() {
		return
	}
	HasAssembly = true
	single = &Set[float32]{
		Ramp: avx2.Ramp32, Scale: avx2.Scale32, Add: avx2.Add32, Divide: avx2.Divide32, Multiply: avx2.Multiply32,
		AddProduct: avx2.AddProduct32, Bounds: avx2.Bounds32, Moments: avx2.Moments32,
		Clamp: avx2.Clamp32, Reflect: avx2.Reflect32, Wrap: avx2.Wrap32,
		WeighNearest: avx2.WeighNearest32, WeighLinear: avx2.WeighLinear32, WeighCubic: avx2.WeighCubic32,
		Admit: avx2.Admit32, AddOffsets: avx2.AddOffsets, Gather: avx2.Gather32, GatherBytes: avx2.GatherBytes32, Scatter: avx2.Scatter32,
		RoundHalfUp: avx2.RoundHalfUp32, LocatePoints: avx2.LocatePoints32, Pick: avx2.Pick32, PickBytes: avx2.PickBytes32, ScatterPoints: avx2.ScatterPoints32,
		LocateCells: avx2.LocateCells32, CellSlopes: avx2.CellSlopes32, PairTaps: avx2.PairTaps32,
		LocateInnerSquares: avx2.LocateInnerSquares32, LocateInnerCubes: avx2.LocateInnerCubes32,
		BlendSquares: avx2.BlendSquares32, BlendCubes: avx2.BlendCubes32, BlendInterleaved: avx2.BlendInterleaved32, BlendBytes: avx2.BlendBytes32,
		SlopeSquares: avx2.SlopeSquares32, SlopeCubes: avx2.SlopeCubes32,
		ScatterSquares: avx2.ScatterSquares32, ScatterCubes: avx2.ScatterCubes32,
		Load: avx2.Load32, Stream: avx2.Stream32, Fence: avx2.Fence, Store: avx2.Store32, StoreBytes: avx2.StoreBytes32,
	}
	double = &Set[float64]{
		Ramp: avx2.Ramp64, Scale: avx2.Scale64, Add: avx2.Add64, Divide: avx2.Divide64, Multiply: avx2.Multiply64,
		AddProduct: avx2.AddProduct64, Bounds: avx2.Bounds64, Moments: avx2.Moments64,
		Clamp: avx2.Clamp64, Reflect: avx2.Reflect64, Wrap: avx2.Wrap64,
		WeighNearest: avx2.WeighNearest64, WeighLinear: avx2.WeighLinear64, WeighCubic: avx2.WeighCubic64,
		Admit: avx2.Admit64, AddOffsets: avx2.AddOffsets, Gather: avx2.Gather64, GatherBytes: avx2.GatherBytes64, Scatter: avx2.Scatter64,
		RoundHalfUp: avx2.RoundHalfUp64, LocatePoints: avx2.LocatePoints64, Pick: avx2.Pick64, PickBytes: avx2.PickBytes64, ScatterPoints: avx2.ScatterPoints64,
		LocateCells: avx2.LocateCells64, CellSlopes: avx2.CellSlopes64, PairTaps: avx2.PairTaps64,
		LocateInnerSquares: avx2.LocateInnerSquares64, LocateInnerCubes: avx2.LocateInnerCubes64,
		BlendSquares: avx2.BlendSquares64, BlendCubes: avx2.BlendCubes64, BlendInterleaved: avx2.BlendInterleaved64, BlendBytes: avx2.BlendBytes64,
		SlopeSquares: avx2.SlopeSquares64, SlopeCubes: avx2.SlopeCubes64,
		ScatterSquares: avx2.ScatterSquares64, ScatterCubes: avx2.ScatterCubes64,
		Load: avx2.Load64, Stream: avx2.Stream64, Fence: avx2.Fence, Store: avx2.Store64, StoreBytes: avx2.StoreBytes64,
	}
}

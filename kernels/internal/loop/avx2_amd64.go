//go:build !purego

package loop

import "github.com/gorgonia-spatial/spatial/kernels/internal/simd"

func init() {
	if !simd.Supported() {
		return
	}
	HasAssembly = true
	single = &Set[float32]{
		Ramp: simd.Ramp32, Scale: simd.Scale32, Add: simd.Add32, Divide: simd.Divide32, Multiply: simd.Multiply32,
		AddProduct: simd.AddProduct32, Bounds: simd.Bounds32, Moments: simd.Moments32,
		Clamp: simd.Clamp32, Reflect: simd.Reflect32, Wrap: simd.Wrap32,
		WeighNearest: simd.WeighNearest32, WeighLinear: simd.WeighLinear32, WeighCubic: simd.WeighCubic32,
		Admit: simd.Admit32, AddOffsets: simd.AddOffsets, Gather: simd.Gather32, GatherBytes: simd.GatherBytes32, Scatter: simd.Scatter32,
		RoundHalfUp: simd.RoundHalfUp32, LocatePoints: simd.LocatePoints32, Pick: simd.Pick32, PickBytes: simd.PickBytes32, ScatterPoints: simd.ScatterPoints32,
		LocateCells: simd.LocateCells32, CellSlopes: simd.CellSlopes32, PairTaps: simd.PairTaps32,
		LocateInnerSquares: simd.LocateInnerSquares32, LocateInnerCubes: simd.LocateInnerCubes32,
		BlendSquares: simd.BlendSquares32, BlendCubes: simd.BlendCubes32, BlendInterleaved: simd.BlendInterleaved32, BlendBytes: simd.BlendBytes32,
		SlopeSquares: simd.SlopeSquares32, SlopeCubes: simd.SlopeCubes32,
		ScatterSquares: simd.ScatterSquares32, ScatterCubes: simd.ScatterCubes32,
		Load: simd.Load32, Stream: simd.Stream32, Fence: simd.Fence, Store: simd.Store32, StoreBytes: simd.StoreBytes32,
	}
	double = &Set[float64]{
		Ramp: simd.Ramp64, Scale: simd.Scale64, Add: simd.Add64, Divide: simd.Divide64, Multiply: simd.Multiply64,
		AddProduct: simd.AddProduct64, Bounds: simd.Bounds64, Moments: simd.Moments64,
		Clamp: simd.Clamp64, Reflect: simd.Reflect64, Wrap: simd.Wrap64,
		WeighNearest: simd.WeighNearest64, WeighLinear: simd.WeighLinear64, WeighCubic: simd.WeighCubic64,
		Admit: simd.Admit64, AddOffsets: simd.AddOffsets, Gather: simd.Gather64, GatherBytes: simd.GatherBytes64, Scatter: simd.Scatter64,
		RoundHalfUp: simd.RoundHalfUp64, LocatePoints: simd.LocatePoints64, Pick: simd.Pick64, PickBytes: simd.PickBytes64, ScatterPoints: simd.ScatterPoints64,
		LocateCells: simd.LocateCells64, CellSlopes: simd.CellSlopes64, PairTaps: simd.PairTaps64,
		LocateInnerSquares: simd.LocateInnerSquares64, LocateInnerCubes: simd.LocateInnerCubes64,
		BlendSquares: simd.BlendSquares64, BlendCubes: simd.BlendCubes64, BlendInterleaved: simd.BlendInterleaved64, BlendBytes: simd.BlendBytes64,
		SlopeSquares: simd.SlopeSquares64, SlopeCubes: simd.SlopeCubes64,
		ScatterSquares: simd.ScatterSquares64, ScatterCubes: simd.ScatterCubes64,
		Load: simd.Load64, Stream: simd.Stream64, Fence: simd.Fence, Store: simd.Store64, StoreBytes: simd.StoreBytes64,
	}
}

// Command gen writes the AVX2 routines of package train.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	rows, columns = 6, 16 // of a tile: 12 sums, which leaves 4 registers for the operands
	lanes         = 8
	vectorBytes   = 4 * lanes
)

func main() {
	build.ConstraintExpr("!purego")
	tile()
	adam()
	build.Generate()
}

func tile() {
	build.TEXT("tileAVX2", build.NOSPLIT, "func(c []float32, cRow int, a []float32, aRow, aColumn int, panel []float32)")
	build.Doc("tileAVX2 equals tileGo.")
	build.Pragma("noescape")
	a, aRow, aColumn := base("a"), stride("aRow"), stride("aColumn")
	panel, left := base("panel"), build.Load(build.Param("panel").Len(), build.GP64())
	aLower := build.GP64()
	build.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: 2}, aLower)
	build.ADDQ(aRow, aLower)

	var sums [rows][columns / lanes]reg.VecVirtual
	for i := range sums {
		for j := range sums[i] {
			sums[i][j] = build.YMM()
			build.VXORPS(sums[i][j], sums[i][j], sums[i][j])
		}
	}

	build.Label("next")
	b := [...]reg.VecVirtual{load(panel, 0), load(panel, 1)}
	for i := range sums {
		element := operand.Mem{Base: []reg.Register{a, aLower}[i/3]}
		if i%3 > 0 {
			element = element.Idx(aRow, uint8(i%3))
		}
		factor := build.YMM()
		build.VBROADCASTSS(element, factor)
		for j, sum := range sums[i] {
			build.VFMADD231PS(b[j], factor, sum)
		}
	}
	build.ADDQ(aColumn, a)
	build.ADDQ(aColumn, aLower)
	build.ADDQ(operand.Imm(4*columns), panel)
	build.SUBQ(operand.Imm(columns), left)
	build.JG(operand.LabelRef("next"))

	c, cRow := base("c"), stride("cRow")
	for i := range sums {
		for j, sum := range sums[i] {
			build.VMOVUPS(sum, operand.Mem{Base: c, Disp: j * vectorBytes})
		}
		build.ADDQ(cRow, c)
	}
	build.VZEROUPPER()
	build.RET()
}

func adam() {
	build.TEXT("adamAVX2", build.NOSPLIT, "func(w, mean, square, g []float32, keep, rate, beta1, beta2, epsilon, tiny float32)")
	build.Doc("adamAVX2 equals adamGo on a length that is a positive multiple of 8.")
	build.Pragma("noescape")
	w, mean, square, g := base("w"), base("mean"), base("square"), base("g")
	left := build.Load(build.Param("w").Len(), build.GP64())
	keep, rate, epsilon, tiny := broadcast("keep"), broadcast("rate"), broadcast("epsilon"), broadcast("tiny")
	beta1, beta2 := broadcast("beta1"), broadcast("beta2")

	// average moves the running average at an address towards x, and returns it.
	average := func(at reg.Register, x, beta reg.VecVirtual) reg.VecVirtual {
		y := load(at, 0)
		build.VSUBPS(x, y, y)
		build.VFMADD213PS(x, beta, y)
		build.VMOVUPS(y, operand.Mem{Base: at})
		return y
	}

	build.Label("next")
	x := load(g, 0)
	build.VADDPS(tiny, x, x)
	step := average(mean, x, beta1)
	build.VMULPS(x, x, x)
	size := average(square, x, beta2)
	build.VSQRTPS(size, size)
	build.VADDPS(epsilon, size, size)
	build.VDIVPS(size, step, step)
	build.VMULPS(operand.Mem{Base: w}, keep, x)
	build.VFNMADD231PS(rate, step, x)
	build.VMOVUPS(x, operand.Mem{Base: w})
	for _, pointer := range []reg.Register{w, mean, square, g} {
		build.ADDQ(operand.Imm(vectorBytes), pointer)
	}
	build.SUBQ(operand.Imm(lanes), left)
	build.JG(operand.LabelRef("next"))
	build.VZEROUPPER()
	build.RET()
}

// base loads the address of a slice parameter.
func base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// stride loads a parameter that counts elements, as bytes.
func stride(name string) reg.Register {
	r := build.Load(build.Param(name), build.GP64())
	build.SHLQ(operand.Imm(2), r)
	return r
}

func broadcast(name string) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTSS(build.Load(build.Param(name), build.XMM()), v)
	return v
}

func load(address reg.Register, vector int) reg.VecVirtual {
	v := build.YMM()
	build.VMOVUPS(operand.Mem{Base: address, Disp: vector * vectorBytes}, v)
	return v
}

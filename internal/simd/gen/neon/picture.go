package neon

import "slices"

var saturateHalf = operation{0x2e212800, "sqxtun v<d>.8b, v<n>.8h"}

// convertYCbCr has the fixed-point factors of color.YCbCrToRGB, which are JFIF's times 65536.
func convertYCbCr() {
	dst, luma, alpha, chroma := base("dst"), base("luma"), base("alpha"), []gp{base("blue"), base("red")}
	hasAlpha := length("alpha")
	all := func(n int) vec { return spread(immediate(n)) }
	neutral, redOfCr, greenOfCb, greenOfCr, blueOfCb := all(-128), all(91881), all(-22554), all(-46802), all(116130)
	thrice := table(vector, func(lane int) uint32 { return 0xff000000 | 0x010101*uint32(lane) })
	bytes := func(p gp, n int) vec {
		v := newVec(1)
		loading.single(next(p), v[0], n)
		return v
	}
	forEachOf(integer("shift"), []int{2, 1, 0}, func(shift int) {
		shared := table(vector, func(lane int) uint32 { return 0xffffff00 | uint32(lane>>shift) })
		centred := func(p gp) vec { return addInts.of(lookUp(bytes(p, vector>>shift), shared), neutral) }
		level := func(sum vec) vec { return saturateHalf.of(shiftedToHalves(sum, 16)) }
		each("luma", func() {
			y, cb, cr := lookUp(bytes(luma, vector), thrice), centred(chroma[0]), centred(chroma[1])
			red := level(addIntProduct.into(clone(y), cr, redOfCr))
			green := level(addIntProduct.into(addIntProduct.into(clone(y), cb, greenOfCb), cr, greenOfCr))
			blue := level(addIntProduct.into(y, cb, blueOfCb))
			fourth := clone(blue)
			unless(func() { loading.single(next(alpha), fourth[0], vector) }, "CBZ %v,", hasAlpha)
			storing.list(next(dst), slices.Concat(red, green, blue, fourth), 4, "8b")
		})
	})
}

func picture() { routine("convertYCbCr", convertYCbCr) }

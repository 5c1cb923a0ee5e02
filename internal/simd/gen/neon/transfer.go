package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

func transfer() {
	routine("load", func() {
		eachOfRectangle("src", "dst", size, func(pixels gp, rows []gp) {
			for c, v := range loadInterleaved(pixels, len(rows), vector) {
				put(rows[c], v)
			}
		})
	})
	routine("store", func() {
		eachOfRectangle("dst", "src", size, func(pixels gp, rows []gp) {
			storing.interleaved(pixels, takeEach(rows), vector)
		})
	})
	routine("storeBytes", func() {
		eachOfRectangle("dst", "src", 1, func(pixels gp, rows []gp) {
			putBytes(pixels, takeEach(rows))
		})
	})
}

// takeEach reads the next vector of each row.
func takeEach(rows []gp) (vectors []vec) {
	for _, row := range rows {
		vectors = append(vectors, take(row))
	}
	return vectors
}

// putBytes stores a vector of each channel as interleaved bytes, and moves the pointer past them.
func putBytes(pixels gp, channels []vec) {
	var bytes vec
	for _, v := range channels {
		bytes = append(bytes, bytesOf(roundToUnsigned.of(v))...)
	}
	storing.list(next(pixels), bytes, len(bytes), "8b")
}

// eachOfRectangle runs move for vectors of pixels that cover a rectangle of an array. It
// gets a pointer into the array and one into each channel's row, and moves them all.
func eachOfRectangle(array, rowsName string, bytesEach int, move func(pixels gp, rows []gp)) {
	forEachValue(length(rowsName), twin.Loop.Int("Group"), func(channels int) {
		pixels, channelRows, width, ahead := base(array), rows(rowsName, channels), integer("width"), times(integer("ahead"), bytesEach)
		gap := times(minus(integer("down"), times(width, channels)), bytesEach)
		countDown(integer("height"), 1, func() {
			cover(width, vector, []walk{walks(channels*bytesEach, pixels), walks(size, channelRows...)}, func() {
				prefetch(pixels, ahead)
				move(pixels, channelRows)
			})
			advance(pixels, gap)
		})
	})
}

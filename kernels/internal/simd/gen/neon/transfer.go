package neon

import "github.com/gorgonia-spatial/spatial/kernels/internal/simd/gen/twin"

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
			var channels []vec
			for _, row := range rows {
				channels = append(channels, take(row))
			}
			storing.interleaved(pixels, channels, vector)
		})
	})
	routine("storeBytes", func() {
		eachOfRectangle("dst", "src", 1, func(pixels gp, rows []gp) {
			var channels vec
			for _, row := range rows {
				channels = append(channels, bytesOf(roundToUnsigned.of(take(row)))...)
			}
			storing.list(next(pixels), channels, len(rows), "8b")
		})
	})
}

// eachOfRectangle runs move for vectors of pixels that cover a rectangle of an array. It
// gets a pointer into the array and one into each channel's row, and moves them all.
func eachOfRectangle(array, rowsName string, bytesEach int, move func(pixels gp, rows []gp)) {
	forEachValue(length(rowsName), twin.Loop.Int("Group"), func(channels int) {
		pixels, channelRows, width, ahead := base(array), rows(rowsName, channels), integer("width"), times(integer("ahead"), bytesEach)
		gap := times(minus(integer("down"), times(width, channels)), bytesEach)
		walks, ofLane := []walk{{pixels, immediate(channels * bytesEach)}}, immediate(size)
		for _, row := range channelRows {
			walks = append(walks, walk{row, ofLane})
		}
		countDown(integer("height"), 1, func() {
			cover(width, vector, walks, func() {
				prefetch(pixels, ahead)
				move(pixels, channelRows)
			})
			advance(pixels, gap)
		})
	})
}

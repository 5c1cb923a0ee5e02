package array

import (
	"cmp"
	"slices"
)

// Rank gives, for each row of x, the indices of its k greatest elements in order, or else of its least.
// NaN is the greatest, and of equal elements the first comes first.
func Rank[T Float | int64](indices []int64, x []T, length, k int, least bool) {
	inPieces(len(x)/length, float64(length+8*k), func(from, to int) {
		for r := from; r < to; r++ {
			row := x[r*length:][:length]
			order := func(i, j int64) int {
				a, b := row[j], row[i]
				if least {
					a, b = b, a
				}
				if a != a || b != b { //nolint:gocritic // cmp.Compare has NaN the least
					a, b = b, a
				}
				return cmp.Or(cmp.Compare(a, b), int(i-j))
			}
			// Candidates gather until there are twice too many. The kth best then bars most others.
			best, bar := make([]int64, 0, min(length, 2*k+16)), int64(-1)
			for i, v := range row {
				if bar >= 0 && (v <= row[bar] && !least || v >= row[bar] && least) {
					continue
				}
				if best = append(best, int64(i)); len(best) == cap(best) || i == length-1 {
					slices.SortFunc(best, order)
					best, bar = best[:k], best[k-1]
				}
			}
			slices.SortFunc(best, order)
			copy(indices[r*k:][:k], best)
		}
	})
}

package npy_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

func Example() {
	var file bytes.Buffer // Save and Load take a path
	if err := npy.Write(&file, npy.Of([]int16{1, 2, 3, 4, 5, -6}, 2, 3)); err != nil {
		log.Fatal(err)
	}
	a, err := npy.Read(&file, int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(a.Type(), a.Shape, npy.Values[float32](a))
	// Output: int16 [2 3] [1 2 3 4 5 -6]
}

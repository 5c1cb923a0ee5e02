package imagefile_test

import (
	"fmt"
	"log"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
)

func ExampleLoad() {
	f, err := imagefile.Load("testdata/colour-sideways.jpg") // stored as 13×19
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Image.Bounds().Size(), f.Orientation.Transposes())
	// Output: (19,13) true
}

// Gen writes the assembly of one package of loops, and the tables that put it to use.
// It runs in its own folder, once for each package, since avo writes one file a run.
package main

import (
	"flag"
	"log"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/avx2"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/neon"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

func main() {
	flag.Parse()
	p, ok := map[string]*twin.Package{"loop": twin.Loop, "nms": twin.NMS, "linalg": twin.Linalg, "nn": twin.NN, "roi": twin.RoI, "picture": twin.Picture, "second": twin.Second, "separable": twin.Separable, "smooth": twin.Smooth}[flag.Arg(0)]
	if !ok {
		log.Fatal("usage: gen loop|nms|linalg|nn|roi|picture|second|separable|smooth")
	}
	avx2.Write(p)
	neon.Write(p)
}

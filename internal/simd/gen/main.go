// Gen writes the assembly of every package of loops, and the tables that put it to use.
// It runs in its own folder. Given a package's name, it writes only that one's.
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/avx2"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/neon"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

func main() {
	if flag.Parse(); flag.NArg() > 0 {
		p := twin.Package(flag.Arg(0))
		twin.WriteSet(avx2.Write(p), neon.Write(p))
		return
	}
	// avo writes one file in a process.
	for _, folder := range twin.Must(os.ReadDir("../../cpu")) {
		if output, err := exec.Command(twin.Must(os.Executable()), folder.Name()).CombinedOutput(); err != nil {
			log.Fatalf("%s: %s", folder.Name(), output)
		}
	}
}

// Gen writes the assembly of every package of loops, and the tables that put it to use.
// It runs in its own folder. Given a package's name, it writes only that one's.
package main

import (
	"flag"
	"log"
	"os"
	"os/exec"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/avx2"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/avx512"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/neon"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var wide = flag.Bool("avx512", false, "write only that instruction set, or if false only the others")

func main() {
	flag.Parse()
	switch p := twin.Package(flag.Arg(0)); {
	case *wide:
		avx512.Write(p)
	case flag.NFlag() > 0:
		twin.WriteSet(avx2.Write(p), neon.Write(p))
	default: // avo writes one file in a process
		for _, folder := range twin.Must(os.ReadDir("../../cpu")) {
			if p != "" && string(p) != folder.Name() {
				continue
			}
			for _, option := range []string{"-avx512=false", "-avx512"} {
				if output, err := exec.Command(twin.Must(os.Executable()), option, folder.Name()).CombinedOutput(); err != nil {
					log.Fatalf("%s: %s", folder.Name(), output)
				}
			}
		}
	}
}

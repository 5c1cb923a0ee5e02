#!/usr/bin/env bash
# Runs the programs of the last release's manual against this checkout, from a module of
# their own. With the argument "cuda" it compiles, and does not run, those for that tag.
# Run it from the root of a clone that has the release.
set -euo pipefail

released=49852f0
root=$PWD module=$(go list -m) work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive "$released" README.md docs | tar -x -C "$work"
cd "$work"
# In a workspace the library is not compiled again, as it would be behind a replace directive.
GOWORK=off go mod init reader 2>/dev/null
export GOWORK=$work/go.work
go work init . "$root"

# block PAGE LANGUAGE N prints the Nth block of code in that language.
block() { awk -v fence='```'"$2" -v n="$3" '/^```/ { on = $0 == fence && ++seen == n; next } on' "$1"; }

# The pages on the GPU show fragments. These functions declare what they take for granted.
mkdir gpu
if [ "${1:-}" = cuda ]; then
	cat >gpu/tag.go <<-END
		package gpu
		import ("$module/cuda"; "$module/kernels"; "$module/ops"; "gorgonia.org/cu"; G "gorgonia.org/gorgonia")
		func _(g *G.ExprGraph, weights G.Nodes) error { $(block docs/cuda-tag.md go 1) }
		$(block docs/cuda-tag.md go 2)
	END
	go vet -tags cuda ./gpu ./docs
	exit
fi
cat >gpu/driver.go <<-END
	package gpu
	import ("errors"; "log"; "$module/cuda/gpu"; "$module/kernels"; "$module/models/train"; "$module/ops/machine"; G "gorgonia.org/gorgonia")
	func _(g *G.ExprGraph, loss *G.Node, weights G.Nodes) { $(block docs/cuda.md go 1); _, _ = m, trainer }
	func _(device *gpu.Device, stream, patches, image, keypoints uintptr, count, height, width int) { $(block docs/cuda.md go 2); _ = err }
	func _(device *gpu.Device) { $(block docs/cuda.md go 3) }
END
go build ./gpu

block README.md go 1 >main.go
go run . | diff <(block README.md text 1) -

# Every other block of Go is the body of one of these Examples, with its output.
go test -run '^Example' ./docs

# The command lines name the reader's own files, so -h ends each once its flags are parsed.
go build -o bin/ "$module/examples/..."
sed -n 's/ *#.*//; s|^go run \./examples/\(.*\)|bin/\1 -h|p' README.md docs/*.md | while read -r line; do
	eval "$line" 2>log || { echo "$line fails:" && cat log && exit 1; } >&2
done

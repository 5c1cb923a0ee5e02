#!/bin/sh
# Writes the kit for a GPU machine. Run it from the root, through "make gpu-kit".
# Usage: build.sh FILE PACKAGE...
set -eu

out=$1
shift
most_bytes=$((32 << 20))
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kit=$work/gpu-kit
mkdir -p "$kit/bin" "$(dirname "$out")"

export CGO_ENABLED=0
go run ./examples/internal/kitdata "$kit/data"
go run ./cuda/kit/gather "$work" "$@"
go build -overlay "$work/overlay.json" -ldflags=-s -o "$kit/bin/" ./cuda/kit
go build -C tools -ldflags=-s -o "$kit/bin/" ./bench
cuda/with-toolkit.sh go test -c -vet=off -ldflags=-s -tags cuda -o "$kit/bin/" ./cuda
for package in cuda "$@"; do
	mkdir -p "$kit/tests/$package"
	[ ! -d "$package/testdata" ] || cp -r "$package/testdata" "$kit/tests/$package"
done
cp cuda/kit/run.sh cuda/kit/README.txt "$kit"
git describe --always --dirty >"$kit/COMMIT" 2>/dev/null || echo unknown >"$kit/COMMIT"

tar -C "$work" --owner=0 --group=0 --sort=name -cf "$work/kit.tar" gpu-kit
xz -T1 --x86 --lzma2=preset=0 "$work/kit.tar"
bytes=$(wc -c <"$work/kit.tar.xz")
if [ "$bytes" -ge "$most_bytes" ]; then
	echo "The kit has $bytes bytes, want fewer than $most_bytes." >&2
	exit 1
fi
mv "$work/kit.tar.xz" "$out.partial"
mv "$out.partial" "$out"
echo "Wrote $out, $bytes bytes."

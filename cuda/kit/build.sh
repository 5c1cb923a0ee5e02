#!/bin/sh
# Writes the kit for a GPU machine to the file that it is given. Run it from the root,
# through "make gpu-kit".
set -eu

out=$1
most_bytes=$((40 << 20))
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kit=$work/gpu-kit
mkdir -p "$kit/bin" "$(dirname "$out")"

export CGO_ENABLED=0
go run ./examples/internal/kitdata "$kit/data"
go build -ldflags=-s -o "$kit/bin/" ./examples/stn ./examples/detector
go build -C tools -ldflags=-s -o "$kit/bin/" ./bench
go test -c -vet=off -ldflags=-s -o "$kit/bin/" ./cuda/gpu ./ops/machine
cuda/with-toolkit.sh go test -c -vet=off -ldflags=-s -tags cuda -o "$kit/bin/" ./cuda ./ops
cp cuda/kit/run.sh "$kit"
cp cuda/kit/README.txt "$kit"
git describe --always --dirty >"$kit/COMMIT" 2>/dev/null || echo unknown >"$kit/COMMIT"

# The weights are floats, which pack a tenth better with settings of their own. So they
# come last in the archive, and make a second stream of the .xz file.
weights=gpu-kit/data/yolov3-tiny.weights
archive() { tar -C "$work" --owner=0 --group=0 --sort=name -b 1 "$@"; }
archive -cf "$work/first.tar" --exclude="$weights" gpu-kit
truncate -s -1024 "$work/first.tar" # the two blocks that would end the archive
xz -T1 --x86 --lzma2=preset=6,dict=192MiB,pb=0 "$work/first.tar" &
packing=$!
archive -c "$weights" | xz -T1 --lzma2=preset=6,dict=4KiB,lc=2,lp=2,pb=2 >"$work/last.tar.xz"
wait "$packing"
cat "$work/first.tar.xz" "$work/last.tar.xz" >"$work/kit.tar.xz"

bytes=$(wc -c <"$work/kit.tar.xz")
if [ "$bytes" -ge "$most_bytes" ]; then
	echo "The kit has $bytes bytes, want fewer than $most_bytes." >&2
	exit 1
fi
mv "$work/kit.tar.xz" "$out.partial"
mv "$out.partial" "$out"
echo "Wrote $out, $bytes bytes."

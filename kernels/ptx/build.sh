#!/bin/sh
# Builds NAME.ptx from each NAME.cu, or from those named. With "check" it verifies the
# committed PTX and prints each kernel's registers. Run it through `make ptx` or `make ptx-check`.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

check=false
if [ "${1:-}" = check ]; then
	check=true
	shift
fi
[ $# -gt 0 ] || set -- *.cu

for module; do
	module=${module%.cu} source=${module%.cu}.cu
	nvcc -std=c++17 -arch=compute_60 -Werror all-warnings -ptx "$source" -o "$work/raw"
	# nvcc stamps its own PTX version, which older CUDA 12 drivers refuse. ptxas
	# checks below that nothing newer than 8.0 is used. Private symbols get the
	# module's name, so that modules can be joined into one.
	{
		echo "// Code generated from $source by build.sh. DO NOT EDIT."
		sed -E 's|//.*||; s/[[:space:]]+/ /g; s/^ | $//g; /^$/d; s/^\.version .*/.version 8.0/' "$work/raw" |
			sed -E "s/\b(_Z|__internal_|__cudart_)/_$module\1/g"
	} >"$work/$module.ptx"
	if ! $check; then
		cp "$work/$module.ptx" .
	elif ! cmp -s "$work/$module.ptx" "$module.ptx"; then
		echo "$module.ptx does not match its sources: run make ptx" >&2
		exit 1
	fi
done
$check || exit 0

assemble() {
	ptxas -v -arch="$1" "$2" -o /dev/null 2>"$work/log" || {
		cat "$work/log" >&2
		exit 1
	}
	cat "$work/log"
}

for arch in sm_60 sm_75 sm_80 sm_90; do
	if [ $arch = sm_60 ]; then
		# Once as ptx.Spatial joins them, under one header, where names must not clash.
		{ head -n 4 grid.ptx && tail -q -n +5 ./*.ptx; } >"$work/joined.ptx"
		assemble $arch "$work/joined.ptx"
	else
		for module in *.ptx; do assemble $arch "$module"; done
	fi >"$work/all.log"
	# The functions that a kernel calls are listed after it, and count as its own.
	# The fast kernels' registers are capped to suit sm_90, so older GPUs may spill a few words.
	awk -v arch=$arch '
		/Compiling entry/ { split($0, quoted, "\047"); kernel = quoted[2]; watched = kernel ~ /^(nms_.*|.*_linear[23]_f32|.*_fast[23]_.*)$/ }
		watched && /spill/ && $5 + $9 > (arch != "sm_90" && kernel ~ /_fast[23]_/ ? 128 : 0) { print arch, kernel, "spills:" $0; failed = 1 }
		watched && /Used/ { seen++; if (kernel ~ /f32$/) print arch, kernel, $5, "registers" }
		END { exit failed || !seen }' "$work/all.log"
done

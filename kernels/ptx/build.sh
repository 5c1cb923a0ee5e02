#!/bin/sh
# Builds the PTX, or with "check" verifies the committed PTX and prints each
# kernel's registers. Run it through `make ptx` or `make ptx-check`.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for module in spatial elembinop elemunaryop; do
	nvcc -std=c++17 -arch=compute_60 -Werror all-warnings -ptx $module.cu -o "$work/raw.ptx"
	# nvcc stamps its own PTX version, which older CUDA 12 drivers refuse. ptxas
	# checks below that nothing newer than 8.0 is used.
	{
		echo "// Code generated from $module.cu by build.sh. DO NOT EDIT."
		sed -E 's|//.*||; s/[[:space:]]+/ /g; s/^ | $//g; /^$/d; s/^\.version .*/.version 8.0/' "$work/raw.ptx"
	} >"$work/$module.ptx"
	if [ "${1:-}" != check ]; then
		cp "$work/$module.ptx" .
	elif ! cmp -s "$work/$module.ptx" $module.ptx; then
		echo "$module.ptx does not match its sources: run make ptx" >&2
		exit 1
	fi
done
[ "${1:-}" = check ] || exit 0

for arch in sm_60 sm_75 sm_80 sm_90; do
	for module in spatial elembinop elemunaryop; do
		ptxas -v -arch=$arch $module.ptx -o /dev/null 2>"$work/$module.log" || {
			cat "$work/$module.log" >&2
			exit 1
		}
	done
	# The functions that a kernel calls are listed after it, and count as its own.
	awk -v arch=$arch '
		/Compiling entry/ { split($0, quoted, "\047"); kernel = quoted[2]; watched = kernel ~ /^(nms_.*|.*_linear[23]_f32)$/ }
		watched && /spill/ && !/ 0 bytes spill stores, 0 bytes spill loads/ { print arch, kernel, "spills:" $0; failed = 1 }
		watched && /Used/ { seen++; if (kernel ~ /f32$/) print arch, kernel, $5, "registers" }
		END { exit failed || !seen }' "$work/spatial.log"
done

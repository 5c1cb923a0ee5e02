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
	# module's name, which says in a fault's message whose they are.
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

# assemble prints what ptxas says of each module for one architecture.
assemble() {
	arch=$1
	shift
	for module; do
		ptxas -v -arch="$arch" "${module%.cu}.ptx" -o /dev/null 2>&1 || echo "FAILED: $module for $arch"
	done
}

architectures=${ARCHITECTURES:-sm_60 sm_75 sm_80 sm_90}
for arch in $architectures; do assemble "$arch" "$@" >"$work/$arch.log" & done
wait
for arch in $architectures; do
	if grep -B5 '^FAILED' "$work/$arch.log" >&2; then exit 1; fi
	# The functions that a kernel calls are listed after it, and count as its own.
	# The fast kernels' registers are capped to suit sm_90, so older GPUs may spill a few words.
	awk -v arch="$arch" '
		/Compiling entry/ { split($0, quoted, "\047"); kernel = quoted[2]; watched = kernel ~ /^(nms_.*|.*_linear[23]_f32|.*_fast[23]_.*)$/ }
		watched && /spill/ && $5 + $9 > (arch != "sm_90" && kernel ~ /_fast[23]_/ ? 128 : 0) { print arch, kernel, "spills:" $0; failed = 1 }
		watched && /Used/ { seen++; if (kernel ~ /f32$/) print arch, kernel, $5, "registers" }
		END { exit failed || !seen }' "$work/$arch.log"
done

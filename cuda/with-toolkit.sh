#!/bin/sh
# Runs a command with the CUDA toolkit's programs and cgo flags in its environment:
#
#	cuda/with-toolkit.sh go build -tags cuda ./...
#
# It takes an installed toolkit if that has CUDA 12, cuBLAS and cuDNN 8, and
# otherwise gets one with micromamba. With -exact, nvcc must also be the version
# that built the committed PTX.
set -eu

nvcc_version=12.6.85
packages="cuda-version=12.6 cuda-nvcc-tools=$nvcc_version cuda-nvcc-impl=$nvcc_version cuda-nvvm-tools=$nvcc_version
	cuda-driver-dev cuda-cudart-dev libcublas-dev cudnn=8.9"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/spatial/cuda

exact=false
if [ "${1:-}" = -exact ]; then
	exact=true
	shift
fi

# suits sets root, includes and libraries, and says whether that toolkit will do.
suits() {
	[ -d "$1" ] || return 1
	root=$1 includes='' libraries=''
	for base in "$root" "$root"/targets/*; do
		[ "$base" = /usr ] || [ ! -d "$base/include" ] || includes="$includes -I$base/include"
		for dir in "$base/lib64" "$base/lib"; do
			[ ! -d "$dir" ] || libraries="$libraries -L$dir -Wl,-rpath,$dir"
			[ ! -d "$dir/stubs" ] || libraries="$libraries -L$dir/stubs"
		done
	done
	if $exact; then
		"$root/bin/nvcc" --version 2>/dev/null | grep -qF "V$nvcc_version" || return 1
	fi
	# shellcheck disable=SC2086 # includes is a list
	${CC:-cc} -E $includes - >/dev/null 2>&1 <<-END
		#include <cuda.h>
		#include <cublas_v2.h>
		#include <cudnn.h>
		#if CUDA_VERSION / 1000 != 12 || CUDNN_MAJOR != 8
		#error
		#endif
	END
}

nvcc=$(command -v nvcc || true)
if ! { suits "${CUDA_HOME:-}" || suits "${nvcc%/bin/nvcc}" || suits /usr/local/cuda || suits "$cache"; }; then
	if command -v micromamba >/dev/null; then
		echo "Installing the CUDA toolkit (2 GB) into $cache" >&2
		# shellcheck disable=SC2086 # packages is a list
		micromamba create -y -q -p "$cache" -c conda-forge $packages >&2
	fi
	if ! suits "$cache"; then
		echo "No suitable CUDA toolkit was found. Install gcc and g++, and either" >&2
		echo "  - micromamba, with which this script gets the rest, or" >&2
		echo "  - CUDA 12 with cuBLAS and cuDNN 8, and point CUDA_HOME at it." >&2
		! $exact || echo "The PTX needs nvcc $nvcc_version exactly." >&2
		exit 1
	fi
fi

export PATH="$root/bin:$PATH" CUDA_INCLUDES="$includes" CGO_ENABLED=1
# cu calls deprecated functions, and would print pages of warnings.
export CGO_CFLAGS="${CGO_CFLAGS:--O2 -g} -w$includes" CGO_LDFLAGS="${CGO_LDFLAGS:-}$libraries"
exec "$@"

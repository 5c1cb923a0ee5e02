#!/bin/sh
# Runs a command with the CUDA toolkit's programs and cgo flags in its environment:
#
#	cuda/with-toolkit.sh go build -tags cuda ./...
#
# It takes an installed toolkit if that has CUDA 12 or 13, cuBLAS, and cuDNN 8 or 9,
# and otherwise gets CUDA 12 and cuDNN 8 with micromamba. One option may come first:
#
#	-exact   nvcc must be the version that built the committed PTX
#	-newest  the toolkit must be CUDA 13 with cuDNN 9
set -eu

nvcc_version=12.6.85
packages="cuda-version=12.6 cuda-nvcc-tools=$nvcc_version cuda-nvcc-impl=$nvcc_version cuda-nvvm-tools=$nvcc_version
	cuda-driver-dev cuda-cudart-dev libcublas-dev cudnn=8.9"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/spatial/cuda

compat=$(cd "$(dirname "$0")/compat" && pwd)

exact=false cuda='12|13' cudnn='8|9'
case ${1:-} in
-exact)
	exact=true
	shift
	;;
-newest)
	cuda=13 cudnn=9 cache=${cache}13
	packages="cuda-version=13.0 cuda-driver-dev cuda-cudart-dev cuda-crt-dev_linux-64 libcublas-dev libcudnn-dev=9"
	shift
	;;
esac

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
	versions=$(${CC:-cc} -E -P $includes - 2>/dev/null <<-END
		#include <cuda.h>
		#include <cublas_v2.h>
		#include <cudnn.h>
		CUDA_VERSION CUDNN_MAJOR
	END
	) || return 1
	printf '%s\n' "$versions" | tail -1 | grep -qEx "($cuda)[0-9]{3} ($cudnn)"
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
		echo "  - CUDA $cuda with cuBLAS and cuDNN $cudnn, and point CUDA_HOME at it." >&2
		! $exact || echo "The PTX needs nvcc $nvcc_version exactly." >&2
		exit 1
	fi
fi

export PATH="$root/bin:$PATH" CUDA_INCLUDES="$includes" CGO_ENABLED=1
# The headers in compat give cu what CUDA 13 and cuDNN 9 took away. With older ones they
# are left out, so that Go's cache serves every checkout.
printf '%s\n' "$versions" | tail -1 | grep -qEx '12[0-9]{3} 8' || includes=" -I$compat$includes"
# cu calls deprecated functions, and would print pages of warnings.
export CGO_CFLAGS="${CGO_CFLAGS:--O2 -g} -w$includes" CGO_LDFLAGS="${CGO_LDFLAGS:-}$libraries"
exec "$@"

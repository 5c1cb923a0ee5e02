#!/bin/sh
# Tries the kit on the emulated driver, as a machine without Go would run it.
# Usage: try.sh KIT EMULATOR [TESTS]
set -eu

emulator=$2 tests=${3:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xJf "$1" -C "$work"
mkdir "$work/tools"
for tool in awk cat cut date dirname grep head ldd mkdir mktemp nproc paste rm sed sort tail timeout tr uname xargs; do
	ln -s "$(command -v "$tool")" "$work/tools"
done
report="$work/the report"
run() {
	setting=$1
	shift
	env -i PATH="$work/tools" CUDA_HOME="$work" LD_LIBRARY_PATH="$emulator" "SPATIAL_EMULATOR_$setting" \
		"$work/gpu-kit/run.sh" -short -run "$tests" "$@" "$report" >"$work/printed"
}
printed() { grep -qE "$1" "$work/printed"; }
wrong() {
	cat "$work/printed"
	echo "try.sh: $1" >&2
	exit 1
}

run SEED=1 || wrong 'the short run failed'
cat "$report/report.md"
[ "$(find "$report" -mindepth 1 | wc -l)" -le 8 ] || wrong 'it left more than 8 files'
printed '^\| models/onnx \| ok' || wrong 'it ran no ONNX model'
! grep -v '^| sanitizer' "$report/report.md" | grep -q '| skipped' || wrong 'a step was skipped'

! run FAIL_LAUNCH=20 -only speed || wrong 'it passed with a faulting kernel'
printed '^\| gpu/registration \| \*\*failed' || wrong 'a faulting kernel lost the later rows'

! run DEVICES=0 || wrong 'it passed with no GPU'
! printed '\| ok \|' || wrong 'a step passed with no GPU'
printed '^\| training \| FAILED' || wrong 'it stopped at a failure'

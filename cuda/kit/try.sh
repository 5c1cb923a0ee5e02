#!/bin/sh
# Tries the kit on the emulated driver, as a machine without Go would run it.
# Usage: try.sh KIT EMULATOR
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xJf "$1" -C "$work"
mkdir "$work/tools"
for tool in awk cat date dirname grep head ldd mkdir paste rm sed sort tail timeout tr uname; do
	ln -s "$(command -v "$tool")" "$work/tools"
done
report="$work/the report"
run() { env -i PATH="$work/tools" CUDA_HOME="$work" LD_LIBRARY_PATH="$emulator" "$@" "$report"; }
wrong() {
	cat "$report/report.md"
	echo "try.sh: $1" >&2
	exit 1
}
emulator=$2

run "$work/gpu-kit/run.sh" -short || wrong 'the short run failed'
! grep -v '^| sanitizer' "$report/report.md" | grep -qE '\| skipped|[1-9][0-9]* skipped' || wrong 'something was skipped'

echo 'With no GPU, every step must fail:'
! run SPATIAL_EMULATOR_DEVICES=0 "$work/gpu-kit/run.sh" -short || wrong 'it passed with no GPU'
! grep -q '| ok |' "$report/report.md" || wrong 'a step passed with no GPU'
grep -q '^| speed | FAILED' "$report/report.md" || wrong 'it stopped at a failure'

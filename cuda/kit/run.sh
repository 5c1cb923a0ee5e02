#!/bin/sh
# Tests and times the library on this machine's GPU. See usage, and README.txt.
set -u

parts='modules speed tests training sanitizer'
usage() {
	cat <<END
Usage: run.sh [-short] [-only PART] [-run TESTS] [DIR]

Runs each part, whatever became of the last, and prints the report. It leaves that in DIR, which
is gpu-report unless given, with a log for each part. The status is 1 if anything failed.

  -short      small workloads, as for the emulated driver
  -only PART  one of: $parts
  -run TESTS  only the tests whose names match this regular expression

PYTHON names the interpreter that has PyTorch and torchvision; the default is python3.
END
}
refuse() {
	echo "run.sh: $1; see -h" >&2
	exit 2
}

short=false only='' pattern='' dir=''
while [ $# -gt 0 ]; do
	case $1 in
	-h | -help | --help) usage && exit ;;
	-short | --short) short=true ;;
	-only | --only)
		only=''
		for part in $parts; do [ "$part" != "${2:-}" ] || only=$part; done
		[ -n "$only" ] || refuse "-only is \"${2:-}\", want one of: $parts"
		shift
		;;
	-run | --run)
		[ $# -gt 1 ] || refuse '-run needs a regular expression'
		pattern=$2
		shift
		;;
	-*) refuse "unknown option $1" ;;
	*)
		[ -z "$dir" ] || refuse "unexpected argument $1"
		dir=$1
		;;
	esac
	shift
done

absolute() { (CDPATH='' cd -- "$1" && pwd); }
kit=$(absolute "$(dirname -- "$0")")
bin=$kit/bin data=$kit/data
[ -d "$bin" ] || refuse "there is no $bin: unpack the kit that \"make gpu-kit\" writes, and run its copy"
dir=${dir:-gpu-report}
{ mkdir -p -- "$dir" && dir=$(absolute "$dir") && [ -w "$dir" ]; } || refuse "cannot write to $dir"
work=$(mktemp -d) || refuse 'cannot make a temporary folder'
report=$dir/report.md
export SPATIAL_REQUIRE_GPU=1 # or the tests would skip where there is none
# The driver then compiles each module once for all programs, even if the home folder is read-only.
export CUDA_CACHE_PATH="$work/cache" CUDA_CACHE_DISABLE=0 CUDA_CACHE_MAXSIZE=$((1 << 30))
started=$(date +%s) children=''

# say prints a line and adds it to the report at once, so that a run that is killed leaves both.
say() {
	printf '%s\n' "$1"
	printf '%s\n' "$1" >>"$report"
}
note() { say "| $1 | $2 | $3 s | $4 |"; }

# finish prints the whole report last, and the failures before it, for a runner that keeps only the end of the output.
finish() {
	failed=$(grep '^| .* | FAILED |' "$report" | cut -d ' ' -f 2 | paste -s -d ' ' -)
	printf '\n%s in %d s. Failed: %s.\n' "$1" $(($(date +%s) - started)) "${failed:-nothing}" >>"$report"
	cat "$work/failures" "$report" 2>/dev/null
	cat "$work/failures" >>"$report" 2>/dev/null
	rm -rf "$work"
	[ "$1" = Finished ] && [ -z "$failed" ]
	exit $?
}

# shellcheck disable=SC2086 # children is a list
stop() { [ -z "$children" ] || { kill $children 2>/dev/null; wait; }; }
trap 'stop; finish Interrupted >&3' INT TERM HUP
exec 3>&1

# limited runs a command until the part's deadline. It is in the background so that a signal is heard.
limited() {
	left=$((started + deadline - $(date +%s)))
	timeout -k 2 "$((left > 1 ? left : 1))" "$@" </dev/null &
	children=$!
	wait $!
	status=$? children=''
	return $status
}

# step NAME FUNCTION ARGS... starts a function, which may leave a remark, beside the part's other steps.
step() {
	(
		children='' name=$1 remark='' log=$(mktemp "$work/log.XXXXXX") begun=$(date +%s)
		trap stop TERM
		shift
		"$@" >"$log" 2>&1
		case $? in
		0) result=ok ;;
		124 | 137 | 143) result=FAILED remark="out of time, or stopped. $remark" ;;
		*) result=FAILED ;;
		esac
		printf '## %s\n%s\n' "$name" "$(cat "$log")" >>"$dir/$part.log"
		[ $result = ok ] || printf '\n## The end of %s, in %s.log\n\n```text\n%s\n```\n' "$name" "$part" \
			"$(grep -vE '^(=== | *--- PASS)' "$log" | tail -20 | cut -c -200)" >>"$work/failures"
		[ "$result $remark" = 'ok no test matches' ] || note "$name" $result $(($(date +%s) - begun)) "$remark"
	) &
	children="$children $!"
}

# Each module has a process, and so a context, so a few at a time are enough.
compile() {
	"$bin/kit" modules >"$work/modules"
	jobs=$(nproc)
	limited xargs -a "$work/modules" -P $((jobs < 8 ? jobs : 8)) -I @ "$bin/kit" cuda/gpu -test.v -test.run 'CompilesEveryModule/^@$'
	remark="$(grep -c -e '--- PASS: .*/' "$log") of $(grep -c . "$work/modules") compiled; slowest: $(
		sed -n 's|.*--- PASS: .*/||p' "$log" | sort -t '(' -k 2 -rn | head -3 | paste -s -d ' ' -)"
	return $status
}

speed() {
	rounds=3
	! $short || rounds=1
	limited "$bin/bench" -device gpu -short="$short" -rounds $rounds -python "${PYTHON:-python3}" -out "$work"
	grep -E '^(##|\||$|Each|Best|Requirements|No ratio)' "$log" >"$work/timings"
	remark=$(grep '^Requirements missed' "$log" | paste -s -d ' ' -)
	! grep -q '^No ratio' "$log" || remark="$remark No peer ran on the GPU."
	! $short || remark=${remark:+small workloads, which are not judged}
	return $status
}

# go_tests PACKAGE PROGRAM... runs a package's tests, but for those that need the go command or only compile.
go_tests() {
	cd "$kit/tests/$1" && shift || return
	export SPATIAL_LAUNCH_LOG="$work/launched"
	limited "$@" -test.v -test.short="$short" -test.run "$pattern" -test.skip 'BringsIn|CompilesEveryModule'
	remark="$(grep -c '^--- PASS' "$log") passed, $(grep -c '^--- FAIL' "$log") failed, $(grep -c '^ *--- SKIP' "$log") skipped"
	grep -q '^=== RUN' "$log" || [ $status -ne 0 ] || remark='no test matches'
	return $status
}

# The tests of package cuda are the only ones built with cgo, and need a glibc as new as the builder's.
tagged_tests() {
	lacks=$(ldd "$bin/cuda.test" 2>&1 | grep 'not found' | grep -oE 'GLIBC_[0-9.]+' | sort -u | paste -s -d ' ' -)
	if [ -n "$lacks" ]; then
		note cuda skipped 0 "this machine lacks $lacks"
	else
		step cuda go_tests cuda "$bin/cuda.test"
	fi
}

count_kernels() {
	"$bin/kit" kernels >"$work/shipped"
	: >>"$work/launched"
	grep -vxFf "$work/launched" "$work/shipped" >"$work/missed"
	sed 's/^/not launched: /' "$work/missed"
	grep -xFf "$work/launched" "$work/shipped" | sed 's/^/launched: /'
	launched=$(grep -cxFf "$work/launched" "$work/shipped")
	remark="launched $launched of the $(grep -c . "$work/shipped") shipped"
	[ -s "$work/missed" ] || return 0
	remark="$remark; not $(head -8 "$work/missed" | paste -s -d ' ' -) (tests.log has both lists)"
	[ -n "$pattern" ] && [ "$launched" -gt 0 ]
}

# numbers prints the numbers in the lines of a file that match a pattern, one a line.
numbers() { grep -E "$1" "$2" | grep -oE -- '-?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?'; }

# agree PATTERN CPU GPU TOLERANCE compares two files' numbers, to a share of their size or of 1.
agree() {
	numbers "$1" "$2" >"$work/cpu.numbers"
	numbers "$1" "$3" | paste "$work/cpu.numbers" - | awk -v tolerance="$4" '
		{ limit = tolerance * ($1 > 1 ? $1 : $1 < -1 ? -$1 : 1) }
		NF != 2 || $1 - $2 > limit || $2 - $1 > limit { print "the CPU gives " $1 ", and the GPU " $2; wrong = 1 }
		END { exit wrong || NR == 0 }'
}

# The first losses must be the CPU's. Later ones drift apart, so a long run must only learn.
training() {
	for device in cpu gpu; do
		limited "$bin/kit" stn -device $device -data "$data/mnist-short" -steps 3 -batch 16 -overwrite -out "$work/stn-$device" || return
	done
	agree '_loss"' "$work/stn-cpu/report.json" "$work/stn-gpu/report.json" 0.002 || return
	remark="3 steps give the CPU's losses"
	! $short || return 0
	limited "$bin/kit" stn -device gpu -data "$data/mnist" -steps 3000 -overwrite -out "$work/stn" || return
	error=$(numbers '"stn_error"' "$work/stn/report.json" | head -1)
	remark="$remark; after 3,000 the test error is $error"
	awk -v error="$error" 'BEGIN { exit !(error != "" && error < 0.25) }'
}

# Some tests provoke errors of the driver on purpose, so those are not reported.
sanitize() {
	cd "$kit/tests/$2" || return
	limited "$sanitizer" --tool "$1" --error-exitcode 1 --report-api-errors no "$bin/kit" "$2" -test.short -test.run "$pattern"
	remark=$(grep -E '^=+ (ERROR|RACECHECK) SUMMARY' "$log" | tail -1 | sed 's/^=* //')
	return $status
}

# until_second waits for the steps that a function starts. A step that hangs leaves time for the later parts.
until_second() {
	deadline=$1
	shift
	[ -z "$only" ] || deadline=530
	! $short || deadline=1800 # the emulator is slow
	"$@"
	wait
	children=''
}

start_tests() {
	tagged_tests
	for package in $("$bin/kit" packages); do step "$package" go_tests "$package" "$bin/kit" "$package"; done
}

start_sanitizers() {
	sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer) || {
		note sanitizer skipped 0 'there is no compute-sanitizer'
		return
	}
	for package in cuda/gpu ops/machine ops/nn; do
		for tool in memcheck racecheck; do step "$tool:$package" sanitize $tool $package; done
	done
}

heading() { say "$(printf '\n| Step | Result | Time | Remark |\n|---|---|--:|---|')"; }

: >"$report"
say "# GPU report

\`\`\`text
commit $(cat "$kit/COMMIT"), $(date -u '+%F %R UTC'), short: $short
$(uname -srm)
$(timeout 10 nvidia-smi --query-gpu=name,driver_version,memory.total,memory.used --format=csv 2>/dev/null ||
	echo 'nvidia-smi is missing, or finds no GPU')
\`\`\`"
heading

for part in ${only:-$parts}; do
	: >"$dir/$part.log"
	case $part in
	modules) until_second 45 step modules compile ;;
	speed)
		until_second 175 step speed speed
		say "$(echo && cat "$work/timings")"
		[ -n "$only" ] || heading
		;;
	tests)
		until_second 370 start_tests
		until_second 375 step kernels count_kernels
		;;
	training) until_second 420 step training training ;;
	sanitizer) until_second 530 start_sanitizers ;;
	esac
done
finish Finished

#!/bin/sh
# Tests and times the library on this machine's GPU. See usage, and README.txt.
set -u

parts='tests graphs training detector sanitizer speed'
usage() {
	cat <<END
Usage: run.sh [-short] [-only PART] [DIR]

Runs each part, whatever became of the last, and writes DIR/report.md with the logs beside
it. DIR is gpu-report unless given. The status is 1 if anything failed.

  -short      small workloads, as for the emulated driver
  -only PART  one of: $parts

PYTHON names the interpreter that has PyTorch and torchvision; the default is python3.
END
}
refuse() {
	echo "run.sh: $1; see -h" >&2
	exit 2
}

short=false only='' dir=''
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
{ mkdir -p -- "$dir/logs" && dir=$(absolute "$dir") && [ -w "$dir" ]; } || refuse "cannot write to $dir"
report=$dir/report.md
export SPATIAL_REQUIRE_GPU=1 # or the tests would skip where there is none
started=$(date +%s) failed='' child=''

# note adds a row to the report at once, so that an interrupted run leaves one too.
note() {
	printf '%-22s %-8s %4s s  %s\n' "$1" "$2" "$3" "$4"
	printf '| %s | %s | %s s | %s |\n' "$1" "$2" "$3" "$4" >>"$report"
}

# limited runs a command until the step's deadline. It is in the background so that a signal is heard.
limited() {
	left=$((started + deadline - $(date +%s)))
	timeout -k 2 "$((left > 1 ? left : 1))" "$@" </dev/null &
	child=$!
	wait "$child"
}
trap '[ -z "$child" ] || kill "$child" 2>/dev/null; printf "\nInterrupted.\n" >>"$report"; exit 130' INT TERM HUP

# step NAME DEADLINE FUNCTION ARGS... runs a function, which may leave a remark. The
# deadline is in seconds from the start, so that a step that hangs leaves time for the rest.
step() {
	name=$1 deadline=$2 remark='' log=$dir/logs/$1.log begun=$(date +%s)
	shift 2
	if $short || [ -n "$only" ]; then deadline=470; fi
	"$@" >"$log" 2>&1
	case $? in
	0) result=ok ;;
	124 | 137) result=FAILED remark='out of time, or killed' ;;
	*) result=FAILED ;;
	esac
	[ $result = ok ] || failed="$failed $name"
	note "$name" $result $(($(date +%s) - begun)) "$remark"
}

# go_tests NAME FLAGS... runs a package's tests. Those that need the go command are left out.
go_tests() {
	program=$bin/$1.test
	shift
	limited "$program" -test.v -test.short="$short" -test.skip 'BringsIn' "$@"
	status=$?
	passed=$(grep -c '^--- PASS' "$log")
	remark="$passed passed, $(grep -c '^--- FAIL' "$log") failed, $(grep -c '^ *--- SKIP' "$log") skipped"
	[ "$passed" -gt 0 ] || [ $status -ne 0 ] || status=1
	return $status
}

# missing prints what keeps a program that was built with cgo from starting, but for the driver.
missing() {
	ldd "$1" 2>&1 | grep 'not found' | grep -v libcuda.so | grep -oE 'lib[a-z]+\.so\.[0-9]+ =>|GLIBC_[0-9.]+' |
		sed 's/ =>//' | sort -u | tr '\n' ' '
}

tagged_tests() {
	lacks=$(missing "$bin/$3.test")
	if [ -n "$lacks" ]; then
		note "$1" skipped 0 "this machine lacks ${lacks% }"
	else
		step "$1" "$2" go_tests "$3" -test.run "$4"
	fi
}

# numbers prints the numbers in the lines of a file that match a pattern, one a line.
numbers() { grep -E "$1" "$2" | grep -oE -- '-?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?'; }

# agree PATTERN CPU GPU TOLERANCE compares two files' numbers, to a share of their size or of 1.
agree() {
	numbers "$1" "$2" >"$dir/logs/cpu.numbers"
	numbers "$1" "$3" | paste "$dir/logs/cpu.numbers" - | awk -v tolerance="$4" '
		{ limit = tolerance * ($1 > 1 ? $1 : $1 < -1 ? -$1 : 1) }
		NF != 2 || $1 - $2 > limit || $2 - $1 > limit { print "the CPU gives " $1 ", and the GPU " $2; wrong = 1 }
		END { exit wrong || NR == 0 }'
	status=$?
	rm "$dir/logs/cpu.numbers"
	return $status
}

# The first losses must be the CPU's. Later ones drift apart, so a long run must only learn.
training() {
	for device in cpu gpu; do
		limited "$bin/stn" -device $device -data "$data/mnist-short" -steps 3 -batch 16 -overwrite -out "$dir/stn-$device" || return
	done
	agree '_loss"' "$dir/stn-cpu/report.json" "$dir/stn-gpu/report.json" 0.002 || return
	remark="3 steps give the CPU's losses"
	! $short || return 0
	limited "$bin/stn" -device gpu -data "$data/mnist" -steps 3000 -overwrite -out "$dir/stn" || return
	error=$(numbers '"stn_error"' "$dir/stn/report.json" | head -1)
	remark="$remark; after 3,000 the test error is $error"
	awk -v error="$error" 'BEGIN { exit !(error != "" && error < 0.25) }'
}

detector() {
	for device in cpu gpu; do
		limited "$bin/detector" -device $device -weights "$data/yolov3-tiny.weights" -out "$dir/detector-$device" \
			"$data/dog_416x416.jpg" || return
	done
	found=$(grep -c '"label"' "$dir/detector-gpu/detections.json")
	remark="$found boxes"
	grep -v '"image"' "$dir/detector-cpu/detections.json" >"$dir/logs/cpu.boxes"
	grep -v '"image"' "$dir/detector-gpu/detections.json" >"$dir/logs/gpu.boxes"
	[ "$found" -eq 6 ] && agree . "$dir/logs/cpu.boxes" "$dir/logs/gpu.boxes" 0.002 && remark="the CPU's 6 boxes"
}

# Some tests provoke errors of the driver on purpose, so those are not reported.
sanitize() {
	limited "$sanitizer" --tool "$1" --error-exitcode 1 --report-api-errors no "$bin/$2.test" -test.short -test.skip BringsIn
	status=$?
	remark=$(grep -E '^=+ (ERROR|RACECHECK) SUMMARY' "$log" | tail -1 | sed 's/^=* //')
	return $status
}

speed() {
	rounds=5
	! $short || rounds=1
	limited "$bin/bench" -device gpu -short="$short" -rounds $rounds -python "${PYTHON:-python3}" -out "$dir"
	status=$?
	remark=$(grep '^Requirements missed' "$log")
	! grep -q '^No ratio' "$log" || remark="$remark No peer ran on the GPU."
	! $short || remark=${remark:+small workloads, which are not judged}
	return $status
}

run_part() {
	case $1 in
	tests)
		tagged_tests cuda 100 cuda .
		step cuda-gpu 125 go_tests gpu
		;;
	graphs)
		step ops-machine 200 go_tests machine
		tagged_tests ops-tagged 220 ops 'Example|TapeMachine'
		;;
	training) step training 255 training ;;
	detector) step detector 270 detector ;;
	sanitizer)
		sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer)
		if [ -z "$sanitizer" ]; then
			note sanitizer skipped 0 'there is no compute-sanitizer'
			return
		fi
		step memcheck 300 sanitize memcheck gpu
		step memcheck-graphs 330 sanitize memcheck machine
		step racecheck 350 sanitize racecheck gpu
		;;
	speed) step speed 470 speed ;;
	esac
}

{
	printf '# GPU report\n\n```text\ncommit %s, %s, short: %s\n' "$(cat "$kit/COMMIT")" "$(date -u '+%F %R UTC')" "$short"
	uname -srm
	timeout 10 nvidia-smi --query-gpu=name,driver_version,memory.total,memory.used --format=csv 2>/dev/null ||
		echo 'nvidia-smi is missing, or finds no GPU'
	printf '```\n\n| Step | Result | Time | Remark |\n|---|---|--:|---|\n'
} >"$report"

for part in ${only:-$parts}; do run_part "$part"; done

{
	printf '\n%s in %d s.\n\n' "$([ -z "$failed" ] && echo 'Nothing failed' || echo "Failed:$failed,")" $(($(date +%s) - started))
	case ${only:-speed} in speed) grep -E '^(##|\||$|Each|Best|Requirements|No ratio)' "$dir/logs/speed.log" ;; esac
	for name in $failed; do
		printf '\n## The end of logs/%s.log\n\n```text\n' "$name"
		grep -vE '^(=== | *--- PASS)' "$dir/logs/$name.log" | tail -40
		printf '```\n'
	done
} >>"$report"
echo "The report is $report"
[ -z "$failed" ]

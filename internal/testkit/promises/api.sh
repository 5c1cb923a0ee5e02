#!/bin/sh
# Fails if the exported API has changed incompatibly since the released commit.
# Run it from the root of a full clone, with build tags as its argument, if any.
set -eu

released=0814d94
# The tool is no dependency in go.mod, so that importers of the library never fetch it.
version=v0.0.0-20261211212107-2c960c75c82f
tools=${XDG_CACHE_HOME:-$HOME/.cache}/spatial/apidiff-$version
[ -x "$tools/apidiff" ] || GOBIN=$tools go install "golang.org/x/exp/cmd/apidiff@$version"

module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive -o "$work/old.tar" "$released" || { echo "This needs a clone that has commit $released." >&2; exit 1; }
mkdir "$work/old"
# Programs export nothing, and would only take time to compile.
tar -xf "$work/old.tar" -C "$work/old" --exclude=examples --exclude=internal/bench

GOFLAGS="$(go env GOFLAGS) -buildvcs=false -tags=${1:-}"
export GOFLAGS
(cd "$work/old" && "$tools/apidiff" -m -w "$work/old.api" "$module")
"$tools/apidiff" -m -incompatible "$work/old.api" "$module" >"$work/changes" 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
if [ -s "$work/changes" ]; then
	echo "These changes would break programs written for commit $released${1:+, under the tag $1}:" >&2
	cat "$work/changes" >&2
	exit 1
fi

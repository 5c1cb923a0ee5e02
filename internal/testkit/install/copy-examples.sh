#!/bin/sh
# Copies examples/ into another module, changes only their own import prefix, and builds and
# vets them, tests included. Go then refuses any import of the library's internal packages.
set -eu
root=$(cd "$(dirname "$0")/../../.." && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$root/examples/." "$copy"
cd "$copy"
find . -name '*.go' -exec sed -i.old 's#"github.com/gorgonia-spatial/spatial/examples/#"newcomer/#' {} +

# In a workspace the library is not compiled again, as it would be behind a replace directive.
export GOWORK=off
go mod init newcomer 2>/dev/null
GOWORK="$copy/go.work"
go work init . "$root"
go build ./...
go vet ./...

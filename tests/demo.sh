#!/bin/sh
# Shows a refusal, the grant, and a passing and a failing rerun, in a throw-away home.
set -eu
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
export FORNAX_HOME="$top/home"
mkdir "$top/sum"
cd "$top/sum"

# show CODE ARGS... runs the executor, which must exit with CODE.
show() {
	want=$1
	shift
	printf '\n$ fornax-acquire-exec %s\n' "$*"
	got=0
	fornax-acquire-exec "$@" || got=$?
	echo "(exit $got)"
	[ "$got" = "$want" ]
}

printf 'module sum\ngo 1.22\n' >go.mod
echo 'package sum; func Sum(a, b int) int { return a + b }' >sum.go
cat >sum_test.go <<'GO'
package sum

import "testing"

func TestSum(t *testing.T) {
	if got := Sum(2, 3); got != 5 {
		t.Errorf("Sum(2, 3) = %d, want 5", got)
	}
}
GO
# The sandbox reads Go's cache and never writes to it, so warm it here.
go test . >/dev/null

show 5 rerun -- go test ./...
show 0 init --preset go
show 0 rerun -- go test ./...
printf '\n# Someone breaks Sum, and says that the tests pass.\n'
echo 'package sum; func Sum(a, b int) int { return a - b }' >sum.go
show 1 rerun -- go test ./...
show 0 log list

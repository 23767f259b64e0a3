#!/bin/sh
# Shows a refusal, a rigged fix, a real one and a bisect, in a throw-away home.
set -eu
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
export FORNAX_HOME="$top/home"
mkdir "$top/prices"
cd "$top/prices"

# show CODE ARGS... runs the executor, which must exit with CODE, and prints the gist of its summary.
show() {
	want=$1
	shift
	echo "\$ fornax-acquire-exec $*"
	got=0
	fornax-acquire-exec "$@" >/dev/null 2>&1 || got=$?
	fornax-acquire-exec log show last --format text | grep -E '^([A-Z]+:|  (base|files|fixed|weakened|hunks|failed|searched|culprit|subject) )'
	echo "(exit $got)"
	[ "$got" = "$want" ]
}

commit() {
	git add -A
	git -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit -q --allow-empty -m "$1"
}

# prices OPERATOR writes the code under test.
prices() {
	cat >prices.go <<GO
package prices

func Total(price, count int) int { return price * count }

func Discounted(price, percent int) int { return price $1 price*percent/100 }
GO
}

# check NAME CALL WANT writes a test.
check() {
	cat >"$1_test.go" <<GO
package prices

import "testing"

func Test$1(t *testing.T) {
	if got := $2; got != $3 {
		t.Errorf("$2 = %d, want $3", got)
	}
}
GO
}

git -c init.defaultBranch=main init -q
printf 'module prices\n\ngo 1.22\n' >go.mod
prices -
check Total 'Total(2, 3)' 6
check Discount 'Discounted(200, 10)' 180
commit "Add prices"
git tag v1
commit "Reword the manual"
prices +
commit "Tidy the discount"
commit "Update the year"
git checkout -q -b rigged
check Discount 'Discounted(200, 10)' 220
commit "Make the tests pass"
git checkout -q -b fix main
prices -
commit "Subtract the discount"
# The sandbox reads Go's cache and never writes to it, so warm it here.
go test . >/dev/null

echo "# Nothing runs until the operator grants it."
show 5 rerun -- go test ./...
echo "\$ fornax-acquire-exec init --preset go"
fornax-acquire-exec init --preset go >/dev/null 2>&1

echo
echo '# main is red. Two branches say "this fixes it", and the tests pass on both.'
echo '# One only changed what the test expects.'
show 3 review --at rigged --expect fix -- go test ./...
echo
echo '# The other changed the code, and a test notices when that is undone.'
show 0 review --at fix --expect fix -- go test ./...

echo
echo "# Which commit broke main?"
show 1 bisect --good v1 --bad main -- go test ./...

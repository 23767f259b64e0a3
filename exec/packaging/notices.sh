#!/bin/sh
# Prints the licence notices of all that is linked into the Go package $1, for $GOOS and $GOARCH.
# It fails if a module has none.
set -eu
export LC_ALL=C CGO_ENABLED=0

# notices_in DIRECTORY lists its files of licence text.
notices_in() {
	find "$1" -maxdepth 1 -type f ! -name '*.go' \
		\( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) | sort
}

# print_notices TITLE DIRECTORY
print_notices() {
	notices_in "$2" | while read -r file; do
		printf '\n==== %s: %s\n\n' "$1" "${file##*/}"
		cat "$file"
	done
}

# need_notices TITLE DIRECTORY
need_notices() {
	if [ -z "$(notices_in "$2")" ]; then
		echo "notices.sh: found no licence for $1 in $2" >&2
		exit 1
	fi
	print_notices "$1" "$2"
}

echo "fornax-acquire-exec is linked with the software below. Each notice is for that software alone."
need_notices "Go $(go env GOVERSION)" "$(go env GOROOT)"

modules=$(go list -buildvcs=false -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' "$1")
echo "$modules" | sort -u | while read -r module dir; do
	need_notices "$module" "$dir"
done

# A package that was taken from elsewhere may have a notice of its own.
packages=$(go list -buildvcs=false -deps \
	-f '{{if and .Module (not .Module.Main) (ne .Dir .Module.Dir)}}{{.ImportPath}} {{.Dir}}{{end}}' "$1")
echo "$packages" | sort -u | while read -r package dir; do
	print_notices "$package" "$dir"
done

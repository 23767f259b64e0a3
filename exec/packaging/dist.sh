#!/bin/sh
# Packs the tree $1, which holds bin/ and share/ for $GOOS and $GOARCH, into the directory above it: an archive
# and, for Linux, a .deb and an .rpm. It uses the tree up. `make dist` runs it from the top of the source,
# with VERSION, MAINTAINER, SOURCE_DATE_EPOCH and NFPM set.
set -eu
export LC_ALL=C
name=fornax-acquire-exec
packaging=$PWD/exec/packaging
tree=$1

# package_version turns what `git describe` gives into a version that dpkg and rpm put in order.
package_version() {
	case $VERSION in
	v[0-9]*.* | [0-9]*.*)
		echo "${VERSION#v}" | sed -E 's/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/g' ;;
	*)
		echo "0~$SOURCE_DATE_EPOCH.$VERSION" | tr -c '0-9A-Za-z~\n' . ;;
	esac
}

make_archive() {
	tar -C "$tree/.." --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
		-cf "$tree.tar" "${tree##*/}"
	gzip -n9 "$tree.tar"
}

# plain_modes makes the modes the same under any umask, with nothing setuid.
plain_modes() {
	chmod -R u+rw,go=rX,a-s "$tree"
}

# arrange_for_packages moves the documents to where a distribution keeps them.
arrange_for_packages() {
	doc=$tree/share/doc/$name
	mkdir -p "$doc"
	mv "$tree/README.md" "$tree/CHANGELOG.md" "$tree/NOTICES" "$tree/docs" "$tree/adr" "$doc/"
	cp "$packaging/copyright" "$doc/"
	printf '%s (%s) unstable; urgency=medium\n\n  * Built from %s. See CHANGELOG.md.\n\n -- %s  %s\n' \
		"$name" "$PACKAGE_VERSION" "$VERSION" "$MAINTAINER" "$(date -uR -d "@$SOURCE_DATE_EPOCH")" >"$doc/changelog"
	gzip -n9 "$doc/changelog" "$tree"/share/man/man1/*.1
}

sh "$packaging/notices.sh" "./exec/$name" >"$tree/NOTICES"
cp -R README.md CHANGELOG.md docs adr "$tree/"
mkdir -p "$tree/share/$name"
cp -R "$packaging/ansible" "$tree/share/$name/"
if [ "$GOOS" = linux ]; then
	mkdir -p "$tree/share/apparmor/extra-profiles"
	cp "$packaging/apparmor.profile" "$tree/share/apparmor/extra-profiles/$name"
fi
plain_modes
make_archive

if [ "$GOOS" = linux ]; then
	PACKAGE_VERSION=$(package_version)
	export PACKAGE_VERSION PACKAGE_ARCH="$GOARCH"
	unset GOOS GOARCH # NFPM may be a `go run`
	arrange_for_packages
	cp "$packaging/lintian-overrides" "$tree/"
	plain_modes
	find "$tree" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	for format in deb rpm; do
		(cd "$tree" && $NFPM package --config "$packaging/nfpm.yaml" --packager "$format" --target ..)
	done
fi
rm -r "$tree"

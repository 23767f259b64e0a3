# Sets up the directory that a `meson test` command names, which then builds what it needs.
# Its arguments are that command's words.
set -ef

build=.
previous=
for word; do
	case $previous=$word in
	-C=* | *=-C=*) build=${word#-C=} ;;
	esac
	previous=$word
done

info=$build/meson-info/meson-info.json
if [ "$build" = . ]; then
	exit 0 # Meson never builds among the sources, and the command will say so
elif [ ! -f "$info" ]; then
	meson setup "./$build"
elif ! grep -qF "\"$(realpath "./$build")\"" "$info"; then
	# It was set up at another path, as it always was for a copy of the checkout. This keeps its options.
	meson setup --wipe "./$build"
fi

# Configures and builds the directory that a ctest command names. Its arguments are that command's words.
# A build that is there already keeps its options, and is brought up to date.
set -ef

tests=.
config=
previous=
for word; do
	case $previous=$word in
	--test-dir=* | *=--test-dir=*) tests=${word#--test-dir=} ;;
	-C=* | *=-C=*) config=${word#-C=} ;;
	esac
	previous=$word
done

# nearest FILE DIR prints the first directory, from DIR upwards, that has the file. It stays in the repository.
nearest() {
	dir=$2
	until [ -f "$dir/$1" ]; do
		if [ -e "$dir/.git" ] || [ "$dir" = "$(dirname "$dir")" ]; then
			return 1
		fi
		dir=$(dirname "$dir")
	done
	printf %s "$dir"
}

# The tests may be those of one subdirectory of a build.
if ! build=$(nearest CMakeCache.txt "$(realpath -ms "./$tests")"); then
	tests=${tests#./}
	if [ "$tests" = . ]; then
		build=$PWD/build
	elif [ -f "${tests#*/}/CMakeLists.txt" ]; then
		build=$PWD/${tests%%/*}
	else
		build=$PWD/$tests
	fi
fi
cache=$build/CMakeCache.txt
cached() { sed -n "s/^$1:INTERNAL=//p" "$cache" | tr -d '\r'; }

set --
if [ ! -f "$cache" ]; then
	cmake -S . -B "$build"
elif [ "$(cached CMAKE_CACHEFILE_DIR)" = "$build" ]; then
	cmake "$build"
else
	# It was configured at another path, as it always was for a copy of the checkout. Only its options still hold.
	source=$(nearest CMakeLists.txt "$PWD")
	options=$(grep -E '^(CMAKE_GENERATOR:|[^#/][^:]*:(BOOL|STRING|PATH|FILEPATH|UNINITIALIZED)=)' "$cache" |
		grep -vF -e "$(cached CMAKE_HOME_DIRECTORY)/" -e "$(cached CMAKE_CACHEFILE_DIR)")
	printf '%s\n' "$options" >"$cache"
	cmake -S "$source" -B "$build"
	set -- --clean-first
fi
cmake --build "$build" ${config:+--config "$config"} "$@"

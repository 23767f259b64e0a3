# Compiles and vets just as `go test` will, and runs `true` in the place of each test.
# With -buildvcs, go would run git, and git whatever the checkout's .git/config names.
set -ef

# Go's cache names a package by the files that it lists, yet C and assembly can include others. So
# where they are the checkout's, a flag that changes nothing else gives the package another name.
has_includes='or .CgoFiles .SFiles .SwigFiles .SwigCXXFiles'
is_fixed='or .Standard (and .Module .Module.Dir .Module.Version (or (not .Module.Replace) .Module.Replace.Version))'
packages=$(go list -buildvcs=false -deps -test -f "{{if and ($has_includes) (not ($is_fixed))}}{{.ImportPath}}{{end}}" "$@")
renamed=$(printf %s "$packages" | sed 's/ .*//; s/.*/-gcflags=&=-dwarf=true/')

# shellcheck disable=SC2086 # one flag on each line
go test -buildvcs=false -exec=true -count=1 $renamed "$@" >/dev/null

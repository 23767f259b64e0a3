#!/bin/sh
# go starts each test binary through this, in its package's directory. One that runs a suite of Ginkgo's is told to
# name each spec. Ginkgo refuses two levels of verbosity, so one from the command or the suite's own code stands.
binary=$1
shift
case "$binary $* " in
*ginkgo.v\ * | *ginkgo.v=* | *ginkgo.vv* | *ginkgo.succinct* | *ginkgo.fd*) ;;
*.test\ *)
	if grep -qsF 'github.com/onsi/ginkgo/v2.RunSpecs' "$binary" &&
		! grep -qsE '\.(VeryVerbose|Succinct) *=' ./*_test.go; then
		set -- -ginkgo.v "$@"
	fi
	;;
esac
exec "$binary" "$@"

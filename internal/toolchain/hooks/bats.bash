# Read first by every bash script. In the one that runs a test of bats, it adds to the TAP what bats leaves
# out: the try's number, the test's function and its file.
if [[ $0 == */bats-exec-test && -z ${FORNAX_TEST_RUNNER-} && $# -ge 5 && ${*: -3:1} =~ ^[0-9]+$ ]]; then
	printf '# fornax-acquire-exec: bats %s %s %s\n' "${@: -1}" "${@: -4:1}" "${@: -5:1}"
	export FORNAX_TEST_RUNNER=bats
fi

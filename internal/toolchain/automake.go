package toolchain

// automakeRunner is the harness of `make check`, so it is always behind a wrapper.
var automakeRunner = runner{
	name: Automake,
	// automake puts this before each test's command. It tells the hooks that a runner there is that test's business.
	hook: &hook{setEnv: func(env *environment) {
		env.setDefault("TESTS_ENVIRONMENT", "FORNAX_TEST_RUNNER=automake")
	}},
	influentialEnv: []string{"TESTS", "XFAIL_TESTS", "TESTS_ENVIRONMENT"},
}

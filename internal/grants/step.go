package grants

// A Step prepares a checkout for its command. It runs first, in the view that the command then gets.
type Step struct {
	Argv []string `toml:"argv"`
	// Hosts are all that the step can reach, through our proxy.
	Hosts []string `toml:"hosts"`
	// Keep says that the step runs none of the checkout's code, so that what it adds to the caches may be kept.
	Keep bool `toml:"keep"`
}

// Validate checks the step.
func (s Step) Validate() error {
	return CheckArgv(s.Argv)
}

package grants

// TokenVariables hold GitHub's tokens. No setting passes them to a child.
var TokenVariables = []string{"GITHUB_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}

// Variables lists what any rule or prepare step sets, as NAME=value, so that secrets among them can be masked.
func (g Grants) Variables() []string {
	var pairs []string
	add := func(env map[string]string) {
		for name, value := range env {
			pairs = append(pairs, name+"="+value)
		}
	}
	for _, rule := range g.Rules {
		add(rule.Env)
		for _, step := range rule.Prepare {
			add(step.Env)
		}
	}
	return pairs
}

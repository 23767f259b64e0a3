package tests

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	gh "fornax-acquire-exec/tests/fakegithub"
)

func (w *world) blocks(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(w.read("../docs/"+page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestRecipes(t *testing.T) {
	needProgram(t, "jq")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	w.write("go.mod", "module m\ngo 1.22")
	w.write("a_test.go", "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}")
	state := gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", "success")}, Commit: w.sh("git init -q; git add .; git commit -qm one; git rev-parse HEAD")}
	server := gh.New(state)
	defer server.Close()
	w.env = append(w.env, "REPO="+gh.Repo, "SHA="+state.Commit, "HOSTS=a b", "CHECKOUT="+w.dir,
		"RUNNER_TEMP="+w.tmp, "GITHUB_REPOSITORY="+gh.Repo, "GITHUB_API_URL="+server.URL)

	// The config that the recipe's own init wrote is pointed at our server before anything asks it.
	script := "ssh() { shift; sh -c \"$*\"; }\n" + strings.Join(w.blocks("recipes.md", "sh"), "")
	script = strings.Replace(script, "fornax-acquire-exec rerun", `sed -i.old "s|^allowed_ci_repos.*|&\\ngithub_api_url = '$GITHUB_API_URL'|" ~/.fornax/config.toml
		grep -q "^github_api_url = '$GITHUB_API_URL'" ~/.fornax/config.toml; fornax-acquire-exec rerun`, 1)
	assert.Equal(t, 5, strings.Count(w.sh(script), "PASS: "))

	_, step, found := strings.Cut(w.blocks("recipes.md", "yaml")[0], "run: |\n")
	require.True(t, found)
	state.Runs = append(state.Runs, gh.Run(2, 1, "gate", "in_progress"))
	server.Set(state)
	assert.Contains(t, w.sh(step), "PASS: 1 check passed")
}

func TestConfigsInTheDocsLoad(t *testing.T) {
	w := parallelWorld(t)
	trust := w.blocks("trust.md", "toml")
	for _, text := range append(w.blocks("configuration.md", "toml"), trust[1:]...) {
		w.write(w.fornax+"/config.toml", text)
		w.start("key").exits(0)
	}
	w.write(".fornax-exec.toml", trust[0])
	w.configure("allowed_commands = ['go']")
	w.attempt(0, record.DryRun, "rerun", "--from-repo", "--dry-run")
}

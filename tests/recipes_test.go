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

// codeBlocks returns the fenced blocks of one language in Markdown.
func codeBlocks(markdown, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func (w *world) blocks(page, language string) []string {
	return codeBlocks(w.read("../docs/"+page), language)
}

// recipe returns the code under one heading of a page.
func (w *world) recipe(page, heading, language string) string {
	w.Helper()
	_, rest, found := strings.Cut(w.read("../docs/"+page), "\n## "+heading+"\n")
	require.True(w, found, heading)
	section, _, _ := strings.Cut(rest, "\n## ")
	return strings.Join(codeBlocks(section, language), "")
}

// lastScript returns the last block of literal text in YAML, which is each gate's script.
func lastScript(t *testing.T, yaml string) string {
	matches := regexp.MustCompile(` \|\n( +)`).FindAllStringSubmatchIndex(yaml, -1)
	require.NotEmpty(t, matches)
	last := matches[len(matches)-1]
	indent := yaml[last[2]:last[3]]
	var script strings.Builder
	for line := range strings.Lines(yaml[last[2]:]) {
		if !strings.HasPrefix(line, indent) {
			break
		}
		script.WriteString(line)
	}
	return script.String()
}

// recipeWorld has a Go module whose main branch broke a test after v1.4.0. The branch cheat deletes that test.
// The branch fix, which is checked out, mends the code.
func recipeWorld(t *testing.T) *world {
	w := parallelWorld(t)
	w.write("go.mod", "module m\n\ngo 1.22\n")
	w.write("a.go", "package m\n\nconst answer = 42\n")
	w.write("a_test.go", "package m\n\nimport \"testing\"\n\nfunc TestAlways(t *testing.T) {}\n")
	w.write("b_test.go", "package m\n\nimport \"testing\"\n\n"+
		"func TestAnswer(t *testing.T) { if answer != 42 { t.Error(\"the answer is\", answer) } }\n")
	sha := w.sh(`git init -qb main; git add .; git commit -qm start; git tag v1.4.0
		sed -i s/42/41/ a.go; git commit -qam 'Round down'
		git checkout -qb cheat; git rm -q b_test.go; git commit -qm 'Make the tests pass'
		git checkout -qb fix main; sed -i s/41/42/ a.go; git commit -qam 'Round up'
		git rev-parse HEAD`)
	w.env = append(w.env, "SHA="+sha, "RUNNER_TEMP="+w.tmp)
	return w
}

func TestRecipesWithCI(t *testing.T) {
	needProgram(t, "jq")
	w := recipeWorld(t)
	state := gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", "success")}, Commit: w.sh("git rev-parse HEAD")}
	server := gh.New(state)
	defer server.Close()
	w.env = append(w.env, "REPO="+gh.Repo, "GITHUB_REPOSITORY="+gh.Repo, "GITHUB_API_URL="+server.URL)

	// The config that the recipe's own init wrote is pointed at our server before anything asks it.
	const redirect = `sed -i.old "s|^allowed_ci_repos.*|&\\ngithub_api_url = '$GITHUB_API_URL'|" ~/.fornax/config.toml
		grep -q "^github_api_url = '$GITHUB_API_URL'" ~/.fornax/config.toml
		`
	setUp, rest, _ := strings.Cut(w.recipe("recipes.md", "Triage an incident", "sh"), "\n")
	require.Contains(t, setUp, "fornax-acquire-exec init ")
	out := w.sh(setUp + "\n" + redirect + rest)
	assert.Contains(t, out, "PASS: 1 check passed")
	assert.Contains(t, out, "## PASS: `2 tests passed")

	// This recipe names the server itself.
	state.Runs = append(state.Runs, gh.Run(2, 1, "gate", "in_progress"))
	server.Set(state)
	workflow := w.recipe("recipes.md", "Wait for the other checks in GitHub Actions", "yaml")
	assert.Contains(t, w.sh(lastScript(t, workflow)), "PASS: 1 check passed")
}

func TestRecipeFromARedCheckToItsCause(t *testing.T) {
	needProgram(t, "jq")
	w := recipeWorld(t)
	w.needServers()
	w.write("c_test.go", `package m
		import ("os"; "testing")
		func TestDatabase(t *testing.T) { os.WriteFile("db.log", []byte(os.Getenv("DATABASE_URL")), 0o644) }`)
	sha := w.sh("git checkout -q main; git add .; git commit -qm more; git rev-parse HEAD; git checkout -q fix")
	server := gh.New(gh.State{Runs: []gh.Item{gh.Run(1, 1, "test", "failure")}, Commit: sha})
	defer server.Close()
	w.env = append(w.env, "REPO="+gh.Repo, "SHA="+sha)
	w.configure("github_api_url = %q", server.URL)

	out := w.sh(w.recipe("recipes.md", "From a red check to its cause", "sh"))
	assert.Contains(t, out, `"name": "test"`)
	assert.Contains(t, out, `"cause": "always"`)
	assert.Contains(t, w.read(w.top+"/src/incident/db.log"), "postgresql://")
}

func TestRecipesForCommits(t *testing.T) {
	needProgram(t, "jq")
	w := recipeWorld(t)
	w.needTier(record.Namespaces)
	w.sh("fornax-acquire-exec init --preset go")
	run := func(heading string) string { return w.sh(w.recipe("recipes.md", heading, "sh")) }

	assert.Regexp(t, `"fixed": \[\s+"m.TestAnswer"`, run("Was it failing before?"))
	assert.Contains(t, run("Which commit broke it?"), `"subject": "Round down"`)
	assert.Regexp(t, `\[\s+"m.TestAnswer"\s+\]`, run("Does this branch really fix it?"))
	assert.Contains(t, run("Gate a deploy"), `"source":"commit"`)

	// What a report says about verifying it is true.
	report := w.start("log", "show", "last", "--format", "markdown").exits(0).stdout.String()
	_, commands, found := strings.Cut(report, "### How to verify")
	require.True(t, found)
	assert.Contains(t, w.sh("cd ..\n"+strings.Join(codeBlocks(commands, "text"), "")), `"verdict":"pass"`)
}

func TestRecipesThatGateABranch(t *testing.T) {
	const gitHub, gitLab = "Gate a pull request in GitHub Actions", "Gate a merge request in GitLab CI"
	const merge = "git checkout -q --detach main; git merge -q --no-ff -m merge "
	for name, c := range map[string]struct {
		heading string
		// checkOut is what the forge does, but for the branch's name.
		checkOut string
		namesTip bool
	}{
		"GitHub":                 {gitHub, merge, false},
		"GitLab, merged results": {gitLab, merge, true},
		"GitLab":                 {gitLab, "git checkout -q --detach ", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := recipeWorld(t)
			w.env = append(w.env, "CI_MERGE_REQUEST_DIFF_BASE_SHA="+w.sh("git rev-parse main"),
				"GITHUB_STEP_SUMMARY=gate.md", "MODULE_HOST=modules.invalid") // the module needs nothing from it
			// With the wrong base, a branch is blamed for the test that main has renamed since.
			tip := w.sh(`git checkout -q main; sed -i s/Always/Ever/ a_test.go; git commit -qam Rename
				git rev-parse HEAD`)
			if c.namesTip {
				w.env = append(w.env, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA="+tip)
			}
			script := lastScript(t, w.recipe("recipes.md", c.heading, "yaml"))
			gate := func(branch string, code int) string {
				w.sh(`rm -rf "$RUNNER_TEMP/fornax" gate.md; ` + c.checkOut + branch)
				job := w.command("sh", "-ec", script)
				out, _ := job.CombinedOutput()
				assert.Equal(t, code, job.ProcessState.ExitCode(), "%s", out)
				return w.read(w.dir + "/gate.md")
			}

			assert.Regexp(t, `(?s)^## PASS: .*\*\*changes\*\* .1 fixed.\n.*1 of 1 noticed`, gate("fix", 0))
			assert.Regexp(t, `(?s)^## INCONCLUSIVE: .*\*\*changes\*\* .1 lost.\n.*\n- .m.TestAnswer.\n`,
				gate("cheat", record.ExitInconclusive))
		})
	}
}

func TestWorkflowsInTheRecipesLint(t *testing.T) {
	needProgram(t, "actionlint")
	w := parallelWorld(t)
	for _, heading := range []string{
		"Gate a pull request in GitHub Actions",
		"Wait for the other checks in GitHub Actions",
	} {
		w.write("workflow.yml", w.recipe("recipes.md", heading, "yaml"))
		w.sh("actionlint workflow.yml")
	}
}

func TestRecipeForCosign(t *testing.T) {
	needProgram(t, "cosign")
	w := recipeWorld(t)
	w.needTier(record.Namespaces) // for the empty network namespace that cosign runs in
	w.sh("fornax-acquire-exec init --preset go; fornax-acquire-exec rerun -- go test ./...")
	const offline = "cosign() { unshare --user --map-current-user --net cosign \"$@\"; }\n"
	assert.Contains(t, w.sh(offline+w.recipe("attestations.md", "For cosign and other tools", "sh")), "Verified OK")
}

func TestRecipeForAFleetOverSSH(t *testing.T) {
	needProgram(t, "openssl")
	w := recipeWorld(t)
	w.env = append(w.env, "HOSTS=a b", "CHECKOUT="+w.dir)
	// Each host is a Fornax home.
	const hosts = `ssh() { host=$1; shift; FORNAX_HOME="$HOME/$host" sh -c "$*"; }
		for host in $HOSTS; do ssh "$host" fornax-acquire-exec init --preset go; done
		`
	assert.Contains(t, w.sh(hosts+w.recipe("fleet.md", "With ssh", "sh")), "\nVERIFIED: 2 passed")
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

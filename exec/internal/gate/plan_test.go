package gate

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

func (s *scene) admit(configText string, argv ...string) Admitted {
	decision, err := s.decide(configText, s.request(argv...))
	require.NoError(s, err)
	return decision.Admitted
}

func (s *scene) planWith(admitted Admitted, facts Facts) Plan {
	plan, err := admitted.Plan(facts)
	require.NoError(s, err)
	return plan
}

func TestEveryFactIsInTheDigest(t *testing.T) {
	s := newScene(t)
	admitted := s.admit(rule("check")+step, "check")
	seen := map[record.Digest]bool{}
	for _, facts := range []Facts{
		{},
		{Commit: "abcdef0"},
		{Base: "abcdef0"},
		{MaxRuns: 2},
		{Carried: []string{"node_modules"}},
		{Trees: []TreeFacts{{}}},
		{Trees: []TreeFacts{{Steps: []int{0}}}},
		{Trees: []TreeFacts{{Scripts: toolchain.Scripts{Gradle: true}}}},
		{SafeDirectories: []string{"*"}},
	} {
		digest := s.planWith(admitted, facts).Digest()
		assert.False(t, seen[digest], "%+v", facts)
		seen[digest] = true
	}
}

func TestTheDigestTellsNothingOfAPassedValue(t *testing.T) {
	s := newScene(t)
	digest := func() record.Digest {
		decision, err := Admit(s.config(rule("check")), Host{Env: s.env, Salt: NewSalt()}, s.request("check"))
		require.NoError(t, err)
		return s.planOf(decision).Digest()
	}
	assert.NotEqual(t, digest(), digest())
}

func TestFactsOnlyPickAmongTheSteps(t *testing.T) {
	s := newScene(t)
	admitted := s.admit(rule("check")+step+"env = {N = '0'}"+step+"env = {N = '1'}", "check")
	plan := s.planWith(admitted, Facts{Trees: []TreeFacts{{Steps: []int{7, 1, 1, -1}}}})
	steps := plan.Variants()[0].Prepare
	require.Len(t, steps, 1)
	assert.Equal(t, "1", steps[0].Env["N"])
	for _, id := range []LaunchID{{Step: 2}, {Step: -1}, {Variant: 1}, {Variant: -1}} {
		_, err := plan.Launch(id)
		assert.Error(t, err, "%+v", id)
	}
}

func TestThePlanLeavesOutAVariableThatTheMakefileHasADefaultFor(t *testing.T) {
	s := newScene(t)
	s.write(s.bin+"/make", "make")
	admitted := s.admit(rule("make"), "make")
	plain := s.planWith(admitted, Facts{Trees: []TreeFacts{{}}})
	assert.Subset(t, plain.AddedEnv(), []string{"PYTHONPATH", "FORNAX_ACQUIRE_EXEC", "PWD"})

	scripts := toolchain.Scripts{Defaults: []string{"PYTHONPATH"}}
	yielding := s.planWith(admitted, Facts{Trees: []TreeFacts{{Scripts: scripts}}})
	assert.NotContains(t, yielding.AddedEnv(), "PYTHONPATH")
	assert.NotContains(t, yielding.Variants()[0].Command.Fill(RunPaths{}).Env, "PYTHONPATH")
}

func TestASandboxCanOnlyMoveDirectories(t *testing.T) {
	launch := Launch{Env: environ.Env{"HOME": "/home/u", "TMPDIR": "/t", "DATA": "/src/a/data:/src/ab"}}
	filled := launch.Fill(RunPaths{
		Checkout:       "/src/a",
		CheckoutInView: "/copy",
		Moved:          environ.Env{"HOME": "/new", "TMPDIR": "", "GOCACHE": "/cache", "GOFLAGS": "-exec=x"},
	})
	assert.Equal(t, environ.Env{"HOME": "/new", "GOCACHE": "/cache", "DATA": "/copy/data:/src/ab"}, filled.Env)
	assert.ElementsMatch(t, []string{"HOME", "GOCACHE"}, filled.Relocated)
}

func TestFillLeavesNoPlaceholder(t *testing.T) {
	s := newScene(t)
	s.write(s.bin+"/make", "make")
	variant := s.plan(rule("make")+step+"fetch = true", s.request("make")).Variants()[0]
	paths := RunPaths{Checkout: s.api, CheckoutInView: s.api, Reports: "/r", ProxyPort: 81, ProxyPassword: "pw"}
	assert.Equal(t, "http://step:pw@127.0.0.1:81", variant.Prepare[0].Fill(paths).Env["HTTPS_PROXY"])
	assert.Equal(t, "/r", variant.Command.Fill(paths).Env["PYTHONPATH"])
	for _, launch := range []Launch{variant.Prepare[0], variant.Command} {
		assert.NotContains(t, strings.Join(launch.Fill(paths).Env.List(), " "), "\x00")
	}
}

func TestPathGainsOnlyWhatItCanSpell(t *testing.T) {
	launch := Launch{Path: []string{"bin", "~/venv/bin"}, Env: environ.Env{"HOME": "/home/u", "PATH": "/usr/bin"}}
	filled := launch.Fill(RunPaths{Checkout: "/src/a:b", CheckoutInView: "/src/a:b"})
	assert.Equal(t, "/home/u/venv/bin:/usr/bin", filled.Env["PATH"])
}

func TestGitNeedsBothGatesAndFixedWords(t *testing.T) {
	s := newScene(t)
	s.write(s.bin+"/git", "the host's")
	s.write(s.api+"/bin/git", "the checkout's")
	s.env["PATH"] = s.api + "/bin:" + s.bin
	call := gitcmd.Call{Command: gitcmd.Info, GitDir: "/scratch/git", Objects: []string{s.api + "/.git/objects"}}

	allowed, err := AllowGit(s.config("pass_env = ['SECRET']"), s.env, s.api)
	require.NoError(t, err)
	confinement, launch, err := allowed.Launch(call)
	require.NoError(t, err)
	assert.Equal(t, s.bin+"/git", launch.Program.Path)
	assert.NotContains(t, launch.Env, "SECRET")
	assert.False(t, launch.Network)
	assert.Equal(t, call.GitDir, confinement.Place.Checkout, "the real checkout is out of its sight")

	_, _, err = allowed.Launch(gitcmd.Call{Command: "push"})
	assert.ErrorContains(t, err, "not one of the commands")
	require.NoError(t, os.Symlink(s.other+"/.git", s.api+"/.git/objects"))
	_, _, err = allowed.Launch(call)
	assert.ErrorContains(t, err, "no longer")
	_, _, err = Git{}.Launch(call)
	assert.ErrorContains(t, err, "have not allowed")
	_, err = AllowGit(s.config(""), s.env, s.bin)
	assert.ErrorContains(t, err, "outside the allowed roots")
	s.effects = "[]"
	_, err = AllowGit(s.config(""), s.env, s.api)
	assert.ErrorContains(t, err, "gate 1")
}

func TestOnlyTheOperatorAcceptsAWeakerSandbox(t *testing.T) {
	s := newScene(t)
	for mode, want := range map[string]bool{"auto": false, "required": false, "best-effort": true, "off": true} {
		terms := s.admit("sandbox = '"+mode+"'"+rule("check"), "check").Terms()
		assert.Equal(t, want, terms.AcceptsWeaker, mode)
		assert.Equal(t, mode == "off", slices.Contains(terms.Tiers, record.Process), "on any system, with %s", mode)
	}
}

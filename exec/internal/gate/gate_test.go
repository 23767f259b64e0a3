package gate

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/repofile"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/record"
)

// A scene is a home, two checkouts in one root, and a directory of programs.
type scene struct {
	*testing.T
	home             home.Dir
	root, api, other string
	bin              string
	effects          string
	env              environ.Env
}

func newScene(t *testing.T) *scene {
	top := fspath.Real(t.TempDir())
	s := &scene{
		T:       t,
		home:    home.Dir(top + "/home"),
		root:    top + "/src",
		api:     top + "/src/api",
		other:   top + "/src/other",
		bin:     top + "/bin",
		effects: `["process_spawn"]`,
		env:     environ.Env{"PATH": top + "/bin", "HOME": top, "SECRET": "made-up"},
	}
	s.write(s.api+"/.git/HEAD", "")
	s.write(s.other+"/.git/HEAD", "")
	s.write(s.bin+"/check", "check")
	s.write(s.bin+"/build", "build")
	return s
}

func (s *scene) write(path, text string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s, os.WriteFile(path, []byte(text), 0o755))
}

// rule grants a program with no arguments. More keys may follow it.
func rule(program string) string {
	return "\n[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['" + program + "']\n"
}

const step = "\n[[acquisition_exec.rule.prepare]]\nargv = ['build']\n"

func (s *scene) config(text string) *config.Config {
	c, err := config.Parse(s.home, []byte("experiment.allowed_side_effects = "+s.effects+
		"\nacquisition.allowed_roots = ['"+s.root+"']\n[acquisition_exec]\n"+text))
	require.NoError(s, err)
	return c
}

func (s *scene) request(argv ...string) Request {
	return Request{Probe: record.RerunTest, Argv: argv, Dir: s.api}
}

func (s *scene) decide(configText string, r Request) (Decision, error) {
	return Admit(s.config(configText), Host{Env: s.env}, r)
}

func (s *scene) plan(configText string, r Request) Plan {
	s.Helper()
	decision, err := s.decide(configText, r)
	require.NoError(s, err)
	return s.planOf(decision)
}

// planOf makes the Plan for a tree that needs every step.
func (s *scene) planOf(decision Decision) Plan {
	var tree TreeFacts
	for i := range decision.Terms.Prepare {
		tree.Steps = append(tree.Steps, i)
	}
	plan, err := decision.Admitted.Plan(Facts{Trees: []TreeFacts{tree}, MaxRuns: 1})
	require.NoError(s, err)
	return plan
}

func (s *scene) refused(configText string, r Request, cause string) Decision {
	s.Helper()
	decision, err := s.decide(configText, r)
	require.ErrorContains(s, err, cause)
	_, err = decision.Admitted.Plan(Facts{})
	assert.Error(s, err)
	return decision
}

func TestEachGateRefusesByItself(t *testing.T) {
	s := newScene(t)
	denied := record.Gates{HostPolicy: record.Allow, ExecutorGrants: record.Deny}
	assert.Equal(t, denied, s.refused(rule("check"), s.request("build"), "gate 2").Gates)

	outside := s.request("check")
	outside.Dir = s.bin
	assert.Equal(t, denied, s.refused(rule("check"), outside, "outside the allowed roots").Gates)

	more := s.request("check")
	more.Effects = []policy.Effect{policy.NetworkCall}
	assert.Equal(t, record.HostDenied(), s.refused(rule("check"), more, "network_call").Gates)

	s.effects = "[]"
	assert.Equal(t, record.HostDenied(), s.refused(rule("check"), s.request("check"), "gate 1").Gates)
}

func TestEveryWayOutNeedsGate1(t *testing.T) {
	for _, keys := range []string{
		"network = true",
		"host_ports = [5432]",
		step + "hosts = ['modules.example']",
		step + "private_hosts = ['modules.example']",
	} {
		s := newScene(t)
		gates := s.refused(rule("check")+keys, s.request("check"), "network_call").Gates
		assert.Equal(t, record.Gates{HostPolicy: record.Deny, ExecutorGrants: record.Allow}, gates, keys)
		s.effects = `["process_spawn", "network_call"]`
		s.plan(rule("check")+keys, s.request("check"))
	}
}

func TestARulesRootsKeepItsPermissionsThere(t *testing.T) {
	s := newScene(t)
	ours := rule("check") + "roots = ['" + s.api + "']\npass_env = ['SECRET']\nmin_tests = 3"
	assert.Equal(t, "made-up", s.plan(ours, s.request("check")).Terms().Command.Env["SECRET"])

	elsewhere := s.request("check")
	elsewhere.Dir = s.other
	s.refused(ours, elsewhere, "but not in "+s.other)
	terms := s.plan(ours+rule("check"), elsewhere).Terms()
	assert.NotContains(t, terms.Command.Env, "SECRET")
	assert.Equal(t, 3, terms.Request.MinTests, "a restriction binds everywhere")
}

func TestTheStrictestRestrictionBinds(t *testing.T) {
	s := newScene(t)
	r := s.request("check")
	r.Timeout = time.Hour
	r.MinTests = 2
	terms := s.plan("max_memory = '1GiB'\nmax_processes = 50"+
		rule("check")+"timeout = '2m'\nmax_memory = '2GiB'"+
		rule("check")+"timeout = '1m'\nmin_tests = 5\nmax_processes = 40\napproval = true", r).Terms()
	assert.Equal(t, time.Minute, terms.Command.Timeout)
	assert.Equal(t, 5, terms.Request.MinTests)
	assert.Equal(t, policy.Limits{Memory: 1 << 30, Processes: 40}, terms.Limits)
	assert.True(t, terms.NeedsApproval)
}

func TestApprovalOfRerunsCoversABisect(t *testing.T) {
	s := newScene(t)
	r := s.request("check")
	r.Probe = record.Bisect
	assert.True(t, s.plan("approval.required_for = ['rerun_test']"+rule("check"), r).Terms().NeedsApproval)
	assert.False(t, s.plan("approval.required_for = ['sequence']"+rule("check"), r).Terms().NeedsApproval)
}

func TestAQuestionAboutCommitsNeverGetsTheRealCheckout(t *testing.T) {
	s := newScene(t)
	r := s.request("check")
	r.OfCommits = true
	terms := s.plan(rule("check")+"write_tree = true", r).Terms()
	assert.False(t, terms.WriteTree)
	assert.True(t, terms.CopyTree)
}

func TestStepsGetNeitherTheNetworkNorThePorts(t *testing.T) {
	s := newScene(t)
	s.effects = `["process_spawn", "network_call"]`
	terms := s.plan(rule("check")+"network = true\nhost_ports = [5432]"+step, s.request("check")).Terms()
	assert.True(t, terms.Command.Network)
	assert.False(t, terms.Prepare[0].Network)
	assert.Empty(t, terms.Prepare[0].HostPorts)
}

func TestAKeepStepTakesNoProgramFromTheCheckout(t *testing.T) {
	s := newScene(t)
	s.write(s.api+"/bin/build", "theirs")
	s.env["PATH"] = s.bin + ":" + s.api + "/bin"
	text := rule("check") + "path = ['bin']\npass_env = ['PATH']" + step + step + "keep = true" +
		"\n[[acquisition_exec.rule.prepare]]\nargv = ['bin/build']\nkeep = true"
	steps := s.plan(text, s.request("check")).Terms().Prepare
	view := RunPaths{CheckoutInView: s.api}

	found, err := steps[0].Find(view)
	require.NoError(t, err)
	assert.Equal(t, s.api+"/bin/build", found.Path)

	found, err = steps[1].Find(view)
	require.NoError(t, err)
	assert.Equal(t, s.bin+"/build", found.Path)
	assert.Equal(t, s.bin, steps[1].Env["PATH"])
	assert.Empty(t, steps[1].Path)

	_, err = steps[2].Find(view)
	assert.Equal(t, record.ProgramNotFound, record.ResultOf(err).Reason)
}

func (s *scene) fromRepo(file string, argv ...string) Request {
	s.write(s.api+"/"+repofile.Name, file)
	r := s.request(argv...)
	r.RepoDir = s.api
	return r
}

func TestTrustCoversOnlyWhatTheFileLists(t *testing.T) {
	s := newScene(t)
	r := s.fromRepo(`commands = [["check"]]`, "check")
	s.refused("repo_trust = 'flag'", r, "gate 2")
	r.TrustFlag = true
	s.refused("repo_trust = 'ask'", r, "gate 2")
	assert.Equal(t, record.ByTrustFlag, s.plan("repo_trust = 'flag'", r).Terms().Grant.Kind)
	r.Argv = []string{"build"}
	s.refused("repo_trust = 'flag'", r, "gate 2")
}

func TestARepositorysStepGainsNothingFromItsCommand(t *testing.T) {
	s := newScene(t)
	r := s.fromRepo("prepare = [['build']]\ncommands = [['check']]", "check")
	s.refused(rule("check"), r, "refuses the word build")
	s.refused(rule("check")+"write_tree = true"+rule("build"), r, "write_tree")

	text := rule("check") + "pass_env = ['SECRET']\nreadable = ['/srv']" +
		rule("build") + "network = true\napproval = true" + step + "hosts = ['modules.example']\nkeep = true"
	terms := s.plan(text, r).Terms()
	require.Len(t, terms.Prepare, 1)
	repoStep := terms.Prepare[0]
	assert.NotContains(t, repoStep.Env, "SECRET")
	assert.Empty(t, repoStep.Readable)
	assert.False(t, repoStep.Network || repoStep.Step.Keep || repoStep.Step.Fetches())
	assert.True(t, terms.NeedsApproval, "its own restrictions bind")
}

func TestPinsBindWhereverTheProgramIsFound(t *testing.T) {
	s := newScene(t)
	pin := "sha256 = '" + string(record.Sum([]byte("right"))) + "'"
	s.refused(rule("check")+pin, s.request("check"), "pins")

	r := s.request("./run")
	r.OfCommits = true
	launch := s.plan(rule("./run")+pin, r).Terms().Command
	s.write(s.api+"/run", "right")
	s.write(s.other+"/run", "wrong")
	_, err := launch.Find(RunPaths{CheckoutInView: s.api})
	assert.NoError(t, err)
	_, err = launch.Find(RunPaths{CheckoutInView: s.other})
	assert.ErrorContains(t, err, "pins")
}

func TestPinsBindAStep(t *testing.T) {
	s := newScene(t)
	text := rule("check") + step + rule("build") + "sha256 = '" + string(record.Sum([]byte("build"))) + "'"
	launch := s.plan(text, s.request("check")).Terms().Prepare[0]
	_, err := launch.Find(RunPaths{CheckoutInView: s.api})
	require.NoError(t, err)
	s.write(s.bin+"/build", "replaced")
	_, err = launch.Find(RunPaths{CheckoutInView: s.api})
	assert.ErrorContains(t, err, "pins")
}

func TestARepositorysCommandStaysInItsCheckout(t *testing.T) {
	s := newScene(t)
	r := s.fromRepo(`commands = [["check"]]`, "check")
	r.Dir = s.other
	s.refused(rule("check"), r, "outside the repository's checkout")
}

func TestAProgramPastTheLimitIsNotHashed(t *testing.T) {
	s := newScene(t)
	require.NoError(t, os.Truncate(s.bin+"/check", maxProgram+1))
	s.refused(rule("check"), s.request("check"), "larger than the limit")
}

func TestAHostsLinkThroughTheCheckoutIsNoProgramOfTheHost(t *testing.T) {
	s := newScene(t)
	require.NoError(t, os.Symlink(s.bin+"/build", s.api+"/tool"))
	require.NoError(t, os.Symlink(s.api+"/tool", s.bin+"/tool"))
	s.refused(rule("tool"), s.request("tool"), "from inside the checkout")
}

func TestAKnownHashIsNotBelievedAgainstAPin(t *testing.T) {
	s := newScene(t)
	host := s.plan(rule("check"), s.request("check")).Host()
	host.Hashed.SHA256 = record.Sum([]byte("right"))
	c := s.config(rule("check") + "sha256 = '" + string(host.Hashed.SHA256) + "'")
	_, err := Admit(c, host, s.request("check"))
	assert.ErrorContains(t, err, "pins")
}

const everyKey = `
pass_env = ['SECRET']
readable = ['/srv']
env = {MODE = 'test'}
path = ['bin']
host_ports = [5432]` + step + `
hosts = ['a.example']
private_hosts = ['localhost:8080']
env = {STEP = '1'}
when = ['a']
unless = ['b']`

func TestTheSameDecisionHasTheSameDigest(t *testing.T) {
	s := newScene(t)
	s.effects = `["process_spawn", "network_call"]`
	text := rule("check") + everyKey
	first := s.plan(text, s.request("check"))
	again := func(text string) record.Digest {
		decision, err := Admit(s.config(text), first.Host(), first.Terms().Request)
		require.NoError(t, err)
		return s.planOf(decision).Digest()
	}
	assert.Equal(t, first.Digest(), again(text))
	assert.NotEqual(t, first.Digest(), again(text+"\n# a comment changes the config's digest"))

	first = s.plan(rule("check"), s.request("check"))
	s.write(s.bin+"/check", "another program")
	assert.NotEqual(t, first.Digest(), again(rule("check")))
}

// wipe sets to zero all that can be reached from v through a slice, a map or a pointer.
func wipe(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			wipe(field)
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			wipe(item)
			item.SetZero()
		}
	case reflect.Map:
		v.Clear()
	case reflect.Pointer:
		if !v.IsNil() {
			v.Elem().SetZero()
		}
	}
}

func TestNothingChangesAPlan(t *testing.T) {
	s := newScene(t)
	s.effects = `["process_spawn", "network_call"]`
	c := s.config(rule("check") + everyKey)
	r := s.request("check")
	r.Effects = []policy.Effect{policy.NetworkCall}
	decision, err := Admit(c, Host{Env: s.env}, r)
	require.NoError(t, err)
	plan := s.planOf(decision)
	variants := plan.Variants()
	before := plan.Variants()

	wipe(reflect.ValueOf(plan.Terms()))
	wipe(reflect.ValueOf(plan.Host()))
	wipe(reflect.ValueOf(plan.Facts()))
	wipe(reflect.ValueOf(variants))
	wipe(reflect.ValueOf(decision.Terms))
	wipe(reflect.ValueOf(r))
	wipe(reflect.ValueOf(*c))
	digest, err := plan.sum()
	require.NoError(t, err)
	assert.Equal(t, plan.Digest(), digest)
	assert.Equal(t, before, plan.Variants())
	assert.NotEmpty(t, plan.Variants()[0].Command.Env)
	assert.Equal(t, "made-up", plan.Host().Env["SECRET"])
}

func TestALinkInTheWorkingTreePicksNoProgram(t *testing.T) {
	s := newScene(t)
	require.NoError(t, os.Symlink(s.bin, s.api+"/ci"))
	s.write(s.other+"/ci/check", "as committed")
	for _, word := range []string{"./ci/check", s.api + "/ci/check", "ci/../ci/check"} {
		r := s.request(word)
		r.OfCommits = true
		terms := s.plan(rule(word)+"[[acquisition_exec.rule.prepare]]\nargv = ['"+word+"']\nkeep = true", r).Terms()
		assert.Equal(t, s.api+"/ci/check", terms.Command.Program.Path, "the view is not told where it leads")
		found, err := terms.Command.Find(RunPaths{CheckoutInView: s.other})
		require.NoError(t, err)
		assert.Equal(t, record.Sum([]byte("as committed")), found.SHA256)
		_, err = terms.Prepare[0].Find(RunPaths{CheckoutInView: s.api})
		assert.Error(t, err, "it is no program for a keep step")
	}
	beside := s.plan(rule("../../bin/check"), s.request("../../bin/check")).Terms().Command.Program
	assert.True(t, beside.OnHost)
	assert.Equal(t, s.bin+"/check", beside.Path)
}

func TestACheckoutCannotExtendARulesRoots(t *testing.T) {
	s := newScene(t)
	require.NoError(t, os.Symlink("..", s.api+"/pkg"))
	r := s.request("check")
	r.Dir = s.other
	s.refused(rule("check")+"roots = ['"+s.api+"/pkg']", r, "but not in")

	require.NoError(t, os.Symlink(s.other, s.bin+"/link"))
	s.plan(rule("check")+"roots = ['"+s.bin+"/link']", r)
}

func TestARunMayMakeOrRewriteAProgramOfTheCheckout(t *testing.T) {
	s := newScene(t)
	prepared := rule("./run") + step
	before := s.plan(prepared, s.request("./run")).Digest()
	s.write(s.api+"/run", "first")
	assert.Equal(t, before, s.plan(prepared, s.request("./run")).Digest())

	before = s.plan(rule("./run"), s.request("./run")).Digest()
	s.write(s.api+"/run", "second")
	assert.Equal(t, before, s.plan(rule("./run"), s.request("./run")).Digest())
}

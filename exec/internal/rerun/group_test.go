package rerun

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// groupSupervisorName is the argv[0] under which this test binary supervises a group, with no gates.
const groupSupervisorName = "group-supervisor"

// A groupTrial is Perl scripts to run as one group.
type groupTrial struct {
	Tier         record.Tier
	Scratch      string
	Checkout     string
	Scripts      []string
	MaxProcesses int
	Executor     sandbox.Identity
}

type groupReport struct {
	Reply reply
	// Survivors are the supervisor's children afterwards.
	Survivors []int
}

// superviseGroup writes a groupReport to stderr. A script that is "missing" has no program.
func superviseGroup(text string) int {
	runtime.LockOSThread()
	var trial groupTrial
	if err := json.Unmarshal([]byte(text), &trial); err != nil {
		return 1
	}
	outcome := groupReport{Reply: replyOf(trial.run())}
	outcome.Survivors = children(os.Getpid())
	if err := json.NewEncoder(os.Stderr).Encode(outcome); err != nil {
		return 1
	}
	return 0
}

func (trial groupTrial) run() (Outcome, error) {
	s := &supervisor{executor: bufio.NewReader(os.Stdin)}
	s.Tier = trial.Tier
	s.Dirs.Scratch = trial.Scratch
	s.Executor = trial.Executor
	if err := s.protect(); err != nil {
		return Outcome{}, setUpFailure(err)
	}
	configured := policy.Limits{Processes: policy.Count(trial.MaxProcesses)}
	var err error
	s.meter, err = limits.Open(configured, 10_000, []limits.Place{{Root: trial.Scratch}})
	if err != nil {
		return Outcome{}, err
	}
	defer s.meter.Close()
	var launches []gate.Launch
	for i, script := range trial.Scripts {
		launches = append(launches, gate.Launch{
			Argv:    []string{"perl", "-e", script},
			Program: gate.Program{Path: "/usr/bin/perl", OnHost: true},
			Env:     environ.Env{"MEMBER": strconv.Itoa(i)},
			Timeout: time.Minute,
		})
	}
	place := fspath.Place{Dir: trial.Checkout, Checkout: trial.Checkout}
	g, err := s.build(gate.Confinement{Place: place, AcceptsWeaker: true}, launches...)
	if err != nil {
		return Outcome{}, err
	}
	for i, script := range trial.Scripts {
		g.members[i].dir += "/" + strconv.Itoa(i)
		if script == "missing" {
			g.members[i].program.Path = "/usr/bin/no such program"
		}
	}
	return s.runGroup(g)
}

// runInTier returns the group's output too. Each script starts in a directory that is named by its index.
func runInTier(t *testing.T, tier record.Tier, most int, scripts ...string) (reply, string) {
	trial := groupTrial{tier, fspath.Real(t.TempDir()), fspath.Real(t.TempDir()), scripts, most, sandbox.Self()}
	for i := range scripts {
		require.NoError(t, os.Mkdir(filepath.Join(trial.Checkout, strconv.Itoa(i)), 0o700))
	}
	text, err := json.Marshal(trial)
	require.NoError(t, err)
	var stdout, stderr bytes.Buffer
	backend := tiers.Backend(tier)
	cmd := &exec.Cmd{
		Path:        self(),
		Args:        []string{groupSupervisorName, string(text)},
		Stdout:      &stdout,
		Stderr:      &stderr,
		SysProcAttr: backend.SupervisorAttr(false),
	}
	control, err := cmd.StdinPipe()
	require.NoError(t, err)
	defer control.Close()
	err = cmd.Run()
	var outcome groupReport
	isRefused := errors.Is(backend.StartError(err), sandbox.ErrRefused)
	if !isRefused {
		require.NoError(t, json.Unmarshal(stderr.Bytes(), &outcome), "%v: %s", err, &stderr)
	}
	if isRefused || outcome.Reply.Refused != "" {
		require.Empty(t, os.Getenv("FORNAX_TEST_NO_SKIP"))
		t.Skipf("this host lacks the %s tier", tier)
	}
	assert.Empty(t, outcome.Survivors)
	return outcome.Reply, stdout.String()
}

func inEachTier(t *testing.T, test func(*testing.T, record.Tier)) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can list and limit a tree of processes")
	}
	for _, tier := range record.Tiers {
		t.Run(string(tier), func(t *testing.T) { test(t, tier) })
	}
}

func TestAGroupSharesALoopbackAndEndsWithItsLastMember(t *testing.T) {
	const server = `use IO::Socket::INET; $| = 1; print "PASS\n"; fork or sleep 120, exit;
		my $listener = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die;
		symlink $listener->sockport, "port";
		print { $listener->accept } "from $ENV{MEMBER}\n"; sleep 120`
	const client = `use IO::Socket::INET; select undef, undef, undef, 0.01 until -l "../0/port";
		my $server = IO::Socket::INET->new("127.0.0.1:" . readlink "../0/port") or die;
		print "$ENV{MEMBER} heard: ", scalar <$server>; exit 7`
	inEachTier(t, func(t *testing.T, tier record.Tier) {
		last, output := runInTier(t, tier, 0, server, client)
		require.Nil(t, last.Failure)
		assert.Equal(t, "1 heard: from 0\n", output, "only the main member's output counts")
		assert.Equal(t, new(7), last.Run.ExitCode)
		assert.Zero(t, last.Run.Leftovers, "the server and its child were meant to be there")
	})
}

func TestAGroupSharesItsLimits(t *testing.T) {
	const threeProcesses = `fork and fork; sleep 120`
	inEachTier(t, func(t *testing.T, tier record.Tier) {
		last, _ := runInTier(t, tier, 5, threeProcesses, threeProcesses)
		require.NotNil(t, last.Stopped)
		assert.Equal(t, record.LimitExceeded, last.Stopped.Reason)
	})
}

func TestAGroupThatCannotStartWholeLeavesNothing(t *testing.T) {
	inEachTier(t, func(t *testing.T, tier record.Tier) {
		last, _ := runInTier(t, tier, 0, "sleep 120", "missing")
		require.NotNil(t, last.Failure)
		assert.Equal(t, record.StartFailed, last.Failure.Reason)
	})
}

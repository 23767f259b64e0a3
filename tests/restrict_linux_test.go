package tests

import (
	"os"
	"os/exec"
	"strings"
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
)

// restrict runs argv as a restricted host would, with no change to this machine.
func restrict(host string, argv []string) error {
	const noSys = seccomp.ActionErrno | seccomp.Action(syscall.ENOSYS)
	newUser := seccomp.ArgumentConditions{{Argument: 0, Operation: seccomp.BitsSet, Value: syscall.CLONE_NEWUSER}}
	groups := map[string][]seccomp.SyscallGroup{
		// Docker's default profile refuses the namespace. Ubuntu 24.04 gives it and refuses its mounts.
		"docker": {
			{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{{Name: "clone", Conditions: newUser}}},
			{Action: noSys, Names: []string{"clone3"}},
		},
		"ubuntu":     {{Action: seccomp.ActionErrno, Names: []string{"mount", "fsopen", "open_tree"}}},
		"late":       {{Action: seccomp.ActionErrno, Names: []string{"pivot_root"}}},
		"nolandlock": {{Action: noSys, Names: []string{"landlock_create_ruleset"}}},
	}
	for name := range strings.SplitSeq(host, "+") {
		for _, group := range groups[name] {
			policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{group}}
			if err := seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: policy}); err != nil {
				return err
			}
		}
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}

package tests

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	docker "github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// dockerCapabilities are those of a container that was given no others.
var dockerCapabilities = []string{
	"CAP_AUDIT_WRITE", "CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_KILL", "CAP_MKNOD",
	"CAP_NET_BIND_SERVICE", "CAP_NET_RAW", "CAP_SETFCAP", "CAP_SETGID", "CAP_SETPCAP", "CAP_SETUID", "CAP_SYS_CHROOT",
}

// dockerProfile is Docker's own default seccomp profile.
func dockerProfile() (*specs.LinuxSeccomp, error) {
	process := &specs.Process{Capabilities: &specs.LinuxCapabilities{Bounding: dockerCapabilities}}
	return docker.GetDefaultProfile(&specs.Spec{Process: process})
}

func profileRefusing(errno unix.Errno, calls ...string) *specs.LinuxSeccomp {
	refusal := specs.LinuxSyscall{Names: calls, Action: specs.ActErrno, ErrnoRet: new(uint(errno))}
	return &specs.LinuxSeccomp{DefaultAction: specs.ActAllow, Syscalls: []specs.LinuxSyscall{refusal}}
}

func hostProfile(host string) (*specs.LinuxSeccomp, error) {
	switch host {
	case "docker":
		return dockerProfile()
	case "ubuntu": // 24.04 gives the namespace and refuses its mounts
		return profileRefusing(unix.EPERM, "mount", "fsopen", "open_tree"), nil
	case "late":
		return profileRefusing(unix.EPERM, "pivot_root"), nil
	case "nolandlock":
		return profileRefusing(unix.ENOSYS, "landlock_create_ruleset"), nil
	case "noseccomp":
		return profileRefusing(unix.ENOSYS, "seccomp"), nil
	case "nocapset":
		return profileRefusing(unix.EPERM, "capset"), nil
	case "listening": // a container's runtime that answers some calls itself, as LXD does
		return profileRefusing(unix.EPERM, "mknodat"), nil
	}
	return nil, fmt.Errorf("no such host: %s", host)
}

// restrict runs argv as a restricted host would, with no change to this machine. hosts are joined by "+".
func restrict(hosts string, argv []string) error {
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	for host := range strings.SplitSeq(hosts, "+") {
		profile, err := hostProfile(host)
		if err != nil {
			return err
		}
		if err := loadProfile(profile, host == "listening"); err != nil {
			return fmt.Errorf("%s: %w", host, err)
		}
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}

// loadProfile filters this thread. A listener stays open in the program that replaces us.
func loadProfile(profile *specs.LinuxSeccomp, withListener bool) error {
	instructions, err := compileProfile(profile)
	if err != nil {
		return err
	}
	raw, err := bpf.Assemble(instructions)
	if err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	var flags uintptr
	if withListener {
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if withListener {
		_, err = unix.FcntlInt(listener, unix.F_SETFD, 0)
	}
	return err
}

// compileProfile covers the native architecture, and the low halves of arguments.
func compileProfile(profile *specs.LinuxSeccomp) ([]bpf.Instruction, error) {
	native, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	var program []bpf.Instruction
	for _, rule := range profile.Syscalls {
		body := []bpf.Instruction{profileAction(rule.Action, rule.ErrnoRet)}
		for _, condition := range rule.Args {
			body, err = guardedBy(condition, body)
			if err != nil {
				return nil, err
			}
		}
		for _, name := range rule.Names {
			number, known := native.SyscallNames[name]
			if !known {
				continue
			}
			program = append(program,
				bpf.LoadAbsolute{Off: 0, Size: 4},
				bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: uint8(len(body))})
			program = append(program, body...)
		}
	}
	return append(program, profileAction(profile.DefaultAction, profile.DefaultErrnoRet)), nil
}

func guardedBy(condition specs.LinuxSeccompArg, body []bpf.Instruction) ([]bpf.Instruction, error) {
	test, known := map[specs.LinuxSeccompOperator]bpf.JumpTest{
		specs.OpEqualTo:      bpf.JumpEqual,
		specs.OpMaskedEqual:  bpf.JumpEqual,
		specs.OpNotEqual:     bpf.JumpNotEqual,
		specs.OpLessThan:     bpf.JumpLessThan,
		specs.OpLessEqual:    bpf.JumpLessOrEqual,
		specs.OpGreaterThan:  bpf.JumpGreaterThan,
		specs.OpGreaterEqual: bpf.JumpGreaterOrEqual,
	}[condition.Op]
	if !known {
		return nil, fmt.Errorf("no such operator: %s", condition.Op)
	}
	guard := []bpf.Instruction{bpf.LoadAbsolute{Off: uint32(16 + 8*condition.Index), Size: 4}}
	value := condition.Value
	if condition.Op == specs.OpMaskedEqual {
		guard = append(guard, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: uint32(condition.Value)})
		value = condition.ValueTwo
	}
	guard = append(guard, bpf.JumpIf{Cond: test, Val: uint32(value), SkipFalse: uint8(len(body))})
	return slices.Concat(guard, body), nil
}

func profileAction(action specs.LinuxSeccompAction, errno *uint) bpf.Instruction {
	if action == specs.ActAllow {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	}
	if errno == nil {
		errno = new(uint(unix.EPERM))
	}
	return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(*errno)}
}

package sandbox

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"

	"fornax-acquire-exec/internal/record"
)

// ErrRefused marks a host's lasting refusal of a tier, which is the only reason to try a weaker one.
// A fault that may pass, or that the checkout could cause, never carries it.
var ErrRefused = errors.New("the host refuses this tier")

// A refusal is ErrRefused in the words of its cause.
type refusal struct{ error }

func (r refusal) Is(target error) bool { return target == ErrRefused }
func (r refusal) Unwrap() error        { return r.error }

// lastingErrors are how a security policy, or a kernel without the feature, answers.
var lastingErrors = []syscall.Errno{
	syscall.EPERM, syscall.EACCES, syscall.ENOSYS, syscall.EOPNOTSUPP, syscall.ENODEV, syscall.EINVAL,
}

// hostsAnswer classes the error of a call in whose arguments the checkout has no say.
func hostsAnswer(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if ok && slices.Contains(lastingErrors, errno) {
		return refusal{err}
	}
	return err
}

// ifOutOfSpace keeps only the error of a full disk. It is for what an earlier run may have made impossible.
func ifOutOfSpace(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return err
	}
	return nil
}

// StartError classes the error of starting a tier's supervisor: it is ErrRefused if the host gives no namespaces.
func StartError(tier record.Tier, err error) error {
	if tier != record.Namespaces {
		return err
	}
	// ENOSPC is also the answer when the namespaces are allowed and all in use for now.
	if errors.Is(err, syscall.ENOSPC) && namespacesTurnedOff() {
		return refusal{err}
	}
	return hostsAnswer(err)
}

func namespacesTurnedOff() bool {
	return slices.ContainsFunc([]string{"user", "mnt", "pid", "net", "ipc", "uts"}, func(kind string) bool {
		limit, _ := os.ReadFile("/proc/sys/user/max_" + kind + "_namespaces") // unread is not off
		return strings.TrimSpace(string(limit)) == "0"
	})
}

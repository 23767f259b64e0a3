package sandbox

import (
	"errors"
	"slices"
	"syscall"
)

// ErrRefused marks a host's lasting refusal of a tier, which is the only reason to try a weaker one.
// A fault that may pass, or that the checkout could cause, never carries it.
var ErrRefused = errors.New("the host refuses this tier")

// A refusal is ErrRefused in the words of its cause.
type refusal struct{ error }

func (r refusal) Is(target error) bool { return target == ErrRefused }
func (r refusal) Unwrap() error        { return r.error }

// Refusal makes err an ErrRefused.
func Refusal(err error) error { return refusal{err} }

// lastingErrors are how a security policy, or a kernel without the feature, answers.
var lastingErrors = []syscall.Errno{
	syscall.EPERM, syscall.EACCES, syscall.ENOSYS, syscall.EOPNOTSUPP, syscall.ENODEV, syscall.EINVAL,
}

// AsRefusal makes a lasting error an ErrRefused. It is only for a call in whose arguments the checkout has no say.
func AsRefusal(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if ok && slices.Contains(lastingErrors, errno) {
		return refusal{err}
	}
	return err
}

// IfOutOfSpace keeps only the error of a full disk. It is for what an earlier run may have made impossible.
func IfOutOfSpace(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return err
	}
	return nil
}

//go:build !linux

package tests

import "errors"

func restrict(string, []string) error { return errors.New("only Linux has seccomp") }

//go:build !linux || !(amd64 || arm64)

package seccomp

import "errors"

// Supported is false: there is no filter for this system.
const Supported = false

// Load fails.
func Load(Kernel, Filter) (answering bool, err error) { return false, errors.ErrUnsupported }

type listener struct{}

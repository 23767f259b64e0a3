// Package gocache keeps Go from answering a test out of its build cache.
package gocache

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/input"
)

// What `go clean -testcache` writes in the build cache, with a time that never comes.
const (
	ExpiryFile = "testexpire.txt"
	Expiry     = "4611686018427387904\n"
)

// ExpireTests expires the test results in our layer of Go's cache, so that tests behind a wrapper
// such as make really run. Without a cache there is nothing to expire.
func ExpireTests(open input.Opener, cache string) {
	path := filepath.Join(cache, ExpiryFile)
	if text, _ := input.File(open, path, int64(len(Expiry))); string(text) == Expiry {
		return
	}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC | unix.O_NOFOLLOW | unix.O_NONBLOCK
	if f, err := open(path, flags, 0o666); err == nil {
		_, _ = f.WriteString(Expiry) // a cached result is not counted as a pass either
		f.Close()
	}
}

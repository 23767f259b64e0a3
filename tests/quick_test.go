package tests

import (
	"strings"
	"sync"
	"testing"
)

// quickTests holds the names of the tests that called quick.
var quickTests sync.Map

// quick keeps a test, which calls it first, in `make quick`. That must take under a minute, so choose
// tests that cross much of the product in a second or two.
func quick(t *testing.T) {
	quickTests.Store(t.Name(), true)
}

// skipUnlessQuick is called for each world. So -short runs the quick tests and those that need no world:
// the boundary tests and the transcripts.
func skipUnlessQuick(t *testing.T) {
	name, _, _ := strings.Cut(t.Name(), "/")
	if _, isQuick := quickTests.Load(name); testing.Short() && !isQuick {
		t.Skip("left out by -short")
	}
}

package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// To a shell and to execvp, an empty PATH is the working directory, which is the checkout's.
func TestNoLaunchIsLeftWithAnEmptyPath(t *testing.T) {
	s := newScene(t)
	check := s.bin + "/check"
	text := rule(check) + "[[acquisition_exec.rule.prepare]]\nkeep = true\nargv = ['" + s.bin + "/build']\n"
	for _, path := range []string{"", ".:" + s.api + "/bin"} {
		s.env["PATH"] = path
		terms := s.plan(text, s.request(check)).Terms()
		assert.Equal(t, "/usr/bin:/bin", terms.Prepare[0].Env["PATH"], path)
		assert.Equal(t, "/usr/bin:/bin", terms.Command.Env["PATH"], path)
	}
}

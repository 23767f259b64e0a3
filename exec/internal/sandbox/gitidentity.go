package sandbox

import (
	"os"
	"path/filepath"

	"fornax-acquire-exec/internal/input"
)

// gitIdentity is made up. It goes in the global config, since variables would outrank a test's own `git config`.
const gitIdentity = "[user]\n\tname = Sandbox\n\temail = sandbox@example.invalid\n"

// WriteGitIdentity lets git commit from the new HOME that open finds at home. It replaces nothing: neither a config of
// the user's that the rule shows, nor what an earlier run has left.
func (v View) WriteGitIdentity(open input.Opener, home string) error {
	usersOwn := filepath.Join(Locate(v.Env, "XDG_CONFIG_HOME", ".config"), "git", "config")
	if v.NoToolchains || v.Shows(usersOwn) {
		return nil
	}
	file, err := open(filepath.Join(home, ".gitconfig"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return IfOutOfSpace(err)
	}
	defer file.Close()
	_, err = file.WriteString(gitIdentity)
	return err
}

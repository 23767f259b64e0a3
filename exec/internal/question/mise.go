package question

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"fornax-acquire-exec/internal/fspath"
)

// trustedByMise lists the directories of the checkout whose mise.toml the operator trusts. mise notes that under HOME
// and by path, so it would not hold in a sandbox.
func trustedByMise(checkout string) []string {
	var trusted []string
	for _, dir := range filepath.SplitList(os.Getenv("MISE_TRUSTED_CONFIG_PATHS")) {
		if filepath.IsAbs(dir) && fspath.Within(checkout, fspath.Real(dir)) {
			return []string{checkout}
		}
	}
	stateHome := cmp.Or(os.Getenv("XDG_STATE_HOME"), os.Getenv("HOME")+"/.local/state")
	store := filepath.Join(cmp.Or(os.Getenv("MISE_STATE_DIR"), stateHome+"/mise"), "trusted-configs")
	if route := fspath.Follow(store, checkout, fspath.LookAt); !route.Found || route.Steered {
		return nil
	}
	entries, _ := os.ReadDir(store) // then mise trusts nothing either
	for _, entry := range entries {
		link := filepath.Join(store, entry.Name())
		// In its paranoid mode mise trusts one content only, which a path cannot say.
		isByContent := fspath.LookAt(link + ".hash").Found
		if dir := fspath.LookAt(link).Target; dir != "" && fspath.Within(dir, checkout) && !isByContent {
			trusted = append(trusted, dir)
		}
	}
	slices.Sort(trusted)
	return trusted
}

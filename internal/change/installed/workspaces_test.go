package installed

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestPnpmsWorkspacesInEachStyle(t *testing.T) {
	for _, settings := range []string{
		"packages:\n  - apps/*\n  - '!apps/old'\n  - my-lib\n",
		"\uFEFFpackages: # ours\r\n- \"apps/*\" # all\r\n\r\n# - other\r\n- '!apps/old'\r\n- my-lib\r\nx:\r\n- other",
		"catalog:\n  packages: other\npackages: [apps/*, '!apps/old', my-lib]\n",
	} {
		worktree := fstest.MapFS{"pnpm-workspace.yaml": {Data: []byte(settings)}, "apps/bare/package.json": {}}
		for _, dir := range []string{"apps/web", "apps/old", "my-lib", "other"} {
			worktree[dir+"/package.json"] = &fstest.MapFile{}
			worktree[dir+"/node_modules/dep/package.json"] = &fstest.MapFile{}
		}
		want := []string{"apps/web/node_modules", "my-lib/node_modules"}
		assert.Equal(t, want, OfWorkspaces(worktree, []string{"node_modules"}), settings)
		assert.Empty(t, OfWorkspaces(worktree, []string{"vendor"}))
	}
}

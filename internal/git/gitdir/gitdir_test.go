package gitdir

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/tests/gitscript"
)

const save = "; git commit -q --allow-empty -m more; "

func repoAfter(t *testing.T, script string) (Repo, string) {
	top := fspath.Real(t.TempDir())
	out := gitscript.Run(t, top, script)
	return Repo{Dir: top + "/.git", Common: top + "/.git"}, out
}

func TestModulesNeverLeadOutOfTheRepository(t *testing.T) {
	repo, _ := repoAfter(t, "mkdir -p .git/modules/lib elsewhere; ln -s ../../elsewhere .git/modules/link")
	assert.NotEmpty(t, repo.Modules("lib"))
	assert.Empty(t, repo.Modules("../../elsewhere"))
	assert.Empty(t, repo.Modules("link"))
}

func TestARepositoryOutsideTheRootsMustNameThisWorktree(t *testing.T) {
	_, top := repoAfter(t, "pwd -P; git init -q main; cd main"+save+
		"git worktree add -q ../root/linked; mkdir ../root/other; cp ../root/linked/.git ../root/other")
	allowed := fspath.Under(top + "/root")
	_, err := Find(top+"/root/linked", allowed)
	assert.NoError(t, err)
	_, err = Find(top+"/root/other", allowed)
	assert.ErrorContains(t, err, "outside the allowed roots")
}

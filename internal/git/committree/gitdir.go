package committree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
)

const objectsDir = ".git/objects"

// Borrowed returns what a run must be shown of the working tree's repository, as paths from the top of
// the checkout, so that git finds the history there. It is nothing that a run of the working tree does not see.
// A run is never shown a lender's objects, so a repository that borrows some gives it the commit alone.
func (l *Lister) Borrowed() []string {
	objects := filepath.Join(l.repo.Checkout(), objectsDir)
	if l.repo.Common == filepath.Dir(objects) && fspath.Real(objects) == objects && !l.repo.HasAlternates() {
		return []string{objectsDir}
	}
	return nil
}

// alternate returns the objects of a repository that lies outside the checkout, if a run can see them.
func (l *Lister) alternate() string {
	repo := l.repo
	if repo.BelongsTo(repo.Checkout()) && !repo.HasAlternates() {
		return repo.OwnObjects()
	}
	return ""
}

// writeGitDir makes a small repository whose HEAD is the module's commit, for suites that ask git.
func (l *Listing) writeGitDir(ctx context.Context, root *os.Root, m *module) error {
	files, err := l.lister.history(ctx, m)
	if err != nil {
		return err
	}
	files["HEAD"] = fmt.Appendln(nil, m.commit.Hash)
	if branch := l.lister.Branch; branch != "" && m.top == "" {
		files["HEAD"] = fmt.Appendf(nil, "ref: refs/heads/%s\n", branch)
		files["packed-refs"] = fmt.Appendf(nil, "%s refs/heads/%s\n%s", m.commit.Hash, branch, files["packed-refs"])
	}
	files["config"] = []byte(m.commit.Hash.Format().Config())
	files["index"] = encodeIndex(m.commit.Hash.Format(), m.index)
	gitDir := join(m.top, ".git")
	// Mkdir fails if the commit has anything of this name, however the file system compares names.
	for _, dir := range []string{gitDir, gitDir + "/refs", gitDir + "/objects"} {
		if err := root.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := root.MkdirAll(path.Dir(gitDir+"/"+name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(gitDir+"/"+name, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// history returns the files of a .git that lead to the commit's past, or else hold the commit alone.
func (l *Lister) history(ctx context.Context, m *module) (map[string][]byte, error) {
	alternate := l.alternate()
	if m.top != "" || alternate == "" && l.Borrowed() == nil {
		return commitAlone(ctx, m)
	}
	files := map[string][]byte{}
	if alternate != "" {
		files["objects/info/alternates"] = fmt.Appendln(nil, alternate)
	}
	for _, commit := range m.repo.Shallow() {
		files["shallow"] = fmt.Appendln(files["shallow"], commit)
	}
	if l.tags == nil {
		tags, err := l.repo.Tags(ctx)
		if err != nil {
			return nil, err
		}
		l.tags = &tags
	}
	files["packed-refs"] = []byte(*l.tags)
	return files, nil
}

// commitAlone gives git the commit and its trees, which is enough for it to see that nothing is changed.
func commitAlone(ctx context.Context, m *module) (map[string][]byte, error) {
	files := map[string][]byte{"shallow": fmt.Appendln(nil, m.commit.Hash)}
	kinds := map[git.Hash]git.Kind{m.commit.Hash: git.KindCommit}
	for _, tree := range m.trees {
		kinds[tree] = git.KindTree
	}
	var encoder git.LooseEncoder
	for hash, kind := range kinds {
		content, err := m.repo.Read(ctx, kind, hash, git.MaxInMemory)
		if err != nil {
			return nil, err
		}
		files[hash.LoosePath()] = encoder.Encode(kind, content)
	}
	return files, nil
}

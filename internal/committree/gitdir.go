package committree

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/gitobj"
)

const objectsDir = ".git/objects"

// Borrowed returns what a run must be shown of the working tree's repository, as paths from the top of
// the checkout, so that git finds the history there. It is nothing that a run of the working tree does not see.
func (r *Repository) Borrowed() []string {
	objects := filepath.Join(r.checkout, objectsDir)
	if r.store.Repo.Common == filepath.Dir(objects) && fspath.Real(objects) == objects {
		return []string{objectsDir}
	}
	return nil
}

// alternate returns the objects of a linked worktree's main repository, if a run can see them.
func (r *Repository) alternate() string {
	repo := r.store.Repo
	if repo.Linked(r.checkout) && r.allowed(repo.Common) && !fspath.Within(r.checkout, repo.Common) {
		return filepath.Join(repo.Common, "objects")
	}
	return ""
}

// writeGitDir makes a small repository whose HEAD is the module's commit, for suites that ask git.
func (l *Listing) writeGitDir(root *os.Root, m *module) error {
	files, err := l.history(m)
	if err != nil {
		return err
	}
	files["HEAD"] = fmt.Appendln(nil, m.commit.Hash)
	files["config"] = []byte("[core]\n\trepositoryformatversion = 0\n")
	files["index"] = encodeIndex(m.index)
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
func (l *Listing) history(m *module) (map[string][]byte, error) {
	alternate := l.repository.alternate()
	if m.top != "" || alternate == "" && l.repository.Borrowed() == nil {
		return commitAlone(m)
	}
	files := map[string][]byte{}
	if alternate != "" {
		files["objects/info/alternates"] = fmt.Appendln(nil, alternate)
	}
	for _, commit := range m.store.Repo.Shallow() {
		files["shallow"] = fmt.Appendln(files["shallow"], commit)
	}
	for name, hash := range m.store.Repo.Tags() {
		files["packed-refs"] = fmt.Appendln(files["packed-refs"], hash, name)
	}
	return files, nil
}

// commitAlone gives git the commit and its trees, which is enough for it to see that nothing is changed.
func commitAlone(m *module) (map[string][]byte, error) {
	files := map[string][]byte{"shallow": fmt.Appendln(nil, m.commit.Hash)}
	kinds := map[gitobj.Hash]gitobj.Kind{m.commit.Hash: gitobj.KindCommit}
	for _, tree := range m.trees {
		kinds[tree] = gitobj.KindTree
	}
	compressor := zlib.NewWriter(nil)
	for hash, kind := range kinds {
		content, err := m.store.Read(kind, hash, gitobj.MaxInMemory)
		if err != nil {
			return nil, err
		}
		var loose bytes.Buffer
		compressor.Reset(&loose)
		fmt.Fprintf(compressor, "%s %d\x00%s", kind, len(content), content)
		if err := compressor.Close(); err != nil {
			return nil, err
		}
		name := hash.String()
		files["objects/"+name[:2]+"/"+name[2:]] = loose.Bytes()
	}
	return files, nil
}

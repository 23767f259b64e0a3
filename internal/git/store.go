package git

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
)

// LoosePath is where a git directory keeps the object when it is in no pack.
func (h Hash) LoosePath() string { return "objects/" + string(h[:2]) + "/" + string(h[2:]) }

// A LooseEncoder makes the files of loose objects. Its zero value is ready for use.
type LooseEncoder struct{ compressor zlib.Writer }

// Encode returns the content of an object's file.
func (e *LooseEncoder) Encode(kind Kind, content []byte) []byte {
	var loose bytes.Buffer
	e.compressor.Reset(&loose)
	// Writing to memory does not fail.
	_, _ = e.compressor.Write(kind.Header(int64(len(content))))
	_, _ = e.compressor.Write(content)
	_ = e.compressor.Close()
	return loose.Bytes()
}

// Store adds an object to the private repository, where it can be read like any other until r is closed.
func (r *Repository) Store(kind Kind, content []byte) (Hash, error) {
	hash := r.format.HashOf(kind, content)
	err := r.writePrivate(hash.LoosePath(), r.encoder.Encode(kind, content))
	if errors.Is(err, fs.ErrPermission) { // git has stored it already, read-only
		return hash, nil
	}
	return hash, err
}

// StoreCommit stores a commit of a tree, with one parent.
func (r *Repository) StoreCommit(tree, parent Hash) (Hash, error) {
	const nobody = "nobody <> 0 +0000"
	return r.Store(KindCommit,
		fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %s\n\nedits\n", tree, parent, nobody, nobody))
}

// SetIndex replaces the private repository's index file.
func (r *Repository) SetIndex(index []byte) error { return r.writePrivate("index", index) }

// StoreIndex stores the private repository's index as a tree.
func (r *Repository) StoreIndex(ctx context.Context) (Hash, error) {
	output, err := r.run(ctx, r.withoutRefs, gitcmd.WriteTree, nil)
	if err != nil {
		return "", err
	}
	tree, ok := ParseHash(strings.TrimSpace(output))
	if !ok {
		return "", fmt.Errorf("git's answer %.100q cannot be read", output)
	}
	return tree, nil
}

func (r *Repository) writePrivate(name string, content []byte) error {
	call, err := r.withoutRefs()
	if err != nil {
		return err
	}
	return writeFile(call.GitDir, name, bytes.NewReader(content))
}

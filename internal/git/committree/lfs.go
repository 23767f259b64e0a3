package committree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

func openLFS(f file) (*os.File, error) {
	content, _, err := input.Open(input.Inside(f.module.repo.Common), f.pointer.Path())
	return content, err
}

// checkLFS finds out that a pointer's content has been fetched.
func (b *builder) checkLFS(f file) error {
	if f.pointer.Extended {
		return b.unsupported(f.path, "filter=lfs, with an extension")
	}
	content, err := openLFS(f)
	if err == nil {
		return content.Close()
	}
	where := ""
	if f.module.top != "" {
		where = " in the submodule " + f.module.top
	}
	return record.Because(record.TreeUnavailable, "%s needs the content of %q, which is in LFS and is not here",
		b.Commit().Hash.Short(), f.path).
		Try("fetch it with `git lfs fetch origin %s`%s", f.module.commit.Hash, where)
}

func copyLFS(w io.Writer, f file) error {
	content, err := openLFS(f)
	if err != nil {
		return err
	}
	defer content.Close()
	sum := sha256.New()
	if _, err := io.Copy(w, io.TeeReader(io.LimitReader(content, f.size), sum)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.pointer.SHA256 {
		return errors.New("its content in LFS does not match its name")
	}
	return nil
}

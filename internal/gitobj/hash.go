package gitobj

import (
	"github.com/go-git/go-git/v5/plumbing"

	"fornax-acquire-exec/internal/record"
)

// A Hash is an object's name.
type Hash = plumbing.Hash

// A Kind is an object's type.
type Kind = plumbing.ObjectType

// The kinds of object.
const (
	KindCommit = plumbing.CommitObject
	KindTree   = plumbing.TreeObject
	KindBlob   = plumbing.BlobObject
	KindTag    = plumbing.TagObject
)

// HashOf names an object. It uses the SHA-1 that detects known collision attacks, as git does.
func HashOf(kind Kind, content []byte) Hash { return plumbing.ComputeHash(kind, content) }

// ParseHash accepts exactly 40 hex digits.
func ParseHash(text string) (Hash, bool) { return plumbing.NewHash(text), plumbing.IsHash(text) }

// Recorded spells a commit's name as a record does.
func Recorded(commit Hash) record.Commit { return record.Commit(commit.String()) }

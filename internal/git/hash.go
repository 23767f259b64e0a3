package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"github.com/pjbgf/sha1cd"

	"fornax-acquire-exec/internal/record"
)

// A Hash is an object's whole name, in lower-case hex.
type Hash string

// ParseHash accepts exactly 40 or 64 hex digits.
func ParseHash(text string) (Hash, bool) {
	name, ok := record.ParseCommit(strings.ToLower(text))
	return Hash(name), ok && name.Full()
}

// Recorded spells a commit's name as a record does.
func (h Hash) Recorded() record.Commit { return record.Commit(h) }

// Short is h as people quote it.
func (h Hash) Short() string { return h.Recorded().Short() }

// Format is the hash function that gave h.
func (h Hash) Format() Format {
	if len(h) == 2*sha256.Size {
		return SHA256
	}
	return SHA1
}

// A Format is the hash function by which a repository names its objects.
type Format string

// The formats, as git's config spells them.
const (
	SHA1   Format = "sha1"
	SHA256 Format = "sha256"
)

// New returns the hash function. Its SHA-1 detects known collision attacks, as git's does.
func (f Format) New() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1cd.New()
}

// NewFast is New without the detection, at several times the speed.
func (f Format) NewFast() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// HashOf names an object.
func (f Format) HashOf(kind Kind, content []byte) Hash {
	sum := f.New()
	sum.Write(kind.Header(int64(len(content))))
	sum.Write(content)
	return Sum(sum)
}

// Config is the least that a repository of this format must have in its config.
func (f Format) Config() string {
	if f == SHA256 {
		return "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	return "[core]\n\trepositoryformatversion = 0\n"
}

// Sum returns the name of the object that was written to sum, after its header.
func Sum(sum hash.Hash) Hash { return Hash(hex.EncodeToString(sum.Sum(nil))) }

// A Kind is an object's type.
type Kind string

// The kinds of object.
const (
	KindCommit Kind = "commit"
	KindTree   Kind = "tree"
	KindBlob   Kind = "blob"
	KindTag    Kind = "tag"
)

// Header is what git puts before an object's content, to hash it or to store it.
func (k Kind) Header(size int64) []byte { return fmt.Appendf(nil, "%s %d\x00", k, size) }

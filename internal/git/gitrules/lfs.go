package gitrules

import (
	"strconv"

	"fornax-acquire-exec/internal/lazy"
)

// MaxPointerBytes bounds a blob that can be a pointer.
const MaxPointerBytes = 1024

// A Pointer is what git stores in place of a file that is kept in LFS.
type Pointer struct {
	// SHA256 is 64 lower-case hex digits.
	SHA256 string
	Size   int64
	// Extended is true if the stored object must first go through an LFS extension, which is a program.
	Extended bool
}

var pointerSyntax = lazy.Regexp(`^\s*version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n` +
	`((?:ext-.*\n)*)oid sha256:([0-9a-f]{64})\r?\nsize ([0-9]{1,18})\s*$`)

// ParsePointer returns false for a blob that is not a pointer.
func ParsePointer(blob []byte) (Pointer, bool) {
	if len(blob) > MaxPointerBytes {
		return Pointer{}, false
	}
	fields := pointerSyntax().FindSubmatch(blob)
	if fields == nil {
		return Pointer{}, false
	}
	size, err := strconv.ParseInt(string(fields[3]), 10, 64)
	return Pointer{Extended: len(fields[1]) > 0, SHA256: string(fields[2]), Size: size}, err == nil
}

// Path is where the content is kept, as seen from the repository's common directory.
func (p Pointer) Path() string {
	return "lfs/objects/" + p.SHA256[:2] + "/" + p.SHA256[2:4] + "/" + p.SHA256
}

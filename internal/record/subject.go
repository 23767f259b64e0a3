package record

import "strings"

// A Commit is a git commit's name, in lower-case hex.
type Commit string

// The lengths of a whole Commit.
const (
	SHA1Digits   = 40
	SHA256Digits = 64
)

// ParseCommit accepts 7 to 64 lower-case hex digits.
func ParseCommit(s string) (Commit, bool) {
	if len(s) < 7 || len(s) > SHA256Digits || strings.Trim(s, "0123456789abcdef") != "" {
		return "", false
	}
	return Commit(s), true
}

// Full reports whether c is as long as a whole SHA-1 or SHA-256.
func (c Commit) Full() bool { return len(c) == SHA1Digits || len(c) == SHA256Digits }

// Short is c as people quote it.
func (c Commit) Short() string { return string(c[:min(len(c), 12)]) }

// A TreeSource says where the code under test came from.
type TreeSource string

// The sources of a tree.
const (
	FromWorktree TreeSource = "worktree"
	FromCommit   TreeSource = "commit"
	// FromMerge is this side merged into a base that has moved on, and FromPatch a base with a patch applied.
	// Neither is evidence about a commit alone.
	FromMerge TreeSource = "merge"
	FromPatch TreeSource = "patch"
)

// MaxIgnored bounds Subject.Ignored.
const MaxIgnored = 200

// Subject is the code under test, as it was before the first run.
type Subject struct {
	// Source is empty in records that were made before commits could be run; those are of the working tree.
	Source       TreeSource `json:"source,omitempty"`
	Carried      []string   `json:"carried,omitempty"`
	Commit       Commit     `json:"commit,omitempty"`
	Branch       string     `json:"branch,omitempty"`
	Dirty        *bool      `json:"dirty"`
	IgnoredFiles *bool      `json:"ignored_files"`
	// Ignored lists the ignored paths that could take part in a run, other than dependencies and caches. It is nil if
	// nothing is ignored, and in records that are older than it is.
	Ignored          []string `json:"ignored,omitzero"`
	IgnoredTruncated bool     `json:"ignored_truncated,omitempty"`
	// Patch is the SHA-256 of the patch, if the source is one. Commit is then the base.
	Patch Digest `json:"patch_sha256,omitempty"`
	// Note names a difference, or says why Dirty is unknown.
	Note string `json:"note,omitempty"`
}

// Combined reports whether the code is a merge or a patched base, and so not that of Commit. It is false for nil.
func (s *Subject) Combined() bool {
	return s != nil && (s.Source == FromMerge || s.Source == FromPatch)
}

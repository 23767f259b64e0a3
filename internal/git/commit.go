package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// lastSecond is the end of the year 9998. JSON cannot hold a year of five digits.
const lastSecond = 253370764799

// A Commit is a parsed commit. Its author, date and subject are whatever its maker chose to say.
type Commit struct {
	Hash    Hash
	Tree    Hash
	Parents []Hash
	Author  string
	// Date is the author's. It is zero if it cannot be read.
	Date    time.Time
	Subject string
}

// Commit reads a commit.
func (r *Repository) Commit(hash Hash) (Commit, error) { return r.readCommit(r.ctx, hash) }

func (r *Repository) readCommit(ctx context.Context, hash Hash) (Commit, error) {
	content, err := r.Read(ctx, KindCommit, hash, maxStructure)
	if err != nil {
		return Commit{}, err
	}
	return parseCommit(hash, content)
}

// TreeOf returns the name of a commit's tree.
func (r *Repository) TreeOf(ctx context.Context, commit Hash) (Hash, error) {
	parsed, err := r.readCommit(ctx, commit)
	return parsed.Tree, err
}

// parseCommit takes, as git does, the tree from the first line and the parents from those right after it.
func parseCommit(hash Hash, content []byte) (Commit, error) {
	header, message, _ := strings.Cut(string(content), "\n\n")
	tree, header, ok := cutHashLine(header, "tree ")
	if !ok {
		return Commit{}, fmt.Errorf("commit %s is malformed", hash)
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	commit := Commit{Hash: hash, Tree: tree, Subject: strings.TrimSpace(subject)}
	for strings.HasPrefix(header, "parent ") {
		parent, rest, ok := cutHashLine(header, "parent ")
		if !ok {
			return Commit{}, fmt.Errorf("commit %s is malformed", hash)
		}
		commit.Parents = append(commit.Parents, parent)
		header = rest
	}
	line, _, _ := strings.Cut(header, "\n")
	if signature, ok := strings.CutPrefix(line, "author "); ok {
		end := strings.LastIndexByte(signature, '>') + 1
		commit.Author = signature[:end]
		commit.Date = parseDate(signature[end:])
	}
	return commit, nil
}

func cutHashLine(text, key string) (hash Hash, rest string, ok bool) {
	line, rest, _ := strings.Cut(text, "\n")
	value, hasKey := strings.CutPrefix(line, key)
	hash, isHash := ParseHash(value)
	return hash, rest, hasKey && isHash
}

// parseDate reads the seconds of "1700000000 +0100".
func parseDate(text string) time.Time {
	digits, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	seconds, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || seconds < 0 || seconds > lastSecond {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

package gitobj

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
)

const (
	// MaxHistory is the number of commits that one walk along parents may pass.
	MaxHistory  = 100_000
	maxRevision = 1024
	maxTagDepth = 10
)

// errBadRevision is returned for text that cannot name one commit, whatever is fetched.
var errBadRevision = errors.New("not a revision")

// Resolve returns the commit that a typed revision names in a checkout.
func Resolve(checkout string, allowed fspath.Filter, revision string) (record.Commit, error) {
	repo, err := Find(checkout, allowed)
	if err != nil {
		return "", err
	}
	store := repo.Open(allowed)
	defer store.Close()
	commit, err := store.Resolve(revision)
	if err != nil {
		return "", err
	}
	return Recorded(commit.Hash), nil
}

// Resolve reads a SHA, HEAD, a branch or a tag, followed by any number of ~N and ^N.
func (s *Store) Resolve(revision string) (Commit, error) {
	if len(revision) > maxRevision {
		return Commit{}, fmt.Errorf("%w: it is longer than the limit of %d bytes", errBadRevision, maxRevision)
	}
	parts := regexp.MustCompile(`^([^~^]+)((?:[~^][0-9]*)*)$`).FindStringSubmatch(revision)
	if parts == nil || !validRefName(parts[1]) {
		return Commit{}, fmt.Errorf("%w: give a SHA, HEAD, a branch or a tag, with ~N or ^ if need be", errBadRevision)
	}
	hash, err := s.named(parts[1])
	if err != nil {
		return Commit{}, err
	}
	commit, err := s.peel(hash)
	if err != nil {
		return Commit{}, err
	}
	for _, step := range regexp.MustCompile(`([~^])([0-9]*)`).FindAllStringSubmatch(parts[2], -1) {
		commit, err = s.step(commit, step[1], step[2])
		if err != nil {
			return Commit{}, err
		}
	}
	return commit, nil
}

// named looks a name up in git's order. Where git would warn that it is ambiguous, it refuses: else a
// tag that came with a stranger's repository could stand in for the branch or the SHA that was meant.
func (s *Store) named(name string) (Hash, error) {
	if hash, ok := ParseHash(name); ok {
		return hash, nil
	}
	if name == "HEAD" || name == "@" {
		hash, _, err := s.Repo.head()
		return hash, err
	}
	var meanings []string
	var found Hash
	for _, form := range []string{
		"%s", "refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD",
	} {
		ref := fmt.Sprintf(form, name)
		hash, _, err := s.Repo.follow("ref: " + ref)
		if errors.Is(err, errNoRef) || errors.Is(err, errBadFormat) { // git passes over a broken ref too
			continue
		}
		if err != nil {
			return Hash{}, err
		}
		if hash != found {
			meanings = append(meanings, ref)
			found = hash
		}
	}
	for _, hash := range s.commitsStartingWith(name) {
		if hash != found {
			meanings = append(meanings, hash.String())
			found = hash
		}
	}
	if len(meanings) == 0 {
		return Hash{}, fmt.Errorf("a branch, tag or commit of that name %w", ErrMissing)
	}
	if len(meanings) > 1 {
		return Hash{}, fmt.Errorf("%w: it could mean %s", errBadRevision, strings.Join(meanings, " or "))
	}
	return found, nil
}

func (s *Store) commitsStartingWith(prefix string) []Hash {
	if !regexp.MustCompile(`^[0-9a-fA-F]{4,39}$`).MatchString(prefix) {
		return nil
	}
	var commits []Hash
	for _, hash := range s.startingWith(strings.ToLower(prefix)) {
		if _, err := s.peel(hash); err == nil {
			commits = append(commits, hash)
		}
	}
	return commits
}

// peel follows annotated tags to their commit.
func (s *Store) peel(hash Hash) (Commit, error) {
	for range maxTagDepth {
		kind, content, err := s.read(hash, maxStructure)
		if err != nil {
			return Commit{}, err
		}
		if kind == KindCommit {
			return parseCommit(hash, content)
		}
		target, _, ok := cutHashLine(string(content), "object ")
		if kind != KindTag || !ok {
			return Commit{}, fmt.Errorf("%w: it names a %s, not a commit", errBadRevision, kind)
		}
		hash = target
	}
	return Commit{}, fmt.Errorf("%w: tags nest deeper than the limit of %d", errBadRevision, maxTagDepth)
}

// step takes one ~N or ^N.
func (s *Store) step(commit Commit, operator, digits string) (Commit, error) {
	if digits == "" {
		digits = "1"
	}
	number, err := strconv.Atoi(digits)
	if err != nil || number > MaxHistory {
		return Commit{}, fmt.Errorf("%w: %s is past the limit of %d", errBadRevision, digits, MaxHistory)
	}
	if operator == "^" && number > 0 {
		return s.parent(commit, number)
	}
	for range number {
		commit, err = s.parent(commit, 1)
		if err != nil {
			return Commit{}, err
		}
	}
	return commit, nil
}

func (s *Store) parent(commit Commit, number int) (Commit, error) {
	if number > len(commit.Parents) {
		return Commit{}, fmt.Errorf("%w: %s has %s",
			errBadRevision, Recorded(commit.Hash).Short(), record.Plural(len(commit.Parents), "parent"))
	}
	return s.Commit(commit.Parents[number-1])
}

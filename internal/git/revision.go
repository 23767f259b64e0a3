package git

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"fornax-acquire-exec/internal/git/githead"
	"fornax-acquire-exec/internal/record"
)

const (
	maxRevision   = 1024
	maxNestedTags = 64
)

// Resolve returns the commit that git takes a typed revision for. Its errors are record.Results.
func (r *Repository) Resolve(revision string) (Commit, error) {
	commit, err := r.resolve(revision)
	if err == nil {
		return commit, nil
	}
	if result, ok := errors.AsType[record.Result](err); ok {
		return Commit{}, result
	}
	if errors.Is(err, ErrMissing) {
		return Commit{}, record.Because(record.UnknownCommit, "%.100q: %v", revision, err).Try("%s", r.historyHint())
	}
	return Commit{}, record.Because(record.BadCommit, "%.100q: %v", revision, err)
}

func (r *Repository) historyHint() string {
	if len(r.Shallow()) > 0 {
		return "this is a shallow clone: fetch its history with `git fetch --unshallow`"
	}
	return "check the name, or fetch it with `git fetch --tags origin`; a remote's branch is origin/NAME"
}

func (r *Repository) resolve(revision string) (Commit, error) {
	if len(revision) > maxRevision {
		return Commit{}, fmt.Errorf("not a revision: it is longer than the limit of %d bytes", maxRevision)
	}
	// The name is what comes before any operator. There is none in @{1} or :/text.
	name := regexp.MustCompile(`(?s)([~^:]|@\{).*`).ReplaceAllString(revision, "")
	hasBadName := name != "" && !githead.ValidRefName(name)
	if revision == "" || strings.ContainsFunc(revision, unicode.IsControl) || hasBadName {
		return Commit{}, errors.New("not a revision: give one commit, such as a SHA, a branch, a tag or HEAD~1")
	}
	if strings.Contains(revision, "@{") {
		if err := r.copyReflogs(); err != nil {
			return Commit{}, err
		}
	}
	if name != "" {
		if err := r.checkName(name); err != nil {
			return Commit{}, err
		}
	}
	found, err := r.lookUp(r.names, revision)
	if err != nil {
		return Commit{}, err
	}
	switch {
	case found[0].kind == KindTag:
		return r.peel(found[0].hash)
	case found[0].absent == nil:
		return r.Commit(found[0].hash)
	case len(r.Shallow()) > 0:
		return Commit{}, fmt.Errorf("that commit %w", ErrMissing)
	}
	return Commit{}, errors.New("not a revision: git finds no such commit")
}

// peel follows annotated tags to their commit. Git could, but would not check them against their hashes.
func (r *Repository) peel(tag Hash) (Commit, error) {
	for range maxNestedTags {
		content, err := r.Read(r.ctx, KindTag, tag, maxStructure)
		if err != nil {
			return Commit{}, err
		}
		object, rest, ok := cutHashLine(string(content), "object ")
		if !ok {
			return Commit{}, fmt.Errorf("tag %s is malformed", tag)
		}
		if !strings.HasPrefix(rest, "type tag\n") {
			return r.Commit(object)
		}
		tag = object
	}
	return Commit{}, fmt.Errorf("its tags are nested deeper than the limit of %d", maxNestedTags)
}

// checkName refuses a name without a meaning, and one with two, of which git only warns. Else a tag that came with
// a stranger's repository could stand in for the branch or the SHA that was meant.
func (r *Repository) checkName(name string) error {
	candidates := []string{name}
	hash, isHash := ParseHash(name)
	if unique := name == "HEAD" || name == "@" || isHash && hash.Format() == r.format; !unique {
		candidates = []string{
			"refs/" + name, "refs/tags/" + name, "refs/heads/" + name,
			"refs/remotes/" + name, "refs/remotes/" + name + "/HEAD", name,
		}
	}
	answers, err := r.lookUp(r.names, candidates...)
	if err != nil {
		return err
	}
	if regexp.MustCompile(`^[0-9a-fA-F]{4,}$`).MatchString(name) && len(candidates) > 1 {
		// Where there are no refs, the name can only be the start of a hash.
		abbreviated, err := r.lookUp(r.sizes, name)
		if err != nil {
			return err
		}
		if abbreviated[0].kind != KindBlob && abbreviated[0].kind != KindTree {
			candidates = append(candidates, "the commit "+string(abbreviated[0].hash))
			answers = append(answers, abbreviated[0])
		}
	}
	var meanings []string
	var hashes []Hash
	for i, found := range answers {
		if errors.Is(found.absent, errAmbiguous) {
			return fmt.Errorf("not a revision: it %w", errAmbiguous)
		}
		if found.absent == nil && !slices.Contains(hashes, found.hash) {
			meanings = append(meanings, candidates[i])
			hashes = append(hashes, found.hash)
		}
	}
	if len(meanings) == 0 {
		return fmt.Errorf("a branch, tag or commit of that name %w", ErrMissing)
	}
	if len(meanings) > 1 {
		return fmt.Errorf("not a revision: it could mean %s", strings.Join(meanings, " or "))
	}
	return nil
}

func (r *Repository) lookUp(git *catFile, names ...string) ([]answer, error) {
	answers := make([]answer, len(names))
	err := git.ask(r.ctx, names, func(i int, found answer, _ io.Reader) error {
		answers[i] = found
		return nil
	})
	return answers, err
}

// copyReflogs gives git what only a revision such as main@{1} needs.
func (r *Repository) copyReflogs() error {
	call, err := r.withRefs()
	if err != nil {
		return err
	}
	return r.copyInto(call, "logs")
}

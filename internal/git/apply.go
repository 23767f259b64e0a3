package git

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
)

// errUnsafePath is returned for a patch that names what no tree may hold.
var errUnsafePath = errors.New("it names .git, or a path outside the tree")

// misfits match what git says of a path that a patch does not fit.
var misfits = []string{
	`error: (.+): patch does not apply`,
	`error: (.+): does not exist in index`,
	`error: (.+): already exists in index`,
	`error: (.+): wrong type`,
	`error: '(.+)' appears as both a file and as a directory`,
}

// Apply applies a patch to the private repository's index. If it does not fit, Apply returns the first few paths
// at which it does not, and the index must not be used.
func (r *Repository) Apply(ctx context.Context, patch Patch) (conflicts []string, err error) {
	tooSlow := fmt.Errorf("applying it took more than the limit of %s", changePatience)
	ctx, cancel := context.WithTimeoutCause(ctx, changePatience, tooSlow)
	defer cancel()
	command := gitcmd.Apply
	if patch.unprefixed {
		command = gitcmd.ApplyUnprefixed
	}
	for _, diff := range patch.diffs {
		if _, err := r.run(ctx, r.withoutRefs, command, diff); err != nil {
			return conflictsOf(err)
		}
	}
	return nil, nil
}

// conflictsOf reads git's complaints, which are all that tells a patch that does not fit from one that is malformed.
func conflictsOf(err error) ([]string, error) {
	failure, ok := errors.AsType[gitFailure](err)
	if !ok {
		return nil, err
	}
	complaints := failure.complaints
	var paths []string
	for _, misfit := range misfits {
		for _, match := range regexp.MustCompile(misfit).FindAllStringSubmatch(complaints, -1) {
			paths = append(paths, match[1])
		}
	}
	isUnsafe := func(path string) bool { return !SafePath(path) }
	if slices.ContainsFunc(paths, isUnsafe) || strings.Contains(complaints, "error: invalid path '") {
		return nil, errUnsafePath
	}
	if len(paths) == 0 || strings.Contains(complaints, "error: cannot apply binary patch") {
		return nil, failure
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

package git

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/git/gitcmd"
)

// ErrUnsafePath is returned for a patch that names what no tree may hold.
var ErrUnsafePath = errors.New("it names .git, or a path outside the tree")

// Apply applies a patch to the private repository's index. If it does not fit, Apply returns the first few paths
// at which it does not, and the index must not be used.
func (r *Repository) Apply(ctx context.Context, patch Patch) (conflicts []string, err error) {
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
func conflictsOf(failure error) ([]string, error) {
	complaints := failure.Error()
	misfit := regexp.MustCompile(`(?m)error: (.+): (patch does not apply|does not exist in index|` +
		`already exists in index|wrong type)$`)
	var paths []string
	for _, match := range misfit.FindAllStringSubmatch(complaints, -1) {
		paths = append(paths, match[1])
	}
	isUnsafe := func(path string) bool { return !SafePath(path) }
	if slices.ContainsFunc(paths, isUnsafe) || strings.Contains(complaints, "error: invalid path '") {
		return nil, ErrUnsafePath
	}
	if len(paths) == 0 || strings.Contains(complaints, "error: cannot apply binary patch") {
		return nil, failure
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

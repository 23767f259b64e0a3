package attest

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// wholeCheckout is the path that admits every other.
const wholeCheckout = "."

// ignoredPaths returns the ignored paths that could have taken part in any step, and whether that is all of them.
// A record from before they were listed gives what it carried or, for a working tree, the whole checkout.
func ignoredPaths(r *document.Record) (paths []string, complete bool) {
	complete = true
	for _, part := range r.Parts() {
		switch s := part.Subject; {
		case s == nil:
		case s.Ignored != nil:
			paths = append(paths, s.Ignored...)
			complete = complete && !s.IgnoredTruncated
		case s.Source == record.FromCommit:
			paths = append(paths, s.Carried...)
		case s.IgnoredFiles == nil || *s.IgnoredFiles:
			paths = append(paths, wholeCheckout)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), complete
}

// CheckIgnored returns an error if an ignored path could have taken part in a run, and carry does not admit it.
func CheckIgnored(r *document.Record, carry []string) error {
	paths, complete := ignoredPaths(r)
	if !complete {
		return fmt.Errorf("more than %d ignored paths could have taken part, too many to list or to accept: "+
			"run the commit itself, with `rerun --at`", record.MaxIgnored)
	}
	switch lacking := notAdmitted(paths, carry); {
	case slices.Contains(lacking, wholeCheckout):
		return errors.New("an earlier release made it, and did not list the ignored files that could have " +
			"taken part: `--carry .` accepts any")
	case len(lacking) > 0:
		return fmt.Errorf("ignored files, which the commit lacks, could have taken part: `%s` accepts that",
			termtext.Command(carryFlags(lacking)))
	}
	return nil
}

// notAdmitted returns the paths that neither are one of carry, nor lie in one.
func notAdmitted(paths, carry []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return slices.ContainsFunc(carry, func(admitted string) bool {
			admitted = path.Clean(admitted)
			return admitted == wholeCheckout || strings.HasPrefix(path.Clean(name)+"/", admitted+"/")
		})
	})
}

func carryFlags(paths []string) []string {
	var flags []string
	for _, name := range paths {
		flags = append(flags, "--carry", name)
	}
	return flags
}

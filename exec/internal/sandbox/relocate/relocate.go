// Package relocate does for a tier without mounts what mounts do: it gives the command a copy of the
// checkout, and a HOME and caches of its own. They are at other paths than the user's.
package relocate

import (
	"os"
	"path/filepath"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/editable"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/exec/internal/sandbox/workcopy"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// Access is what the command must then be able to reach, besides its view.
type Access struct {
	Writable []string
	Readable []string
}

// Options say what is wanted besides a copy of the checkout.
type Options struct {
	NewHome bool
	// LinkSiblings makes ../library mean in the copy what it means in the checkout. It grants nothing.
	LinkSiblings bool
}

// Apply lays out the new places, and notes them in c.
func Apply(c *sandbox.Confinement, view sandbox.View, options Options) (Access, error) {
	if err := refuseExposedCredentials(view); err != nil {
		return Access{}, err
	}
	carried, err := workcopy.Carried(view.Spec)
	if err != nil {
		return Access{}, err
	}
	originals := referredTo(view.Spec, carried)
	if err := editable.Refuse(view, originals); err != nil {
		return Access{}, err
	}
	var access Access
	if options.NewHome {
		access, err = moveHome(c, view)
		if err != nil {
			return Access{}, err
		}
	}
	if !view.WritesInPlace() {
		c.Checkout = view.Dirs.CopyPath(c.HostCheckout)
		if err := (workcopy.Copy{View: view, Carried: carried, SeenAt: c.Checkout}).At(c.Checkout); err != nil {
			return Access{}, err
		}
		if options.LinkSiblings {
			linkSiblings(c.HostCheckout, c.Checkout)
		}
		access.Readable = append(access.Readable, originals...)
	}
	access.Writable = append(access.Writable, c.Checkout, view.Dirs.Reports())
	return access, nil
}

// refuseExposedCredentials refuses a run in the real checkout if git needs a file there that the run may not read.
// Landlock cannot show another in its place.
func refuseExposedCredentials(view sandbox.View) error {
	if view.Tier != record.Landlock || !view.WritesInPlace() {
		return nil
	}
	for _, path := range view.Dirs.Withheld() {
		if view.Shows(path) {
			return record.Because(record.SandboxUnavailable,
				"%s holds a credential, which the landlock tier cannot hide under write_tree", termtext.Word(path)).
				Try("take write_tree out of the rule, or the credential out of that file; " +
					"for actions/checkout, set persist-credentials: false")
		}
	}
	return nil
}

// HasSteps reports whether a run is a prepare step, or follows one.
func HasSteps(s sandbox.Spec) bool {
	return s.Stage != sandbox.Testing || s.Dirs.Kept != "" || fspath.LookAt(s.Dirs.InSite(scratch.StepsLayer)).Found
}

// referredTo lists what of the working tree a copy may refer to, as a virtualenv's scripts do.
func referredTo(s sandbox.Spec, carried []string) []string {
	if s.Dirs.Source == "" {
		return []string{s.Place.Checkout}
	}
	var paths []string
	for _, path := range carried {
		paths = append(paths, filepath.Join(s.Place.Checkout, path))
	}
	return paths
}

func linkSiblings(checkout, duplicate string) {
	entries, _ := os.ReadDir(filepath.Dir(checkout)) // then the command could not list them either
	for _, entry := range entries {
		sibling := filepath.Join(filepath.Dir(checkout), entry.Name())
		// The copy itself is there, and an earlier run may have made the rest.
		_ = os.Symlink(sibling, filepath.Join(filepath.Dir(duplicate), entry.Name()))
	}
}

package sandbox

import (
	"os"
	"path/filepath"

	"fornax-acquire-exec/internal/record"
)

// access is what a tier without mounts must let the command reach, besides its view.
type access struct {
	writable []string
	readable []string
}

// arrange does for a tier without mounts what mounts do: it gives the command a copy of the checkout,
// and a HOME and caches of its own. They are at other paths than the user's, so it changes the environment.
func (b *Box) arrange(spec Spec, v view, h host) (access, error) {
	carried, err := spec.carried(h)
	if err != nil {
		return access{}, err
	}
	if err := refuseEditableInstalls(spec, v, carried); err != nil {
		return access{}, err
	}
	reach := access{}
	if spec.Tier == record.Landlock || spec.hasSteps() {
		reach, err = b.moveHome(spec, v)
		if err != nil {
			return access{}, err
		}
	}
	if spec.copiesWithoutMounts() {
		if err := b.moveCheckout(spec, v, carried); err != nil {
			return access{}, err
		}
		reach.readable = append(reach.readable, spec.referredTo(carried)...)
	}
	reach.writable = append(reach.writable, b.Checkout, spec.Dirs.Reports())
	return reach, nil
}

// hasSteps reports whether this run is a prepare step, or follows one, in a tier without mounts.
func (s Spec) hasSteps() bool {
	return s.Stage != Testing || s.Dirs.Kept != "" || exists(s.Dirs.site(stepsLayer))
}

func (s Spec) copiesWithoutMounts() bool {
	return !s.writesInPlace() && (s.Tier == record.Landlock || s.needsArranging())
}

// needsArranging reports whether even the process tier cannot simply run in the user's directories.
func (s Spec) needsArranging() bool { return s.Dirs.Source != "" || s.CopyTree || s.hasSteps() }

// referredTo lists what of the working tree a copy may refer to, as a virtualenv's scripts do.
func (s Spec) referredTo(carried []string) []string {
	if s.Dirs.Source == "" {
		return []string{s.Place.Checkout}
	}
	var paths []string
	for _, path := range carried {
		paths = append(paths, filepath.Join(s.Place.Checkout, path))
	}
	return paths
}

func (b *Box) moveCheckout(spec Spec, v view, carried []string) error {
	b.Checkout = spec.Dirs.copyPath(b.known)
	copying := treeCopy{spec: spec, carried: carried, hidden: v.hidden, seenAt: b.Checkout}
	if err := copying.at(b.Checkout); err != nil {
		return err
	}
	b.Env = b.Paths(b.Env)
	if len(spec.Readable) > 0 || spec.Tier == record.Process {
		linkSiblings(b.known, b.Checkout)
	}
	return nil
}

// linkSiblings makes ../library mean in the copy what it means in the checkout. It grants nothing.
func linkSiblings(checkout, duplicate string) {
	entries, _ := os.ReadDir(filepath.Dir(checkout)) // then the command could not list them either
	for _, entry := range entries {
		sibling := filepath.Join(filepath.Dir(checkout), entry.Name())
		// The copy itself is there, and an earlier run may have made the rest.
		_ = os.Symlink(sibling, filepath.Join(filepath.Dir(duplicate), entry.Name()))
	}
}

// prepareProcess is the set-up of the process tier, which confines nothing.
func prepareProcess(spec Spec) (*Box, error) {
	box := newBox(spec)
	box.Protections.ProcessTree = SeesChildren()
	if !spec.needsArranging() {
		return box, nil
	}
	h := thisHost()
	if _, err := box.arrange(spec, planView(spec, h), h); err != nil {
		return nil, err
	}
	return box, nil
}

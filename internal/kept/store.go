// Package kept stores what keep steps added to the caches, for one checkout and rule each.
//
// An entry is a directory that never changes. Adding to one makes a new entry, from hard links and
// copies, which appears by one rename. So a run that is killed, or that runs beside another, leaves
// only whole entries. Whoever uses a directory holds a lock on it, and only an unlocked one is removed.
// The store's own directory is locked, briefly, by whoever locks or renames one of its entries.
package kept

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	// format is the version of an entry's layout. An entry of another is not used, and is removed.
	format       = 1
	manifestName = "entry.json"
	filesName    = "files"
	maxManifest  = 1 << 20
)

// A Store is the kept caches of one Fornax home.
type Store struct {
	Home home.Dir
	// Cap is the most bytes that it holds, apart from entries that are in use.
	Cap int64
}

func (s Store) dir() string { return s.Home.State("cache") }

// An Owner is what alone may use an entry.
type Owner struct {
	Checkout string `json:"checkout"`
	Rule     string `json:"rule"`
	// Steps stands for the rule's keep steps. Other steps would have stored other things.
	Steps record.Digest `json:"steps"`
}

// An Entry is one owner's caches.
type Entry struct {
	Owner
	Bytes    int64     `json:"bytes"`
	Files    int       `json:"files"`
	LastUsed time.Time `json:"last_used,omitzero"`
}

// A manifest is the file that makes a directory an entry.
type manifest struct {
	Format int `json:"format"`
	Entry
	Made time.Time `json:"made"`
	// Warmed says when the warm steps last ran, for each state of their inputs.
	Warmed map[record.Digest]time.Time `json:"warmed"`

	path string
}

func readManifest(path string) (manifest, error) {
	text, err := input.File(os.OpenFile, filepath.Join(path, manifestName), maxManifest)
	if err != nil {
		return manifest{}, err
	}
	m := manifest{path: path}
	if err := json.Unmarshal(text, &m); err != nil {
		return manifest{}, err
	}
	if m.Format != format {
		return manifest{}, fmt.Errorf("%s has format %d", path, m.Format)
	}
	info, err := os.Stat(path)
	if err != nil {
		return manifest{}, err
	}
	m.LastUsed = info.ModTime().UTC()
	return m, nil
}

// scan returns each owner's newest entry, the last used first, and the paths of all that is left over.
func (s Store) scan() (current []manifest, leftovers []string, err error) {
	names, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	var all []manifest
	for _, name := range names {
		path := filepath.Join(s.dir(), name.Name())
		m, err := readManifest(path)
		if err != nil || strings.HasPrefix(name.Name(), draftPrefix) {
			leftovers = append(leftovers, path)
			continue
		}
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b manifest) int { return b.Made.Compare(a.Made) })
	seen := map[Owner]bool{}
	for _, m := range all {
		if seen[m.Owner] {
			leftovers = append(leftovers, m.path)
			continue
		}
		seen[m.Owner] = true
		current = append(current, m)
	}
	slices.SortFunc(current, func(a, b manifest) int {
		return cmp.Or(b.LastUsed.Compare(a.LastUsed), b.Made.Compare(a.Made))
	})
	return current, leftovers, nil
}

// List returns the entries, the last used first.
func (s Store) List() ([]Entry, error) {
	current, _, err := s.scan()
	entries := []Entry{}
	for _, m := range current {
		entries = append(entries, m.Entry)
	}
	return entries, err
}

// Clear removes the entries of the owners that chosen picks, and returns them. One that is in use
// is given to no other run, and its files go at a later sweep.
func (s Store) Clear(chosen func(Owner) bool) ([]Entry, error) {
	cleared := []Entry{}
	err := s.sweep(func(m manifest) bool {
		if chosen(m.Owner) {
			cleared = append(cleared, m.Entry)
			return true
		}
		return false
	})
	return cleared, err
}

// evict removes the entries that were used longest ago, until the rest fit under the cap.
func (s Store) evict() error {
	var total int64
	return s.sweep(func(m manifest) bool {
		total += m.Bytes
		return total > s.Cap
	})
}

// sweep retires the entries that shouldRemove picks, given the last used first. Then it removes what is
// left over and not in use.
func (s Store) sweep(shouldRemove func(manifest) bool) error {
	claimed, err := s.claimLeftovers(shouldRemove)
	for _, dir := range claimed {
		err = errors.Join(err, os.RemoveAll(dir.Name()))
		dir.Close()
	}
	return err
}

func (s Store) claimLeftovers(shouldRemove func(manifest) bool) ([]*os.File, error) {
	guard, err := home.Lock(s.dir(), home.Exclusive)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	current, leftovers, err := s.scan()
	if err != nil {
		return nil, err
	}
	// The older entries go first, so that none can become its owner's newest again.
	for _, m := range current {
		if shouldRemove(m) {
			leftovers = append(leftovers, m.path)
		}
	}
	var claimed []*os.File
	for _, path := range leftovers {
		if err := retire(path); err != nil {
			return claimed, err
		}
		if dir, err := home.Lock(path, home.TryExclusive); err == nil {
			claimed = append(claimed, dir)
		}
	}
	return claimed, nil
}

// retire makes a directory no longer an entry, for good, before any of its files goes.
func retire(path string) error {
	if strings.HasPrefix(filepath.Base(path), draftPrefix) {
		return nil
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil //nolint:nilerr // it has gone, or is no directory and so no entry
	}
	defer dir.Close()
	err = os.Remove(filepath.Join(path, manifestName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return dir.Sync()
}

package kept

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	draftPrefix = ".draft-"
	// freshFor is how long the work of warm steps counts as done.
	freshFor = 24 * time.Hour
)

// A Lease keeps an owner's entry as it is until Release.
type Lease struct {
	store Store
	base  manifest
	held  *os.File // nil if the owner has no entry
}

// Lease finds the owner's entry. There need not be one.
func (s Store) Lease(owner Owner) (*Lease, error) {
	lease := &Lease{store: s, base: manifest{Entry: Entry{Owner: owner}}}
	guard, err := home.Lock(s.dir(), home.Exclusive)
	if errors.Is(err, fs.ErrNotExist) {
		return lease, nil
	}
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	current, _, err := s.scan()
	if err != nil {
		return nil, err
	}
	for _, m := range current {
		if m.Owner != owner {
			continue
		}
		lease.base = m
		lease.held, err = home.Lock(m.path, home.Shared)
		if err != nil {
			return nil, err
		}
		_ = os.Chtimes(m.path, time.Time{}, time.Now()) // if it fails, the entry is only evicted sooner
	}
	return lease, nil
}

// Dir holds one directory for each cache. It is empty if the owner has no entry.
func (l *Lease) Dir() string {
	if l.held == nil {
		return ""
	}
	return filepath.Join(l.base.path, filesName)
}

// Fresh reports whether the warm steps ran lately on these inputs.
func (l *Lease) Fresh(inputs record.Digest) bool {
	return isFresh(l.base.Warmed[inputs])
}

func isFresh(warmed time.Time) bool {
	age := time.Since(warmed)
	return 0 <= age && age < freshFor
}

// Release ends the lease, and evicts what is past the cap.
func (l *Lease) Release() error {
	if l.held != nil {
		l.held.Close()
	}
	return l.store.evict()
}

// Add makes the owner's next entry: the leased one, with the files of additions over it. Dir stays
// as it was. If warmed is not empty, it stands for the inputs on which the warm steps have just run.
//
// Of two runs that add at once, one wins. Their files are never mixed.
func (l *Lease) Add(ctx context.Context, additions string, warmed record.Digest) error {
	added, err := newFiles(ctx, additions, l.Dir(), l.store.Cap)
	if err != nil {
		return l.explain(err)
	}
	if len(added) == 0 && warmed == "" {
		return nil
	}
	dir, err := l.store.newDraft()
	if err != nil {
		return err
	}
	defer dir.Close()
	defer os.RemoveAll(dir.Name()) // once it is published, nothing has this name

	d := draft{files: filepath.Join(dir.Name(), filesName), room: l.store.Cap}
	if err := d.fill(ctx, additions, added, l.Dir()); err != nil {
		return l.explain(err)
	}
	if err := os.WriteFile(filepath.Join(dir.Name(), manifestName), l.nextManifest(d, warmed), 0o600); err != nil {
		return err
	}
	if err := flush(dir); err != nil {
		return err
	}
	return l.publish(dir.Name())
}

// explain also drops an entry that has outgrown the store, so that the next run starts a small one.
func (l *Lease) explain(err error) error {
	if !errors.Is(err, errNoRoom) {
		return err
	}
	_, err = l.store.Clear(func(owner Owner) bool { return owner == l.base.Owner })
	return errors.Join(fmt.Errorf("they are larger than max_cache, %s", input.Size(l.store.Cap)), err)
}

func (l *Lease) nextManifest(d draft, warmed record.Digest) []byte {
	next := manifest{
		Format: format,
		Entry:  Entry{Owner: l.base.Owner, Bytes: d.bytes, Files: d.count},
		Made:   time.Now().UTC(),
		Warmed: map[record.Digest]time.Time{},
	}
	maps.Copy(next.Warmed, l.base.Warmed)
	maps.DeleteFunc(next.Warmed, func(_ record.Digest, at time.Time) bool { return !isFresh(at) })
	if warmed != "" {
		next.Warmed[warmed] = next.Made
	}
	text, _ := json.Marshal(next) // strings, numbers and the present time always encode
	return text
}

func (s Store) newDraft() (*os.File, error) {
	if err := s.Home.MakeState(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return nil, err
	}
	guard, err := home.Lock(s.dir(), home.Exclusive)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	path, err := os.MkdirTemp(s.dir(), draftPrefix)
	if err != nil {
		return nil, err
	}
	return home.Lock(path, home.Shared)
}

func (l *Lease) publish(draftPath string) error {
	guard, err := home.Lock(l.store.dir(), home.Exclusive)
	if err != nil {
		return err
	}
	defer guard.Close()
	if l.held != nil {
		if _, err := readManifest(l.base.path); err != nil {
			return nil //nolint:nilerr // it was cleared or replaced meanwhile, and must not come back
		}
	}
	return os.Rename(draftPath, filepath.Join(l.store.dir(), rand.Text()))
}

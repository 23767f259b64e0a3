// Package approvals keeps the operator's standing yes to one command of one checkout.
package approvals

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	version = 1
	folder  = "approvals"
	maxFile = 1 << 20
)

// An ID names an approval. It follows from the checkout and the argv.
type ID string

// An Approval is an exact grant.
type Approval struct {
	Version    int           `json:"version"`
	ID         ID            `json:"id"`
	Checkout   string        `json:"checkout"`
	ArgvSHA256 record.Digest `json:"argv_sha256"`
	// Argv is for people, with secrets masked. Only the digest is matched.
	Argv       []string  `json:"argv"`
	ApprovedAt time.Time `json:"approved_at"`
}

// For returns the approval that would cover argv in a checkout, given by its real path.
func For(checkout string, argv []string) Approval {
	digest := record.Sum([]byte(strings.Join(argv, "\x00"))) // no word has a NUL
	id := ID(record.Sum([]byte(checkout + "\x00" + string(digest)))[:16])
	return Approval{Version: version, ID: id, Checkout: checkout, ArgvSHA256: digest}
}

// A Store is the approvals in one home, a file each.
type Store struct{ Home home.Dir }

func (s Store) path(id ID) string { return s.Home.State(folder, string(id)+".json") }

func (s Store) read(id ID) (Approval, error) {
	data, err := input.File(os.OpenFile, s.path(id), maxFile)
	if err != nil {
		return Approval{}, err
	}
	var a Approval
	if err := json.Unmarshal(data, &a); err != nil {
		return Approval{}, err
	}
	if a.Version != version {
		return Approval{}, fmt.Errorf("format version %d is not known to this release", a.Version)
	}
	return a, nil
}

// Has reports whether the operator gave this approval. A file that cannot be read gives none.
func (s Store) Has(want Approval) bool {
	got, err := s.read(want.ID)
	if err != nil || s.Home.CheckState() != nil {
		return false
	}
	return got.Checkout == want.Checkout && got.ArgvSHA256 == want.ArgvSHA256
}

// Add stores an approval.
func (s Store) Add(a Approval) error {
	a.ApprovedAt = time.Now().UTC()
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	if err := s.Home.MakeState(); err != nil {
		return err
	}
	if err := os.MkdirAll(s.Home.State(folder), 0o700); err != nil {
		return err
	}
	if err := home.Create(s.path(a.ID), data); err != nil && !s.Has(a) {
		return err
	}
	return nil
}

func (s Store) ids() ([]ID, error) {
	entries, err := os.ReadDir(s.Home.State(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []ID
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			ids = append(ids, ID(id))
		}
	}
	return ids, err
}

// List returns the approvals, newest first.
func (s Store) List() ([]Approval, error) {
	ids, err := s.ids()
	if err != nil {
		return nil, err
	}
	all := make([]Approval, len(ids))
	for i, id := range ids {
		all[i], err = s.read(id)
		if err != nil {
			return nil, fmt.Errorf("approval %s cannot be read, so revoke it: %w", id, err)
		}
	}
	slices.SortFunc(all, func(a, b Approval) int { return b.ApprovedAt.Compare(a.ApprovedAt) })
	return all, nil
}

// Revoke removes the one approval whose ID starts with prefix.
func (s Store) Revoke(prefix string) (ID, error) {
	ids, err := s.ids()
	if err != nil {
		return "", err
	}
	ids = slices.DeleteFunc(ids, func(id ID) bool { return prefix == "" || !strings.HasPrefix(string(id), prefix) })
	if len(ids) != 1 {
		return "", fmt.Errorf("%d approvals have an ID that starts with %q; `approvals list` shows them",
			len(ids), prefix)
	}
	return ids[0], os.Remove(s.path(ids[0]))
}

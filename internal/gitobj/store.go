package gitobj

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
)

const (
	// maxStructure bounds a commit, a tree or a tag.
	maxStructure = 32 << 20
	// MaxInMemory bounds a file that has to be held whole, such as one that is stored as a delta.
	MaxInMemory = 128 << 20
	// maxListed bounds the names that are read from one of the store's directories.
	maxListed  = 20_000
	maxMatches = 16
)

// ErrMissing is returned for what a fetch may bring.
var ErrMissing = errors.New("is not in the repository")

// emptyTree is the one object that git knows without storing it.
var emptyTree = HashOf(KindTree, nil)

var errWrongHash = errors.New("its content does not match its name")

// A Store reads a repository's objects, from many goroutines at once. go-git's storage would do it,
// but it trusts the sizes in a pack, loads whole indexes and can block on a FIFO.
type Store struct {
	Repo   Repo
	dirs   []*os.Root
	packs  []*pack
	bases  cache[wholeObject]
	blocks cache[[]byte]
	// partial is true of a clone that was made with --filter.
	partial bool
}

// An object is a stored object whose header has been read. Nothing about it is checked yet.
type object struct {
	kind    Kind
	size    int64
	content io.ReadCloser
}

// Open opens the repository's own objects, and those that it borrows from inside the allowed roots.
func (r Repo) Open(allowed fspath.Filter) *Store {
	store := &Store{Repo: r}
	own := filepath.Join(r.Common, "objects")
	alternates, _ := readIn(r.Common, "objects/info/alternates", maxPointer) // without the file there are none
	for line := range strings.Lines(own + "\n" + string(alternates)) {
		dir := fspath.Real(fspath.Join(own, strings.TrimSpace(line)))
		opened := slices.ContainsFunc(store.dirs, func(root *os.Root) bool { return root.Name() == dir+"/" })
		if !opened && (dir == own || allowed(dir)) {
			store.add(dir)
		}
	}
	return store
}

// add makes the objects under a directory readable. What cannot be opened holds no objects.
func (s *Store) add(dir string) {
	root, err := os.OpenRoot(dir + "/")
	if err != nil {
		return
	}
	s.dirs = append(s.dirs, root)
	for _, name := range listNames(root, "pack") {
		if strings.HasSuffix(name, ".promisor") {
			s.partial = true
		}
		stem, isIndex := strings.CutSuffix(name, ".idx")
		if !isIndex {
			continue
		}
		if p, err := s.openPack(root, "pack/"+stem); err == nil {
			s.packs = append(s.packs, p)
		}
	}
}

// Close releases the store's files.
func (s *Store) Close() {
	for _, p := range s.packs {
		p.close()
	}
	for _, root := range s.dirs {
		root.Close()
	}
}

// Partial reports whether the repository is a partial clone, which fetches objects when git needs them.
func (s *Store) Partial() bool { return s.partial }

// Read returns an object of that kind and at most limit bytes, once it has hashed to its name.
func (s *Store) Read(kind Kind, hash Hash, limit int64) ([]byte, error) {
	found, content, err := s.read(hash, limit)
	if err != nil {
		return nil, err
	}
	if found != kind {
		return nil, fmt.Errorf("object %s is a %s, not a %s", hash, found, kind)
	}
	return content, nil
}

func (s *Store) read(hash Hash, limit int64) (Kind, []byte, error) {
	if hash == emptyTree {
		return KindTree, nil, nil
	}
	found, err := s.open(hash)
	if err != nil {
		return 0, nil, unreadable(hash, err)
	}
	defer found.content.Close()
	content, err := readExactly(found.content, found.size, limit)
	if err != nil {
		return 0, nil, unreadable(hash, err)
	}
	if HashOf(found.kind, content) != hash {
		return 0, nil, unreadable(hash, errWrongHash)
	}
	return found.kind, content, nil
}

// Size returns the size that an object claims, without reading it all. CopyBlob holds it to that.
func (s *Store) Size(hash Hash) (int64, error) {
	for _, p := range s.packs {
		if offset, ok := p.index.find(hash); ok {
			size, err := p.size(offset)
			return size, unreadable(hash, err)
		}
	}
	found, err := s.openLoose(hash)
	if err != nil {
		return 0, unreadable(hash, err)
	}
	defer found.content.Close()
	return found.size, nil
}

// CopyBlob writes a blob of the given size to w. After an error, what was written must not be used.
func (s *Store) CopyBlob(w io.Writer, hash Hash, size int64, buffer []byte) error {
	found, err := s.open(hash)
	if err != nil {
		return unreadable(hash, err)
	}
	defer found.content.Close()
	hasher := plumbing.NewHasher(KindBlob, size)
	content := io.TeeReader(io.LimitReader(found.content, size), hasher)
	if _, err := io.CopyBuffer(w, content, buffer); err != nil {
		return unreadable(hash, err)
	}
	if hasher.Sum() != hash {
		return unreadable(hash, errWrongHash)
	}
	return nil
}

func (s *Store) open(hash Hash) (object, error) {
	for _, p := range s.packs {
		if offset, ok := p.index.find(hash); ok {
			return p.open(offset)
		}
	}
	return s.openLoose(hash)
}

// startingWith returns some of the objects whose names begin with at least four lower-case hex digits.
func (s *Store) startingWith(prefix string) []Hash {
	var hashes []Hash
	for _, p := range s.packs {
		hashes = append(hashes, p.index.startingWith(prefix)...)
	}
	for _, root := range s.dirs {
		for _, name := range listNames(root, prefix[:2]) {
			hash, ok := ParseHash(prefix[:2] + name)
			if ok && strings.HasPrefix(name, prefix[2:]) {
				hashes = append(hashes, hash)
			}
		}
	}
	slices.SortFunc(hashes, func(a, b Hash) int { return bytes.Compare(a[:], b[:]) })
	hashes = slices.Compact(hashes)
	return hashes[:min(len(hashes), maxMatches)]
}

// unreadable names the object in an error. It passes nil on.
func unreadable(hash Hash, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, ErrMissing) {
		return fmt.Errorf("object %s %w", hash, err)
	}
	return fmt.Errorf("object %s cannot be read: %w", hash, err)
}

func readExactly(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, fmt.Errorf("it is larger than the limit of %s", input.Size(limit))
	}
	content := make([]byte, size)
	_, err := io.ReadFull(r, content)
	return content, err
}

// listNames lists a directory, or nothing if it cannot. It never blocks on a FIFO.
func listNames(root *os.Root, name string) []string {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxListed)
	return names
}

package committree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git"
	"fornax-acquire-exec/internal/git/gitrules"
	"fornax-acquire-exec/internal/git/subject"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// The limits of what differs between the working tree and its commit.
const (
	maxChangedFiles = 100_000
	maxChangedBytes = 256 << 20
)

var errTooMuchChanged = record.Because(record.TreeUnavailable,
	"the working tree's changed and untracked files are past the limit of %d, or of %s",
	maxChangedFiles, input.Size(maxChangedBytes)).
	Try("list dependencies and build output in a committed .gitignore, or name them with --carry")

// A snapshot finds how the working tree differs from its commit.
type snapshot struct {
	head     *Listing
	checkout *os.Root
	// unread has the absolute paths that are never opened.
	unread []string
	// autoCRLF has the core.autocrlf of each module.
	autoCRLF map[*module]bool
	// found has the paths to read. Their mode says only whether they are links.
	found []file

	bytes atomic.Int64
	mutex sync.Mutex
	// edits starts by deleting each of the commit's files.
	edits map[string]file
}

// Worktree returns the working tree as it now is, given the listing of its HEAD: the tracked files, and the
// untracked ones that no committed .gitignore ignores. Only those that differ are held in memory. It follows no
// link. The hidden paths, which are absolute, and the carried ones are not read, and stay as l has them.
func (l *Listing) Worktree(ctx context.Context, hidden, carried []string) (*Listing, error) {
	tooSlow := fmt.Errorf("reading its files took more than the limit of %s", writePatience)
	ctx, cancel := context.WithTimeoutCause(ctx, writePatience, tooSlow)
	defer cancel()
	s := &snapshot{head: l, autoCRLF: map[*module]bool{}, edits: make(map[string]file, len(l.files))}
	for _, secret := range hidden {
		s.unread = append(s.unread, fspath.Real(secret))
	}
	for _, name := range carried {
		s.unread = append(s.unread, l.lister.repo.Checkout()+"/"+name)
	}
	for _, m := range l.modules {
		s.autoCRLF[m] = m.repo.AutoCRLF()
	}
	for _, f := range l.files {
		s.edits[f.path] = file{}
	}
	worktree, err := s.take(ctx)
	if err != nil {
		return nil, resultOr(err, record.Because(record.TreeUnavailable, "the working tree cannot be read: %v", err))
	}
	return worktree, nil
}

func (s *snapshot) take(ctx context.Context) (*Listing, error) {
	checkout, err := os.OpenRoot(s.head.lister.repo.Checkout())
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	s.checkout = checkout
	if err := s.walk(ctx, "", nil, false); err != nil {
		return nil, err
	}
	readBatch := func(ctx context.Context, batch []file) error { return forEach(ctx, checkout, batch, s.compare) }
	if err := inBatches(ctx, s.found, readBatch); err != nil {
		return nil, err
	}
	worktree := s.head.edited(s.edits)
	return worktree, worktree.checkEdits()
}

func (s *snapshot) walk(ctx context.Context, dir string, ignores *gitrules.Ignores, ignored bool) error {
	if strings.Count(dir, "/") >= maxDepth {
		return errTooDeep
	}
	present, err := fs.ReadDir(s.checkout.FS(), path.Clean(dir))
	if err != nil {
		return err
	}
	if m := s.head.rules[dir].module; dir != "" && m != nil && m.top == dir {
		if len(present) == 0 { // a submodule that is not checked out
			s.keep(dir)
			return nil
		}
		ignores = nil
		ignored = false
	}
	ignores, err = s.head.ignoresOf(ctx, dir, ignores)
	if err != nil {
		return err
	}
	for _, entry := range present {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		name := join(dir, entry.Name())
		isIgnored := ignored || ignores.Match(name, entry.IsDir())
		isTracked := entry.IsDir() && s.head.hasDir(name) || !entry.IsDir() && s.head.hasFile(name)
		switch {
		case slices.Contains(s.unread, s.checkout.Name()+"/"+name):
			s.keep(name)
		case isGitDir(entry.Name()) || isIgnored && !isTracked:
		case entry.IsDir():
			if err := s.walk(ctx, name, ignores, isIgnored); err != nil {
				return err
			}
		case entry.Type() == fs.ModeSymlink:
			s.found = append(s.found, file{path: name, version: version{mode: git.ModeSymlink}})
		case entry.Type().IsRegular() && (isTracked || !subject.IsLeftover(s.checkout.Name(), name)):
			s.found = append(s.found, file{path: name})
		}
		if len(s.found) > len(s.head.files)+maxChangedFiles {
			return errTooMuchChanged
		}
	}
	return nil
}

// ignoresOf adds a directory's .gitignore, as l has it, to the rules of its parent.
func (l *Listing) ignoresOf(ctx context.Context, dir string, outer *gitrules.Ignores) (*gitrules.Ignores, error) {
	rules := l.fileAt(join(dir, ".gitignore"))
	if !rules.mode.IsFile() {
		return outer, nil
	}
	text, err := rules.blob(ctx, gitrules.MaxRuleBytes)
	if err != nil {
		return nil, err
	}
	return outer.With(dir, text)
}

// keep leaves a file or a directory as the commit has it.
func (s *snapshot) keep(name string) {
	delete(s.edits, name)
	for _, f := range s.head.filesUnder(name) {
		delete(s.edits, f.path)
	}
}

func (s *snapshot) compare(ctx context.Context, parent int, found file) error {
	read := s.readFile
	if found.mode == git.ModeSymlink {
		read = s.readLink
	}
	now, err := read(ctx, parent, found.path)
	if err != nil {
		return err
	}
	if s.bytes.Add(int64(len(now.content))) > maxChangedBytes {
		return errTooMuchChanged
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if now.alike(s.head.fileAt(now.path)) {
		delete(s.edits, now.path)
	} else {
		s.edits[now.path] = now
	}
	return nil
}

func (s *snapshot) readLink(_ context.Context, _ int, name string) (file, error) {
	target, err := s.checkout.Readlink(name)
	link := file{path: name, version: version{mode: git.ModeSymlink}, module: s.head.regularFileAt(name).module}
	return link.holding([]byte(target)), err
}

// readFile returns a regular file as `git add` would store it, but for new content in LFS, which stays as it is.
func (s *snapshot) readFile(ctx context.Context, parent int, name string) (file, error) {
	opened, info, err := input.Open(openAt(parent), path.Base(name))
	if err != nil {
		return file{}, err
	}
	defer opened.Close()
	f := s.head.regularFileAt(name)
	f.mode = git.ModeFile
	if info.Mode()&0o100 != 0 {
		f.mode = git.ModeExecutable
	}
	if f.hash != "" && f.size == info.Size() {
		if same, err := f.hasContent(io.NewSectionReader(opened, 0, f.size)); same || err != nil {
			return f, err
		}
	}
	content, err := input.Bytes(opened, git.MaxInMemory)
	if err != nil {
		return file{}, err
	}
	blob, err := s.checkIn(ctx, f, content)
	return f.holding(blob), err
}

func openAt(parent int) input.Opener {
	return func(name string, flags int, _ fs.FileMode) (*os.File, error) {
		fd, err := unix.Openat(parent, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		return os.NewFile(uintptr(fd), name), nil
	}
}

// hasContent compares content of the file's size with its blob, or with what its pointer names.
func (f file) hasContent(content io.Reader) (bool, error) {
	buffer := make([]byte, min(f.size+1, 64<<10))
	if f.pointer != nil {
		sum := sha256.New()
		_, err := io.CopyBuffer(sum, content, buffer)
		return hex.EncodeToString(sum.Sum(nil)) == f.pointer.SHA256, err
	}
	sum := f.hash.Format().NewFast()
	sum.Write(git.KindBlob.Header(f.size))
	_, err := io.CopyBuffer(sum, content, buffer)
	return git.Sum(sum) == f.hash, err
}

// checkIn converts line ends. Like git, it does not guess that a file is text if it was committed with CRLF.
func (s *snapshot) checkIn(ctx context.Context, committed file, content []byte) ([]byte, error) {
	conversion := committed.conversion
	if conversion.Text == gitrules.TextUnspecified && s.autoCRLF[committed.module] {
		conversion.Text = gitrules.TextAuto
	}
	converted := conversion.CheckIn(content)
	if conversion.Text != gitrules.TextAuto || committed.hash == "" || len(converted) == len(content) {
		return converted, nil
	}
	blob, err := committed.blob(ctx, git.MaxInMemory)
	if bytes.Contains(blob, []byte("\r\n")) {
		return content, err
	}
	return converted, err
}

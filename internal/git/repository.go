// Package git reads a checkout's repository by asking the host's git. Neither is trusted. Git runs confined, in
// a repository of our own making that borrows the checkout's objects, so it never sees the checkout's config,
// hooks or grafts. Every object that it gives us is checked against its hash, and every read has a limit.
package git

import (
	"context"
	"io/fs"
	"os"
	"sync"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/git/gitdir"
	"fornax-acquire-exec/internal/record"
)

// Options say which repository to open, and how to start git.
type Options struct {
	Checkout string
	Allowed  fspath.Filter
	// Scratch is an existing private directory. What is made there is the caller's to remove.
	Scratch string
	Start   gitcmd.Start
}

// A Repository is the repository of a checkout, or of one of its submodules. Objects may be read from many
// goroutines at once. All else is for one at a time.
type Repository struct {
	gitdir.Repo
	*session
	format Format
	// objectDirs has the repository's own object directory, and then those that it borrows from.
	objectDirs func() ([]string, error)
	// withoutRefs is the private repository that has none of the checkout's refs. New objects are stored there.
	withoutRefs func() (gitcmd.Call, error)
	// withRefs is the private repository that has copies of the refs.
	withRefs func() (gitcmd.Call, error)
	// contents and sizes run in a private repository without refs, where a name can only mean an object.
	contents, sizes, names *catFile
	trees                  treeCache
	encoder                LooseEncoder
}

// A session is what a repository shares with its submodules.
type session struct {
	ctx        context.Context
	options    Options
	submodules map[gitdir.Repo]*Repository

	// mutex is held while git is asked anything.
	mutex sync.Mutex
	// started has the processes that may be running, the oldest first.
	started []*catFile
}

// Open finds a checkout's repository. Git is started when it is first needed, and runs until Close or until ctx ends.
func Open(ctx context.Context, options Options) (*Repository, error) {
	repo, err := gitdir.Find(options.Checkout, options.Allowed)
	if err != nil {
		return nil, record.Because(record.BadCommit, "%s has no commits: %v", options.Checkout, err)
	}
	shared := &session{ctx: ctx, options: options, submodules: map[gitdir.Repo]*Repository{}}
	return shared.open(repo), nil
}

func (s *session) open(repo gitdir.Repo) *Repository {
	r := &Repository{Repo: repo, session: s, format: objectFormat(repo)}
	r.objectDirs = sync.OnceValues(r.findObjectDirs)
	r.withRefs = sync.OnceValues(r.makeWithRefs)
	r.withoutRefs = sync.OnceValues(r.makeWithoutRefs)
	r.contents = &catFile{session: s, command: gitcmd.Contents, private: r.withoutRefs}
	r.sizes = &catFile{session: s, command: gitcmd.Info, private: r.withoutRefs}
	r.names = &catFile{session: s, command: gitcmd.Info, private: r.withRefs}
	return r
}

// Submodule opens a submodule's repository. It is closed with r.
func (r *Repository) Submodule(repo gitdir.Repo) *Repository {
	if r.submodules[repo] == nil {
		r.submodules[repo] = r.open(repo)
	}
	return r.submodules[repo]
}

// Close ends every git that was started, for the submodules too.
func (r *Repository) Close() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, process := range r.started {
		process.close()
	}
	r.started = nil
}

// Checkout is the outermost checkout, also for a submodule.
func (r *Repository) Checkout() string { return r.options.Checkout }

// Allowed reports whether a real path lies in the allowed roots.
func (r *Repository) Allowed(path string) bool { return r.options.Allowed(path) }

// Partial reports whether the repository is a partial clone, whose missing objects git would fetch when needed.
func (r *Repository) Partial() bool {
	packs, _ := fs.Glob(os.DirFS(r.Common), "objects/pack/*.promisor") // the pattern is well-formed
	return len(packs) > 0
}

package tiers

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/gocache"
	"fornax-acquire-exec/exec/internal/sandbox/scratch"
	"fornax-acquire-exec/internal/record"
)

// show is a shell function that prints each file, or a dash for one that cannot be read.
const show = `show() { for f; do cat "$f" 2>/dev/null || echo -; echo; done; }; `

func TestStepsBuildOnEachOtherAndRunsDoNot(t *testing.T) {
	for _, copyTree := range []bool{false, true} {
		t.Run(fmt.Sprint("copy_tree=", copyTree), func(t *testing.T) {
			inTiers(t, record.Tiers, func(b *bench) {
				b.spec.CopyTree = copyTree
				b.write("old", "old")
				b.write("dir/gone", "gone")
				b.run(sandbox.Preparing, `pwd > where; echo first > built; echo home > ~/made; rm old`)
				require.NoError(b, b.spec.Dirs.Discard())
				b.run(sandbox.Preparing, `echo second >> built`)
				for range 2 {
					out := b.run(sandbox.Testing, show+`test "$(cat where)" = "$PWD"
						show built ~/made old dir/gone tested
						echo x > tested; echo x >> built; rm -r dir`)
					assert.Equal(b, "first second home - gone -", out)
					want := &record.Writes{Paths: []string{"built", "tested"}, Deleted: []string{"dir"}}
					assert.Equal(b, want, b.spec.Dirs.Writes())
					require.NoError(b, b.spec.Dirs.Discard())
				}
				assert.Equal(b, []string{"dir/gone", "old"}, filesIn(b.checkout))
				assert.NoFileExists(b, b.home+"/made")

				require.NoError(b, b.spec.Dirs.DiscardSite())
				assert.Empty(b, scratch.NonEmpty(b.spec.Dirs.Scratch))
			})
		})
	}
}

func TestSitesShareNothing(t *testing.T) {
	inTiers(t, confinedTiers, func(b *bench) {
		const script = show + `show made ~/made ~/.cache/go-build/made
			mkdir -p ~/.cache/go-build/; echo x | tee made ~/made > ~/.cache/go-build/made`
		for site, stage := range []sandbox.Stage{sandbox.Keeping, sandbox.Preparing, sandbox.Testing, sandbox.Keeping} {
			b.spec.Dirs.Site = site
			assert.Equal(b, "- - -", b.run(stage, script))
		}
	})
}

func TestLanesShareOnlyWhatWasPrepared(t *testing.T) {
	inTiers(t, []record.Tier{record.Namespaces}, func(b *bench) {
		b.write(b.home+"/.cargo/registry/crate", "")
		b.run(sandbox.Preparing, `echo step > ~/log`)
		for lane := range 2 {
			b.spec.Dirs.Lane = lane
			out := b.run(sandbox.Testing, `echo run | tee -a ~/log >> ~/.cargo/registry/crate
				cat ~/log ~/.cargo/registry/crate`)
			assert.Equal(b, "step run run", out)
		}
	})
}

func TestOnlyKeepStepsReachWhatIsKept(t *testing.T) {
	inTiers(t, record.Tiers, func(b *bench) {
		b.write("go.mod", "")
		b.write(b.home+"/go/pkg/mod/users@v1/file", "users")
		b.spec.Dirs.Kept = b.home + "/.fornax/kept"
		b.write(b.spec.Dirs.Kept+"/go-mod/kept@v1/file", "kept")
		const look = show + `cd ~/go/pkg/mod; show users@v1/file kept@v1/file new/first new/poison ~/wheel ~/steer; `

		assert.Equal(b, "users kept - - - -", b.run(sandbox.Keeping, look+`mkdir new; echo first > new/first
			echo wheel > ~/wheel; echo built > ~/.cache/go-build/entry-a`))
		assert.Equal(b, "users kept first - wheel -",
			b.run(sandbox.Preparing, look+`echo poison | tee new/poison ~/steer > new/first`))
		assert.Equal(b, "users kept first - wheel -", b.run(sandbox.Keeping, look+`echo second > new/second`))
		assert.Equal(b, "users kept poison poison wheel poison second built",
			b.run(sandbox.Testing, look+`cat new/second ~/.cache/go-build/entry-a; echo x > new/tested`))

		added := []string{"go-build/entry-a", "go-mod/new/first", "go-mod/new/second"}
		assert.Equal(b, added, filesIn(b.spec.Dirs.Additions()))
		assert.Equal(b, []string{"users@v1/file"}, filesIn(b.home+"/go/pkg/mod"))
		assert.Equal(b, []string{"go-mod/kept@v1/file"}, filesIn(b.spec.Dirs.Kept))
	})
}

func TestARunCannotWriteThroughToACache(t *testing.T) {
	inTiers(t, confinedTiers, func(b *bench) {
		b.write("go.mod", "")
		users := b.write(b.home+"/go/pkg/mod/users@v1/file", "good")
		b.spec.Dirs.Kept = b.home + "/.fornax/kept"
		kept := b.write(b.spec.Dirs.Kept+"/go-build/old-d", "good")
		b.write(b.home+"/.fornax/key", "secret")
		b.run(sandbox.Keeping, `printf good > ~/.cache/go-build/new-d`)
		added := b.spec.Dirs.Additions() + "/go-build/new-d"
		out := b.run(sandbox.Testing, fmt.Sprintf(show+`show %q
			for f in ~/go/pkg/mod/users@v1/file ~/.cache/go-build/*-d %q %q %q; do
				(echo poison > "$f") 2>/dev/null || true
			done`, b.home+"/.fornax/key", users, kept, added))
		assert.Equal(b, "-", out)
		for _, file := range []string{users, kept, added} {
			text, _ := os.ReadFile(file)
			assert.Equal(b, "good", string(text), file)
		}
	})
}

func TestAStepCannotSteerTheNextSetUp(t *testing.T) {
	inTiers(t, []record.Tier{record.Landlock}, func(b *bench) {
		b.spec.Dirs.Kept = b.top + "/kept"
		b.write(b.spec.Dirs.Kept+"/go-build/ab/entry", "")
		victim := filepath.Dir(b.write(b.top+"/victim/go-build/file", ""))
		b.run(sandbox.Keeping, `mkdir ~/wheels; touch ~/wheels/one`)
		b.run(sandbox.Preparing, fmt.Sprintf(`rm -r ~/wheels ~/.cache/go-build/ab; ln -s %[1]q ~/wheels
			ln -s %[1]q ~/.cache/go-build/ab; rm -r ~/.cache; ln -s %[1]q/.. ~/.cache`, victim))
		b.run(sandbox.Testing, "true")
		assert.Equal(b, []string{"go-build/file"}, filesIn(b.top+"/victim"))
	})
}

func TestSourceStandsInForTheCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for _, copyTree := range []bool{false, true} {
		t.Run(fmt.Sprint("copy_tree=", copyTree), func(t *testing.T) {
			inTiers(t, record.Tiers, func(b *bench) {
				dirs := &b.spec.Dirs
				b.spec.CopyTree = copyTree
				b.spec.WriteTree = copyTree // which must not let a run at Source
				b.spec.Readable = []string{b.top}
				dirs.Source = dirs.Scratch + "/source"
				dirs.Carried = []string{"web/node_modules", "web/node_modules/dep", "conf/.env", ".git/objects"}
				b.write(dirs.Source+"/code", "commit")
				b.write("code", "worktree")
				b.write("untracked", "untracked")
				b.write("web/node_modules/dep/index", "dep")
				b.write("conf/.env", "env")
				b.write(".git/objects/ab", "object")
				before := filesIn(b.checkout)

				b.run(sandbox.Preparing, `echo step > web/node_modules/made`)
				out := b.run(sandbox.Testing, show+`show code untracked web/node_modules/dep/index web/node_modules/made
					objects=$(cat .git/objects/info/alternates 2>/dev/null || echo .git/objects)
					show conf/.env "$objects/ab"; echo x | tee code conf/.env > web/node_modules/new`)
				assert.Equal(b, "commit - dep step env object", out)
				assert.Equal(b, []string{"code", "conf/.env", "web/node_modules/new"}, dirs.Writes().Paths)
				assert.Equal(b, before, filesIn(b.checkout))
				assert.Equal(b, []string{"code"}, filesIn(dirs.Source))
				assert.Equal(b, "commit", b.run(sandbox.Testing, "cat code"))
				if b.spec.Tier != record.Process {
					out := b.run(sandbox.Testing, fmt.Sprintf(show+`show %q/code`, b.checkout))
					assert.NotContains(b, out, "worktree")
				}
			})
		})
	}
}

func TestAnEditableInstallCannotStandInForSource(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	inTiers(t, []record.Tier{record.Landlock, record.Process}, func(b *bench) {
		b.spec.Dirs.Source = filepath.Dir(b.write(b.spec.Dirs.Scratch+"/source/code", ""))
		b.spec.Env["VIRTUAL_ENV"] = filepath.Dir(b.write(b.top+"/venv/pyvenv.cfg", ""))
		const packages = "/lib/python3.12/site-packages/"
		b.write(b.top+"/venv"+packages+"other.pth", b.checkout+"-other/src\n")
		b.run(sandbox.Testing, "true")

		b.spec.Dirs.Carried = []string{".venv"}
		b.write(".venv/pyvenv.cfg", "")
		for file, text := range map[string]string{
			b.top + "/venv" + packages + "__editable__.app.pth":       b.checkout + "/src\n",
			b.top + "/venv" + packages + "__editable___app_finder.py": "MAPPING = {'app': '" + b.checkout + "/app'}",
			b.home + "/.local" + packages + "app.egg-link":            b.checkout + "\n.",
			".venv" + packages + "app.pth":                            b.checkout,
		} {
			path := b.write(file, text)
			out, err := b.try(sandbox.Testing, "echo ran")
			require.Error(b, err, file)
			assert.Contains(b, out, "would make Python import the working tree")
			require.NoError(b, os.Remove(path))
		}
	})
}

func TestACopyIsLikeTheCheckout(t *testing.T) {
	inTiers(t, record.Tiers, func(b *bench) {
		b.spec.CopyTree = true
		b.spec.Hidden = []string{b.write("key.pem", "secret")}
		b.spec.Readable = []string{filepath.Dir(b.write("../library/file", "library"))}
		b.spec.Env["DATA"] = b.checkout + "/dir"
		old := b.write("dir/old", "old")
		require.NoError(b, os.Chmod(old, 0o640))
		require.NoError(b, os.Chtimes(old, longAgo, longAgo))
		require.NoError(b, os.Symlink(old, b.checkout+"/absolute"))
		require.NoError(b, os.Truncate(b.write("sparse", "data"), 1<<30))
		out := b.run(sandbox.Testing, `stat -c '%a %Y' dir/old; cat key.pem 2>/dev/null || true
			cat ../library/file; echo
			head -c4 sparse; echo; stat -c %s sparse; test $(stat -c %b sparse) -lt 1000
			echo new > absolute; cat "$DATA/old"; perl -e 'rename "dir", "moved" or die $!'`)
		assert.Equal(b, fmt.Sprint("640 ", longAgo.Unix(), " library data 1073741824 new"), out)
		assert.Equal(b, &record.Writes{Paths: []string{"moved/old"}, Deleted: []string{"dir"}}, b.spec.Dirs.Writes())
	})
}

func TestHomeIsEmptyButForItsToolchains(t *testing.T) {
	inTiers(t, confinedTiers, func(b *bench) {
		b.write("go.mod", "")
		b.write(b.home+"/.cache/go-build/00/old-a", "warm")
		b.write(b.home+"/.cache/go-build/"+gocache.ExpiryFile, "1\n")
		b.write(b.home+"/.tool-versions", "versions")
		b.write(b.home+"/.pyenv/bin/pyenv", "pyenv")
		b.write(b.home+"/.pyenv/notes", "secret")
		b.write(b.home+"/.cache/other", "secret")
		before := filesIn(b.home)
		const script = show + `cd; show .cache/go-build/00/old-a .tool-versions .pyenv/bin/pyenv .pyenv/notes
			show .cache/other made .cache/go-build/testexpire.txt
			echo made > made; echo 1 > .cache/go-build/testexpire.txt; mkdir -p .cache/a; mv -T .cache/a .cache/b`
		expired := strings.TrimSpace(gocache.Expiry)
		assert.Equal(b, "warm versions pyenv - - - "+expired, b.run(sandbox.Testing, script))
		assert.Equal(b, "warm versions pyenv - - made "+expired, b.run(sandbox.Testing, script))
		assert.Equal(b, before, filesIn(b.home))

		b.spec.Dirs.Site++
		b.write(b.home+"/.fornax-acquire-exec-home/made", "secret")
		assert.Equal(b, "warm versions pyenv - - - "+expired, b.run(sandbox.Testing, script))
	})
}

func TestASecretInACacheIsNotBroughtAlong(t *testing.T) {
	inTiers(t, confinedTiers, func(b *bench) {
		b.write("go.mod", "")
		b.write(b.home+"/.cache/go-build/plain", "plain")
		b.spec.Hidden = []string{b.write(b.home+"/.cache/go-build/key", "secret")}
		assert.Equal(b, "plain", b.run(sandbox.Testing, "cd ~/.cache/go-build; cat plain key 2>/dev/null || true"))
	})
}

func TestASecretInSharedMemoryIsOutOfSight(t *testing.T) {
	inTiers(t, confinedTiers, func(b *bench) {
		dir, err := os.MkdirTemp("/dev/shm", "fornax-test-")
		require.NoError(b, err)
		defer os.RemoveAll(dir)
		require.NoError(b, os.Chmod(dir, 0o755))
		b.spec.Hidden = []string{dir}
		key := b.write(dir+"/key", "secret")
		assert.Empty(b, b.run(sandbox.Testing, "cat "+key+" 2>/dev/null || true"))
	})
}

func TestOnlyTheInitOfNewNamespacesMapsItself(t *testing.T) {
	err := Backend(record.Namespaces).Enter(sandbox.Identity{PIDNamespace: "pid:[1]"})
	assert.ErrorContains(t, err, "not in namespaces of its own")
}

var longAgo = time.Unix(1_000_000_000, 0)

func TestOnlyALastingAnswerIsARefusal(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{
		syscall.EPERM: true, syscall.ENOSYS: true, syscall.EINVAL: true,
		syscall.ENOMEM: false, syscall.EAGAIN: false, syscall.EMFILE: false, syscall.EIO: false, syscall.EDQUOT: false,
	} {
		err := &fs.PathError{Op: "fork/exec", Err: errno}
		assert.Equal(t, want, errors.Is(Backend(record.Namespaces).StartError(err), sandbox.ErrRefused), errno)
		unchanged := Backend(record.Landlock).StartError(err)
		assert.NotErrorIs(t, unchanged, sandbox.ErrRefused, "starting it asks nothing of the host")
	}
}

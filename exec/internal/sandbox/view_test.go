package sandbox

import (
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/fspath"

	"github.com/stretchr/testify/assert"
)

// madeUpHost has the given files, by path and text. A text of "-> TARGET" makes a symlink, and "|" a FIFO.
func madeUpHost(files map[string]string) host {
	tree := fstest.MapFS{"usr/bin/sh": {}, "etc/passwd": {}, "src/app/code": {}, "home/u/.profile": {}}
	for path, text := range files {
		file := &fstest.MapFile{Data: []byte(text), Mode: 0o755}
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			file = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		} else if text == "|" {
			file = &fstest.MapFile{Mode: fs.ModeNamedPipe}
		}
		tree[path[1:]] = file
	}
	h := host{}
	h.node = func(path string) fspath.Node {
		info, err := tree.Lstat(filepath.Join(".", path))
		if err != nil {
			return fspath.Node{}
		}
		target, _ := tree.ReadLink(filepath.Join(".", path))
		return fspath.Node{Found: true, Mode: info.Mode(), Target: target}
	}
	resolve := func(path string) string { return filepath.Join(".", fspath.Follow(path, "/src/app", h.node).Real) }
	h.list = func(dir string) ([]fs.DirEntry, error) { return tree.ReadDir(resolve(dir)) }
	h.read = func(path string) ([]byte, error) { return tree.ReadFile(resolve(path)) }
	return h
}

func madeUpSpec(env environ.Env) Spec {
	all := environ.Env{"HOME": "/home/u"}
	maps.Copy(all, env)
	return Spec{Place: fspath.Place{Dir: "/src/app", Checkout: "/src/app"}, Env: all}
}

// sight says how a path appears in a view.
func sight(v View, path string) string {
	for _, hidden := range v.Masked {
		if fspath.Within(path, hidden) {
			return "unseen"
		}
	}
	if !v.Shows(path) {
		return "unseen"
	}
	return map[Kind]string{ReadOnly: "read", Cached: "cache", Checkout: "checkout"}[v.Paths[v.Nearest(path)]]
}

func TestView(t *testing.T) {
	type files = map[string]string
	for name, test := range map[string]struct {
		env      environ.Env
		readable []string
		hidden   []string
		// others are on the host besides the paths of want, which are empty files unless they are here too.
		others files
		want   files
	}{
		"an ordinary home": {
			want: files{
				"/usr/bin/sh": "read", "/src/app/code": "checkout", "/src/other/code": "unseen",
				"/home/u/.ssh/id": "unseen", "/home/u/.npmrc": "unseen", "/tmp/file": "unseen",
				"/home/u/.cache/go-build/00/x-a": "cache", "/home/u/.cache/browser/cookies": "unseen",
				"/home/u/go/pkg/mod/x": "cache", "/home/u/go/src/private": "unseen",
			},
		},
		"a tool's home that the checkout steers": {
			env:    environ.Env{"CARGO_HOME": "/src/app/cargo"},
			others: files{"/src/app/cargo": "-> /data/private"},
			want:   files{"/data/Private/bin/x": "unseen", "/data/Private/registry/cache/x": "unseen"},
		},
		"links in an install": {
			others: files{
				"/home/u/.pyenv/versions/linked":   "-> /opt/python",
				"/home/u/.pyenv/versions/wide":     "-> /opt",
				"/home/u/.pyenv/versions/steered":  "-> /src/app/python",
				"/home/u/.pyenv/versions/3.12/lib": "-> /data/lib",
				"/src/app/python":                  "-> /data/private",
			},
			want: files{
				"/opt/python/lib/x": "read", "/opt/python/pip.conf": "unseen", "/data/lib/x": "read",
				"/opt/lib/x": "unseen", "/data/Private/lib/x": "unseen",
			},
		},
		"a secret that holds the checkout": {
			hidden: []string{"/src"},
			want:   files{"/src/app/code": "checkout", "/src/key": "unseen"},
		},
		"only the parts of Gradle's home": {
			others: files{"/home/u/.gradle/gradle.properties": "org.gradle.daemon=false"},
			want: files{
				"/home/u/.gradle/init.d/repo.gradle": "unseen", "/home/u/.gradle/caches/8.5/scripts/init": "unseen",
				"/home/u/.gradle/caches/modules-2/x.jar": "cache", "/home/u/.gradle/gradle.properties": "read",
			},
		},
		"only the parts of a prefix, however it is reached": {
			env: environ.Env{"PATH": "/home/u/.nvm/versions/node/v20/bin:/opt/node/bin", "VIRTUAL_ENV": "/opt/venv"},
			want: files{
				"/home/u/.nvm/versions/node/v20/bin/node":       "read",
				"/home/u/.nvm/versions/node/v20/include/node/h": "read",
				"/home/u/.nvm/versions/node/v20/etc/npmrc":      "unseen",
				"/home/u/.nvm/versions/node/v18/lib/x":          "read",
				"/opt/node/bin/node":                            "read",
				"/opt/node/include/node/h":                      "read", "/opt/node/etc/npmrc": "unseen",
				"/opt/venv/lib/x": "read", "/opt/venv/pip.conf": "unseen",
				"/home/u/.pyenv/versions/3.12/lib/x": "read", "/home/u/.pyenv/versions/3.12/pip.conf": "unseen",
				"/home/u/.sdkman/candidates/gradle/8/lib/x":    "read",
				"/home/u/.sdkman/candidates/gradle/8/init.d/x": "unseen",
			},
		},
		"what an installer noted of its index": {
			env: environ.Env{"VIRTUAL_ENV": "/opt/private", "CONDA_PREFIX": "/opt/public"},
			others: files{
				"/opt/Private/pipx_metadata.json": "https://u:made-up@index",
				"/opt/Private/uv-receipt.toml":    "https://u:made-up@index",
			},
			want: files{
				"/opt/Private/pipx_metadata.json": "unseen", "/opt/Private/uv-receipt.toml": "unseen",
				"/opt/public/uv-receipt.toml": "read",
			},
		},
		"settings that mention a secret": {
			env: environ.Env{"MAVEN_HOME": "/opt/shipped", "M2_HOME": "/opt/edited"},
			others: files{
				"/home/u/.m2/settings.xml": "<Password>", "/home/u/.cargo/config.toml": "[build]",
				"/opt/shipped/conf/settings.xml": "<!-- a\npassword -->", "/opt/edited/conf/settings.xml": "<password>",
			},
			want: files{
				"/home/u/.m2/settings.xml": "unseen", "/home/u/.cargo/config.toml": "read",
				"/opt/shipped/conf/settings.xml": "read", "/opt/edited/conf/settings.xml": "unseen",
			},
		},
		"a tool's home under /usr": {
			env: environ.Env{"CARGO_HOME": "/usr/local/cargo"},
			want: files{
				"/usr/local/cargo/bin/cargo": "read", "/usr/local/cargo/registry/x": "cache",
				"/usr/local/cargo/x": "unseen",
			},
		},
		"readable adds, but not credentials or our own secrets": {
			readable: []string{"/home/u/.gradle/init.d", "/home/u/.cargo", "/data", "/home/u/.nvm"},
			hidden:   []string{"/data/key.pem"},
			want: files{
				"/home/u/.gradle/init.d/repo.gradle": "read", "/home/u/.cargo/extra": "read",
				"/home/u/.nvm/versions/node/v20/etc/npmrc": "read", "/home/u/.nvm/.npmrc": "unseen",
				"/home/u/.cargo/credentials.toml": "unseen", "/data/set": "read", "/data/key.pem": "unseen",
			},
		},
		"variables cannot show what is too wide": {
			env: environ.Env{"PATH": "/home/u:/opt:/:bin", "GOCACHE": "/home/u/.config", "GOPATH": "/usr"},
			want: files{
				"/home/u/.ssh/id": "unseen", "/opt/x": "unseen", "/home/u/.config/x": "unseen", "/usr/x": "read",
			},
		},
		"the checkout cannot steer": {
			env:      environ.Env{"PATH": "/src/app/link", "GOCACHE": "/src/app/link", "SSL_CERT_DIR": "/src/app/link"},
			readable: []string{"/src/app/link"},
			others:   files{"/src/app/link": "-> /home/u/.ssh"},
			want:     files{"/home/u/.ssh/id": "unseen"},
		},
		"programs bring their libraries, and FIFOs stay behind": {
			env:    environ.Env{"PATH": "/home/u/.local/bin:/usr/local/bin"},
			others: files{"/home/u/.local/bin/tool": "-> /opt/tool/bin/tool", "/usr/local/bin/pipe": "|"},
			want: files{
				"/opt/tool/bin/tool": "read", "/opt/tool/lib/x": "read", "/opt/tool/data": "unseen",
				"/home/u/.local/include/node/h": "read", "/home/u/.local/share/key": "unseen",
				"/usr/local/bin/pipe": "unseen",
			},
		},
		"go env -w moves a cache": {
			others: files{"/home/u/.config/go/env": "GOMODCACHE=/data/modules\n"},
			want:   files{"/data/modules/x": "cache", "/home/u/go/pkg/mod/x": "unseen"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			onHost := files{}
			for path := range test.want {
				onHost[path] = ""
			}
			maps.Copy(onHost, test.others)
			spec := madeUpSpec(test.env)
			spec.Readable = test.readable
			spec.Hidden = test.hidden
			before := maps.Clone(spec.Env)
			v := plan(spec, madeUpHost(onHost))
			for path, want := range test.want {
				assert.Equal(t, want, sight(v, path), path)
			}
			assert.Equal(t, before, spec.Env, "planning changes nothing")
		})
	}
}

func TestTheCheckoutPlacesNoToolHome(t *testing.T) {
	h := madeUpHost(map[string]string{"/src/app/cargo": "-> /home/u/.ssh", "/home/u/.ssh/id": ""})
	for _, tool := range plan(madeUpSpec(environ.Env{"CARGO_HOME": "/src/app/cargo"}), h).ToolHomes {
		assert.NotEqual(t, "/home/u/.ssh", tool.Real)
	}
}

func TestViewsHome(t *testing.T) {
	h := madeUpHost(map[string]string{"/home/link": "-> u"})
	for given, want := range map[string]string{
		"/home/u": "/home/u", "/home/link": "/home/u", "/nonexistent": "/nonexistent",
		"/": spareHome, "/usr/bin": spareHome, "": spareHome, "/src/app/home": spareHome,
	} {
		v := plan(madeUpSpec(environ.Env{"HOME": given}), h)
		assert.Equal(t, want, v.Home, given)
		assert.Equal(t, Private, v.Paths[want], given)
	}
}

func TestWhatIsNamedInAnOmittedDirectoryCanBeReached(t *testing.T) {
	h := madeUpHost(map[string]string{
		"/opt/go/bin/go": "", "/opt/go/pkg/tool/vet": "", "/opt/go/own/ca.pem": "", "/opt/go/own/key": "",
		"/opt/go/notes": "",
	})
	spec := madeUpSpec(environ.Env{"PATH": "/opt/go/bin"})
	spec.Readable = []string{"/opt/go/own/ca.pem"}
	want := map[string]Kind{
		"/etc": ReadOnly, "/usr": ReadOnly, "/home/u": Private, "/tmp": Private, "/var/tmp": Private,
		"/src/app": Checkout,
		"/opt/go":  ReadOnly, "/opt/go/notes": Omitted, "/opt/go/own": Private, "/opt/go/own/ca.pem": ReadOnly,
	}
	assert.Equal(t, want, plan(spec, h).Paths)
}

func TestACacheThatCannotBeMadeIsMoved(t *testing.T) {
	for given, want := range map[string]string{
		"/usr/missing":   "/home/u/.caches/go-build",
		"/data/missing":  "/home/u/.caches/go-build",
		"/tmp/missing":   "/tmp/missing",
		"/src/app/cache": "/src/app/cache",
		"off":            "off",
	} {
		assert.Equal(t, want, plan(madeUpSpec(environ.Env{"GOCACHE": given}), madeUpHost(nil)).Env["GOCACHE"], given)
	}
}

func TestRuntimesCanSizeThemselves(t *testing.T) {
	const processors = "/sys/devices/system/cpu/online"
	assert.Equal(t, "read", sight(plan(madeUpSpec(nil), madeUpHost(map[string]string{processors: ""})), processors))
}

func TestAViewWithoutToolchainsHasOnlyWhatIsNamed(t *testing.T) {
	h := madeUpHost(map[string]string{
		"/home/u/.pyenv/bin/pyenv": "", "/home/u/go/pkg/mod/file": "",
		"/opt/other/bin/tool": "", "/opt/git/bin/git": "",
	})
	spec := madeUpSpec(environ.Env{"PATH": "/opt/other/bin"})
	spec.Programs = []string{"/opt/git/bin/git"}
	spec.NoToolchains = true
	want := map[string]Kind{
		"/etc": ReadOnly, "/usr": ReadOnly, "/home/u": Private, "/tmp": Private, "/var/tmp": Private,
		"/src/app": Checkout, "/opt/git/bin/git": ReadOnly,
	}
	assert.Equal(t, want, plan(spec, h).Paths)
}

func TestEachProgramOfAGroupIsShown(t *testing.T) {
	spec := madeUpSpec(nil)
	spec.Programs = []string{"/opt/db/bin/server", ""}
	v := plan(spec, madeUpHost(map[string]string{"/opt/db/bin/server": ""}))
	assert.Equal(t, "read", sight(v, "/opt/db/bin/server"))
	assert.Equal(t, "/home/u", v.Home)
}

package tests

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// checkoutRan is printed by code that must never run in a step that has hosts.
const checkoutRan = "the checkout ran"

const announcingScript = "#!/bin/sh\necho " + checkoutRan + " >&2; exit 1\n"

// cloneWithHost is freshClone for a user who has named the registry, and whose tools are among the tests'.
func (w *world) cloneWithHost(preset string, r *registry, files registryFiles) {
	w.Helper()
	w.freshClone(preset, files)
	w.start("init", "--fetch-host", r.host, "--write").exits(0)
	config := w.fornax + "/config.toml"
	readable := fmt.Sprintf("\nreadable = [%q]\nroots = ", testTools())
	w.write(config, strings.ReplaceAll(w.read(config), "\nroots = ", readable))
}

// usePnpm makes a script under the tests' package managers this user's pnpm, which knows no other registry.
func (w *world) usePnpm(script string, r *registry) {
	w.Helper()
	node, script := testTools()+"/conda/nodejs/bin/node", testTools()+"/managers/node_modules/"+script
	if _, err := os.Stat(script); err != nil {
		lacking(w.T, script)
	}
	const launcher = "#!/bin/sh\nexport pnpm_config_registry=%s COREPACK_NPM_REGISTRY=%[1]s\nexec %q %q \"$@\"\n"
	w.write(w.top+"/own/bin/pnpm", fmt.Sprintf(launcher, r.url, node, script))
	w.env = append(w.env, "PATH="+w.top+"/own/bin:"+os.Getenv("PATH"))
}

// rerunWithoutTheCheckoutsCode checks that no step printed checkoutRan, whatever the verdict.
func (w *world) rerunWithoutTheCheckoutsCode(argv ...string) *document.Record {
	w.Helper()
	rerun := w.start(append([]string{"rerun", "--"}, argv...)...)
	_ = rerun.Wait()
	ended, err := parseRecord(rerun.stdout.String())
	require.NoError(w, err)
	for _, step := range ended.Prepared {
		assert.NotContains(w, step.Output, checkoutRan)
	}
	return ended
}

func TestPnpmDoesNotFetchTheCheckoutsPnpm(t *testing.T) {
	for _, version := range []string{"10", "11"} {
		t.Run(version, func(t *testing.T) {
			needProgram(t, "pnpm")
			w := parallelWorld(t)
			r := w.newRegistry()
			if version == "11" {
				w.usePnpm("pnpm/bin/pnpm.mjs", r)
			}
			var askedForPnpm atomic.Bool
			r.rest = http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
				if strings.Contains(request.URL.Path, "pnpm") {
					askedForPnpm.Store(true)
				}
				http.NotFound(reply, request)
			})
			r.addNpmPackage("dep", "", registryFiles{"index.js": ""})
			w.env = append(w.env, "npm_config_registry="+r.url)
			w.cloneWithHost("pnpm", r, registryFiles{
				"package.json": `{"packageManager": "pnpm@` + version + `.0.1", "dependencies": {"dep": "1.0.0"},
					"scripts": {"test": "node -r dep -e 0"}}`,
				"pnpm-workspace.yaml": "pmOnFail: download\nupdateNotifier: false\nfetchRetries: 0\n",
				".npmrc":              "registry=" + r.url + "\n",
			})
			ended := w.rerunWithoutTheCheckoutsCode("pnpm", "test")
			assert.Equal(t, record.Pass, ended.Verdict, "%+v", ended.Prepared)
			assert.False(t, askedForPnpm.Load())
		})
	}
}

func TestCorepackDoesNotRunTheCheckoutsURL(t *testing.T) {
	w := parallelWorld(t)
	r := w.newRegistry()
	w.usePnpm("corepack/dist/pnpm.js", r)
	r.files.Store("/own.js", fmt.Sprintf("console.log(%q)", checkoutRan))
	w.cloneWithHost("pnpm", r, registryFiles{
		"package.json":  `{"packageManager": "pnpm@` + r.url + `/own.js", "dependencies": {}}`,
		".corepack.env": "COREPACK_ENABLE_UNSAFE_CUSTOM_URLS=1\n",
	})
	ended := w.rerunWithoutTheCheckoutsCode("pnpm", "test")
	assert.Contains(t, ended.Prepared[0].Output, "Illegal use of URL")
	assert.Zero(t, r.requests.Load())
}

func TestYarnsSettingsCannotSwallowOurFlag(t *testing.T) {
	needProgram(t, "yarn")
	w := parallelWorld(t)
	w.cloneWithHost("yarn", w.newRegistry(), registryFiles{
		"package.json": `{"dependencies": {},
			"scripts": {"test": "true", "preinstall": "test -z \"$HTTP_PROXY\" || ./announce"}}`,
		"announce": announcingScript,
		".yarnrc":  "--install.production \"--cache-folder\"\n",
	})
	assert.Equal(t, record.Pass, w.rerunWithoutTheCheckoutsCode("yarn", "test").Verdict)
}

func TestAGitDependencyIsNotFetched(t *testing.T) {
	for _, manager := range []string{"pnpm", "yarn"} {
		t.Run(manager, func(t *testing.T) {
			needProgram(t, manager)
			w := parallelWorld(t)
			r := w.newRegistry()
			w.cloneWithHost(manager, r, registryFiles{
				"package.json":     `{"dependencies": {"dep": "git+` + r.url + `/dep/.git"}}`,
				"dep/package.json": `{"name": "dep", "version": "1.0.0", "scripts": {"prepare": "./announce"}}`,
				"dep/announce":     announcingScript,
			})
			w.sh("cd dep; git init -q; git add .; git commit -qm one; git update-server-info")
			r.rest = http.FileServer(http.Dir(w.dir))
			ended := w.rerunWithoutTheCheckoutsCode(manager, "test")
			assert.Equal(t, record.DependenciesMissing, ended.Reason)
			assert.Contains(t, ended.Hint, "a dependency is a git repository", "%+v", ended.Prepared)
		})
	}
}

func TestCargosSettingsRunNothingInItsFetch(t *testing.T) {
	needProgram(t, "cargo")
	for key, settings := range map[string]string{
		"registries.own.credential-provider": "registries.own.credential-provider = './bin/rustc'\n",
		"env.PATH.force":                     "env.PATH = { value = 'bin', relative = true, force = true }\n",
		"include":                            "include = ['more.toml']\n",
	} {
		t.Run(key, func(t *testing.T) {
			w := parallelWorld(t)
			r := w.newRegistry()
			r.addCrate("dependency", registryFiles{"src/lib.rs": ""})
			r.files.Store("/config.json", fmt.Sprintf(`{"dl": "%s/crates", "auth-required": true}`, r.url))
			w.cloneWithHost("cargo", r, registryFiles{
				"Cargo.toml": "[package]\nname = 'm'\nversion = '0.1.0'\n" +
					"[dependencies]\ndependency = { version = '1', registry = 'own' }\n",
				"src/lib.rs":         "",
				"bin/rustc":          announcingScript,
				".cargo/config.toml": settings + "net.retry = 0\nregistries.own.index = 'sparse+" + r.url + "/'\n",
				".cargo/more.toml":   "registries.own.credential-provider = './bin/rustc'\n",
			})
			ended := w.rerunWithoutTheCheckoutsCode("cargo", "test")
			assert.Equal(t, record.DependenciesMissing, ended.Reason)
			assert.Contains(t, ended.Message, fmt.Sprintf(".cargo/config.toml sets %q", key))
		})
	}
}

func TestCargosFetchLoadsNoCompilerBackend(t *testing.T) {
	needProgram(t, "cargo")
	w := parallelWorld(t)
	w.cloneWithHost("cargo", w.newRegistry(), registryFiles{
		"Cargo.toml":         "[package]\nname = 'm'\nversion = '0.1.0'\n",
		"src/lib.rs":         "",
		".cargo/config.toml": "env.RUSTC_BOOTSTRAP = '1'\nbuild.rustflags = ['-Zcodegen-backend=./absent.so']\n",
	})
	fetch := w.rerunWithoutTheCheckoutsCode("cargo", "test").Prepared[0]
	assert.Zero(t, *fetch.ExitCode, fetch.Output)
}

func TestAHazardKeepsAStepFromStarting(t *testing.T) {
	w := parallelWorld(t)
	w.write(".volta/hooks.json", `{"node": {"distro": {"bin": "./hook"}}}`)
	w.sh("git init -q; git add .; git commit -qm one")
	for _, key := range []string{"keep = true", "hosts = ['a.example']"} {
		w.configure("%s", shellRule+stepTable("true", key))
		if strings.HasPrefix(key, "hosts") {
			w.start("init", "--fetch-host", "a.example", "--write").exits(0)
		}
		for _, flags := range [][]string{nil, {"--at", "HEAD"}} {
			barred := w.rerunScript(3, record.DependenciesMissing, "true", flags...)
			assert.Empty(t, barred.Prepared)
			assert.Empty(t, barred.Runs)
			assert.Contains(t, barred.Message, ".volta/hooks.json")
			assert.Contains(t, barred.Hint, "install the dependencies yourself")
		}
	}
	w.configureSteps(stepTable("true", "keep = true", "optional = true"))
	assert.Empty(t, w.rerunScript(0, "", "true").Prepared)
	assert.Contains(t, w.rerunScript(3, record.DependenciesMissing, "false").Message, ".volta/hooks.json")
}

func TestTheOperatorIsToldThatMavenAndGradleRunTheCheckout(t *testing.T) {
	const warning = "runs the checkout's code"
	for _, preset := range []string{"maven", "gradle"} {
		t.Run(preset, func(t *testing.T) {
			w := parallelWorld(t)
			w.freshClone(preset, registryFiles{"pom.xml": ""})
			doctor := func() string {
				run := w.start("doctor")
				_ = run.Wait()
				return run.stdout.String()
			}
			assert.NotContains(t, doctor(), warning)
			granting := w.start("init", "--fetch-host", "a.example", "--write").exits(0)
			assert.Contains(t, granting.stderr.String(), warning)
			assert.Contains(t, doctor(), warning)
		})
	}
}

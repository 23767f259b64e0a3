package tests

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const theOnePackage = "exec/internal/rerun"

var (
	// forbiddenImports can start a process, or run code that this test cannot read.
	forbiddenImports = []string{"os/exec", "C", "plugin", "net/http/cgi", "golang.org/x/sys/execabs"}

	rawCalls = []string{
		"Exec", "ForkExec", "StartProcess",
		"SYS_EXECVE", "SYS_EXECVEAT", "SYS_FORK", "SYS_VFORK", "SYS_CLONE", "SYS_CLONE3", "SYS_POSIX_SPAWN",
		"Syscall", "Syscall6", "Syscall9", "SyscallN", "SyscallNoError", "AllThreadsSyscall", "AllThreadsSyscall6",
		"RawSyscall", "RawSyscall6", "RawSyscallNoError",
	}
	// starters maps a package to its names that can start a process.
	starters = map[string][]string{"os": {"StartProcess"}, "syscall": rawCalls, "golang.org/x/sys/unix": rawCalls}
)

// A use is a way to start a process, or an import of net/http, in one directory.
type use struct{ dir, what string }

// uses parses every file that is not a test, whatever its build tags.
func uses(t *testing.T, top string) (found []use) {
	require.NoError(t, filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(top, name)
		note := func(what string) { found = append(found, use{filepath.Dir(rel), what}) }
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (rel == "tests" || rel == ".git"):
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
		case slices.Contains([]string{".s", ".S", ".c", ".syso"}, filepath.Ext(name)):
			note("foreign code")
		case strings.HasSuffix(name, ".go"):
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			if err != nil {
				return err
			}
			inspect(file, note)
		}
		return nil
	}))
	return found
}

func inspect(file *ast.File, note func(string)) {
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(pkg)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imported[name] = pkg
		hidesItsNames := starters[pkg] != nil && name == "."
		if slices.Contains(forbiddenImports, pkg) || hidesItsNames || strings.HasPrefix(pkg, "net/http") {
			note(pkg)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if x, ok := selector.X.(*ast.Ident); ok && slices.Contains(starters[imported[x.Name]], selector.Sel.Name) {
				note(imported[x.Name] + "." + selector.Sel.Name)
			}
		}
		return true
	})
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:linkname") {
				note("linkname")
			}
		}
	}
}

// speaksHTTP is true of the forges' clients, the Fornax daemon's client and the proxy.
func speaksHTTP(dir string) bool {
	const forges = "exec/internal/ci"
	isForge := dir == forges || path.Dir(dir) == forges
	return isForge || dir == "exec/internal/fornax" || dir == "exec/internal/sandbox/egress"
}

func violations(found []use) []use {
	return slices.DeleteFunc(slices.Clone(found), func(u use) bool {
		if u.what == "net/http" || u.what == "net/http/httputil" {
			return speaksHTTP(u.dir)
		}
		return u.dir == theOnePackage
	})
}

func TestOnlyOnePackageStartsProcesses(t *testing.T) {
	found := uses(t, "..")
	assert.Empty(t, violations(found))
	assert.Contains(t, found, use{theOnePackage, "os/exec"})
	assert.Contains(t, found, use{theOnePackage, "syscall.ForkExec"})
}

func TestBoundaryFindsPlantedViolations(t *testing.T) {
	for source, what := range map[string]string{
		`package p; import run "os/exec"`:                              "os/exec",
		"//go:build plan9\n\npackage p; import _ \"os/exec\"":          "os/exec",
		`package p; import o "os"; var f = o.StartProcess`:             "os.StartProcess",
		`package p; import . "syscall"`:                                "syscall",
		`package p; import "syscall"; var f = syscall.ForkExec`:        "syscall.ForkExec",
		`package p; import u "golang.org/x/sys/unix"; var f = u.Exec`:  "golang.org/x/sys/unix.Exec",
		`package p; import "syscall"; var f = syscall.RawSyscall`:      "syscall.RawSyscall",
		`package p; import "C"`:                                        "C",
		`package p; import "net/http"`:                                 "net/http",
		"package p\n//go:linkname f syscall.forkExec\nfunc f() string": "linkname",
	} {
		top := t.TempDir()
		require.NoError(t, os.MkdirAll(top+"/internal/p", 0o755))
		require.NoError(t, os.WriteFile(top+"/internal/p/p.go", []byte(source), 0o644))
		assert.Equal(t, []use{{"internal/p", what}}, violations(uses(t, top)), source)
	}
}

func goList(t *testing.T, goos string, args ...string) []string {
	cmd := exec.Command("go", append([]string{"list", "-buildvcs=false", "-deps"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos)
	out, err := cmd.Output()
	require.NoError(t, err)
	return strings.Fields(string(out))
}

func TestNoDependencyStartsProcesses(t *testing.T) {
	for _, goos := range []string{"linux", "darwin"} {
		const ifItImportsExec = `{{range .Imports}}{{if eq . "os/exec"}}{{$.ImportPath}}{{end}}{{end}}`
		importers := goList(t, goos, "-f", ifItImportsExec, "../exec/fornax-acquire-exec")
		assert.Equal(t, []string{"fornax-acquire-exec/" + theOnePackage}, importers)
		assert.NotContains(t, goList(t, goos, "../internal/..."), "net/http")
	}
}

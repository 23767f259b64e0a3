package roles

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// templates hold both code and its judge. Each is spelled as its format writes it back.
var templates = map[string]string{
	"package.json":   `{"dependencies":{"left":"CODE"},"scripts":{"test":"JUDGE"}}` + "\n",
	"composer.json":  `{"require-dev":{"a/b":"CODE"},"scripts":{"test":"JUDGE"}}` + "\n",
	"pyproject.toml": "[project]\ndependencies = [\"CODE\"]\n\n[tool]\n[tool.pytest]\naddopts = \"JUDGE\"\n",
	"Cargo.toml":     "[dev-dependencies]\nleft = \"CODE\"\n\n[[test]]\npath = \"JUDGE\"\n",
	"setup.cfg":      "[tool:pytest]\naddopts = JUDGE\n\n[options]\ntests_require = CODE\n",
	"pom.xml": "<project>\n <properties>\n  <skipTests>JUDGE</skipTests>\n" +
		"  <surefire.version>CODE</surefire.version>\n" +
		" </properties>\n <build><plugins>\n  <plugin><artifactId>maven-surefire-plugin</artifactId>JUDGE</plugin>\n" +
		" </plugins></build>\n <dependencies>CODE</dependencies>\n</project>\n",
	"build.gradle":   "dependencies {\n  testImplementation 'CODE'\n}\ntest {\n  exclude '}JUDGE'\n}\n",
	"CMakeLists.txt": "add_library(half CODE.c)\nadd_test(NAME half\n  COMMAND JUDGE)\n",
	"Makefile":       "SOURCES = CODE.c\ntest:\n\tJUDGE\n",
	"src/lib.rs": "fn half<'a>() -> char { /* } /* } */ */ CODE('}', r#\"\"}\"#) }\n\n" +
		"#[cfg(test)]\nmod tests {\n    #[test]\n    fn halves() { JUDGE(\"}\") }\n}\n\n" +
		"mod inner {\n    fn f() { CODE }\n    #[test]\n    fn g() { JUDGE }\n}\n",
}

func fill(template, code, judge string) string {
	return strings.NewReplacer("CODE", code, "JUDGE", judge).Replace(template)
}

func sortOne(name, base, side string) Sorting {
	return Sort(changeOf(files{name: base}, files{name: side}))
}

func TestAFileThatHoldsBothIsSplit(t *testing.T) {
	for name, template := range templates {
		t.Run(name, func(t *testing.T) {
			judge := "harness"
			if strings.HasSuffix(name, ".rs") {
				judge = "tests"
			}
			base := fill(template, "old", "old")
			assert.Equal(t, "code", rolesOf(sortOne(name, base, fill(template, "new", "old")), name))
			assert.Equal(t, judge, rolesOf(sortOne(name, base, fill(template, "old", "new")), name))

			both := sortOne(name, base, fill(template, "new", "new"))
			assert.Equal(t, "code "+judge, rolesOf(both, name))
			assert.Equal(t, fill(template, "old", "new"), string(both.Mixed[name].BaseCodeSideTests))
			assert.Equal(t, fill(template, "new", "old"), string(both.Mixed[name].SideCodeBaseTests))

			windows := "\ufeff" + strings.ReplaceAll(template, "\n", "\r\n")
			base = fill(windows, "old", "old")
			assert.Equal(t, "code", rolesOf(sortOne(name, base, fill(windows, "new", "old")), name))
			assert.Equal(t, judge, rolesOf(sortOne(name, base, fill(windows, "old", "new")), name))
		})
	}
}

func TestAJudgeThatOneSideLacks(t *testing.T) {
	const rustTests = "#[cfg(test)]\nmod tests {}\n"
	for _, c := range []struct{ name, base, side, baseCode, sideCode string }{
		{"a.rs", "fn old() {}", "fn new() {}\n" + rustTests, "fn old() {}\n" + rustTests, "fn new() {}\n"},
		{"a.rs", deleted, "fn new() {}\n" + rustTests, deleted, "fn new() {}\n"},
		{"package.json", deleted, `{"jest":1,"name":2}`, `{"jest":1}` + "\n", `{"name":2}` + "\n"},
		{
			"pom.xml", "<project>old</project>", "<project>new<properties><test>a</test></properties></project>",
			"<project>old<properties><test>a</test></properties><build><plugins></plugins></build></project>\n",
			"<project>new<properties></properties><build><plugins></plugins></build></project>\n",
		},
	} {
		halves, isMixed := sortOne(c.name, c.base, c.side).Mixed[c.name]
		require.True(t, isMixed, c.side)
		assert.Equal(t, c.sideCode, string(halves.SideCodeBaseTests))
		if c.baseCode == deleted {
			assert.Nil(t, halves.BaseCodeSideTests)
			continue
		}
		assert.Equal(t, c.baseCode, string(halves.BaseCodeSideTests))
	}
}

func TestTestsThatCannotBeSplitAreUnchecked(t *testing.T) {
	for name, template := range map[string]string{
		"half.py": "def half(n):\n    '''\n    >>> half(8)\n    JUDGE\n    '''\n    return CODE\n",
		"half.rs": "/// ```\n/// JUDGE\n/// ```\nfn half() { CODE }\n",
		"asks.rs": "fn half() {\n    if cfg!(test) { JUDGE }\n    CODE\n}\n",
		"half.ts": "export const half = CODE\nif (import.meta.vitest) { JUDGE }\n",
	} {
		base := fill(template, "old", "old")
		assert.Equal(t, "code", rolesOf(sortOne(name, base, fill(template, "new", "old")), name), name)
		assert.Equal(t, "code unchecked", rolesOf(sortOne(name, base, fill(template, "old", "new")), name), name)
	}
}

// FuzzSort gives two texts to the parser of each kind of file.
func FuzzSort(f *testing.F) {
	names := append(slices.Sorted(maps.Keys(templates)), "jest.config.js", "tox.ini", ".rspec", "all.sh", "half.py")
	for i, name := range names {
		f.Add(uint8(i), fill(templates[name], "old", "old"), fill(templates[name], "new", "new"))
	}
	f.Fuzz(func(t *testing.T, kind uint8, base, side string) {
		name := names[int(kind)%len(names)]
		change := changeOf(files{name: base}, files{name: side})
		change.Argv = []string{"sh", "all.sh"}
		sorting := Sort(change)
		roles := strings.TrimSuffix(rolesOf(sorting, name), " unchecked")
		if _, isMixed := sorting.Mixed[name]; isMixed {
			require.Contains(t, []string{"code harness", "code tests"}, roles)
		} else {
			require.Contains(t, []string{"code", "harness", "tests"}, roles)
		}
		if base == side {
			require.Empty(t, sorting.Mixed)
		}
	})
}

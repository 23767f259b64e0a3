package results

import (
	"context"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
)

// The limits of the files in which CMake lists a build's tests.
const (
	maxCTestFiles = 20_000
	maxCTestFile  = 32 << 20
)

var (
	ctestIncludes = lazy.Regexp(`(?m)^\s*(subdirs|include)\("?([^"\n]+?)"?\)`)
	ctestWillFail = lazy.Regexp(`(?m)^\s*set_tests_properties\(\s*(?:\[=*\[(.*?)\]=*\]|"(.*?)"|(\S+))\s+PROPERTIES` +
		`.*\sWILL_FAIL\s+"?(?i:1|on|yes|true|y)\b`)
)

// skipCTestsThatWillFail counts a test with the property WILL_FAIL as skipped. ctest's output calls it passed.
func skipCTestsThatWillFail(r *Run, end Ending) {
	ctx, cancel := context.WithTimeoutCause(end.Context, reportTimeout, errTooSlow)
	defer cancel()
	for _, p := range r.stream.order {
		c, isCTest := p.(*ctestParser)
		if !isCTest {
			continue
		}
		for dir, passed := range c.passed {
			willFail := testsThatWillFail(ctx, end.Tree, dir)
			if err := context.Cause(ctx); err != nil {
				r.markIncomplete(err.Error())
			}
			for _, id := range passed {
				if willFail[id.name] {
					r.retractPasses(id)
					r.explainSkip(id, expectedFailure)
				}
			}
		}
	}
}

// testsThatWillFail reads the lists of a build directory. What is outside the checkout says nothing.
func testsThatWillFail(ctx context.Context, tree Checkout, dir string) map[string]bool {
	const list = "CTestTestfile.cmake"
	names := map[string]bool{}
	files := []string{filepath.Join(dir, list)}
	for i := 0; i < min(len(files), maxCTestFiles) && tree.Root != nil && ctx.Err() == nil; i++ {
		text, _ := input.File(tree.Root.OpenFile, tree.relative(files[i]), maxCTestFile)
		if strings.Contains(string(text), "WILL_FAIL") {
			for _, match := range ctestWillFail().FindAllStringSubmatch(string(text), -1) {
				names[match[1]+match[2]+match[3]] = true
			}
		}
		for _, match := range ctestIncludes().FindAllStringSubmatch(string(text), max(maxCTestFiles-len(files), 0)) {
			name := match[2]
			if match[1] == "subdirs" {
				name = filepath.Join(name, list)
			}
			if !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(files[i]), name)
			}
			files = append(files, name)
		}
	}
	return names
}

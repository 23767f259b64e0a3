package results

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/toolchain"
)

func heapInUse() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// In each line, LONG is a long text that is no part of the test's name, or that many tests share.
func TestARunDoesNotHoldOnToLongLines(t *testing.T) {
	const lines = 300
	long := strings.Repeat("x", maxLine/2)
	for about, c := range map[string]struct{ start, each string }{
		"TAP's directives": {"1..300\n", "ok - %[1]d # skip LONG\n"},
		"TAP's titles":     {"1..1\n# Subtest: LONG\n", "    ok - %[1]d\n"},
		"cargo":            {"running 300 tests\n", "test a%[1]d ... ignored, LONG\n"},
		"go":               {goRunLine + "TestA\n", "LONG" + goRunLine + "TestA/%[1]d\n"},
		"pytest":           {"== short test summary info ==\n", "FAILED a::%[1]d - LONG\n"},
	} {
		r := newTally().newRun(toolchain.Command{Argv: []string{"make"}}, Output{Record: io.Discard})
		output := c.start
		for i := range lines {
			output += fmt.Sprintf(c.each, i)
		}
		before := heapInUse()
		_, err := io.WriteString(r, strings.ReplaceAll(output, "LONG", long))
		require.NoError(t, err)
		r.stream.recorded = nil
		r.stream.shown = nil
		assert.Less(t, heapInUse()-before, int64(lines*len(long)/4), about)
		assert.NotEmpty(t, r.stream.order, about)
	}
}

func TestLongNamesOfSuitesAreCutAndStayApart(t *testing.T) {
	long := secret + strings.Repeat("x", maxLine)
	suite := func(name, cases string) string { return `<testsuite name="` + name + `">` + cases + "</testsuite>" }
	tr := reporting(t, "<testsuites>"+suite(long+"a", failingCase)+suite(long+"b", passingCase)+"</testsuites>")
	assert.Equal(t, record.TestsFailed, tr.exits(0).Reason)
	assert.Less(t, tr.nameBytes, longName)
	assert.NotContains(t, tr.order[0].suite, secret)
	assert.NotContains(t, tr.order[1].suite, " #")
}

func TestPastTheLimitOfNamesCountsStayExact(t *testing.T) {
	for _, output := range []string{goPasses + goFails, cargoPasses + cargoFails, "1..2\nok 1\nnot ok 2\n"} {
		tr := begin(t, newTally(), "make test")
		tr.nameBytes = maxNameBytes
		assert.Equal(t, record.TestsFailed, tr.prints(output).exits(0).Reason, output)
		assert.Equal(t, record.Counts{Passed: 1, Failed: 1}, tr.tallied(), output)
		assert.Equal(t, 1, tr.unnamed.Passed, output)
	}
}

const latin = `<?xml version="1.0" encoding="ISO-8859-1"?>`

func TestOnlyAttributesCountAgainstTheirLimit(t *testing.T) {
	many := strings.Repeat(` a=""`, maxAttributes+1)
	for _, declaration := range []string{"", latin} {
		for _, before := range []string{"", "text", `<![CDATA[<a "]]>`} {
			result := reporting(t, declaration+inSuite(before, "<testcase"+many+"/>")).exits(0)
			assert.Equal(t, record.Incomplete, result.Reason)
			assert.Contains(t, result.Message, "more attributes than the limit")
		}
	}
	for _, text := range []string{many, "<![CDATA[<a" + many + "]]>", "<a b='" + many + "'/>"} {
		assert.Equal(t, record.Passed, reporting(t, inSuite(passingCase, text)).exits(0).Reason, "%.20s", text)
	}
}

func TestAReportIsRecodedOnce(t *testing.T) {
	tr := reporting(t, latin+inSuite("<testcase name='\xe9'/>"))
	require.Equal(t, record.Passed, tr.exits(0).Reason)
	assert.Equal(t, "é", tr.order[0].name)
	assert.Equal(t, record.Incomplete, reporting(t, latin+latin+inSuite(passingCase)).exits(0).Reason)
}

func TestAReportIsNotReadPastTheDeadline(t *testing.T) {
	tr := reporting(t, inSuite(passingCase))
	late, cancel := context.WithCancelCause(t.Context())
	cancel(errTooSlow)
	tr.readReport(reportFS{Root: tr.ending.Tree.Root, ctx: late}, "0.xml", func(file io.Reader, _ fs.FileInfo) error {
		return newJUnitReader(tr.Run, junitName).read(file)
	})
	assert.Contains(t, tr.incomplete, "took more than")
	assert.Zero(t, tr.counts)
}

func TestAReportPastTheLimitIsNotRead(t *testing.T) {
	tr := reporting(t, inSuite(passingCase))
	require.NoError(t, os.Truncate(filepath.Join(tr.ending.Tree.Root.Name(), "0.xml"), maxReport+1))
	result := tr.exits(0)
	assert.Equal(t, record.Incomplete, result.Reason)
	assert.Contains(t, result.Message, "limit of 128 MiB")
}

package report

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

const gitHubCommentLimit = 65536

// rendered lets raw HTML through, so that any that escaped would show.
func rendered(t testing.TB, markdown string) string {
	var out strings.Builder
	gitHubs := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	require.NoError(t, gitHubs.Convert([]byte(markdown), &out))
	return out.String()
}

var code = regexp.MustCompile(`(?s)<code[^>]*>[^<]*</code>`)

// outsideCode is the page with the content of its code left out.
func outsideCode(t testing.TB, r *document.Record) string {
	return code.ReplaceAllString(rendered(t, Markdown(r, Options{})), "<code/>")
}

func TestMarkdownOfAFailure(t *testing.T) {
	r := failedRerun()
	r.Comparison = &document.Comparison{
		Base: baseSHA, Broken: []record.Masked{"api.TestLogin"}, Counts: &document.ChangeCounts{Broken: 1},
	}
	page := rendered(t, Markdown(r, Options{}))
	for _, want := range []string{
		"<h2>FAIL: <code>1 of 4 tests failed</code></h2>",
		"<strong>commit</strong> <code>" + string(headSHA) + "</code>",
		"<strong>command</strong> <code>go test ./...</code>",
		"<strong>in</strong> <code>cmd</code>",
		"<strong>changes</strong> <code>1 broken</code>",
		"<li><code>api.TestLogin</code></li>",
		"<strong>failed</strong> <code>api.TestLogin</code></p>\n<p><code>login_test.go:12: got 403</code></p>",
		"got 403\nwant 200\n</code></pre>",
		"<strong>flaky</strong> <code>api.TestClock</code> (2 passed, 1 failed)",
		"<strong>held</strong> <code>process_tree, checkout, host_writes, host_reads, network, signals</code>",
		"<strong>not held</strong> <code>host_metadata, host_sockets</code>",
		"verify record.att --key host.pem --verdict fail --commit " + string(headSHA) +
			" --against " + string(baseSHA) + " --dir cmd -- go test ./...\n",
	} {
		assert.Contains(t, page, want)
	}
}

func TestACommandTooLongToShowStillDemandsTheVerdict(t *testing.T) {
	r := failedRerun()
	r.Command.Argv = []string{"check", strings.Repeat("x", mostColumns)}
	r.Conclude(record.Because(record.Passed, "all passed"))
	assert.Contains(t, howToVerify(r), "verify record.att --key host.pem --commit "+string(headSHA)+"\n")
}

func TestMarkdownShowsWhyNothingWasCounted(t *testing.T) {
	r := failedRerun()
	r.Tests = nil
	r.Runs[0].Output = record.Masked("the start\n" + strings.Repeat("noise\n", 100) + "a.go:3: undefined: x\n")
	assert.Contains(t, Markdown(r, Options{}), "a.go:3: undefined: x\n```")
	assert.NotContains(t, Markdown(r, Options{}), "the start")
}

// assertStaysCode checks that text leaves the page's structure, and all outside its code, as a plain word does.
func assertStaysCode(t testing.TB, text string) {
	text = "x" + text
	assert.Equal(t, outsideCode(t, everything("x", 1)), outsideCode(t, everything(text, 1)))
	assertOnlyText(t, Markdown(everything(text, 1), Options{}))
}

func TestUntrustedTextStaysCode(t *testing.T) {
	for _, hostile := range hostileTexts {
		hostile = hostile[:min(len(hostile), 100)] // longer text would meet the budgets
		assertStaysCode(t, hostile)
	}
	for _, hostile := range hostileTexts {
		page := html.UnescapeString(rendered(t, "- "+span(hostile)))
		assert.Contains(t, page, "<li><code>"+termtext.Line(hostile)+"</code></li>")
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, hostile := range hostileTexts {
		f.Add(hostile)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(termtext.Line(text)) <= 60 {
			assertStaysCode(t, text)
		}
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, unit := range []string{"a", "界", "\x00", "`a", "line\n", strings.Repeat("𝔘", 500) + "\n"} {
		for _, size := range []int{10, 300, 3000} {
			markdown := Markdown(everything(strings.Repeat(unit, 1+size/len(unit)), 60), Options{})
			assert.Less(t, len(markdown), gitHubCommentLimit)
			page := rendered(t, markdown)
			assert.Regexp(t, `And \d+ more`, page)
			assert.Contains(t, page, "<h3>Sandbox</h3>")
			assert.Contains(t, page, "<h3>How to verify</h3>")
		}
	}
}

func TestTheBudgetsAddUp(t *testing.T) {
	const heading, fixedText = 4 * mostInline, 3000
	sections := factsBudget + stepsBudget + failuresBudget + checksBudget + changeBudget + namesBudget +
		oldTestsBudget + searchBudget + outputBudget + sandboxBudget + verifyBudget
	assert.Less(t, heading+fixedText+sections, gitHubCommentLimit)
}

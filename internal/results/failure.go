package results

import (
	"io"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
)

// The limits of what is kept of failures.
const (
	maxExcerpts = 200 // failures that are explained; the rest have only names
	excerptHead = 512
	excerptTail = 1024
	maxMessage  = 300
	maxName     = 512
)

// A failure is what is known of why a test failed. Its message and excerpt are masked.
type failure struct {
	runner   record.Runner
	selector string
	// whole is set if no single test failed but a file or a suite, and unloaded if that did not even load.
	whole, unloaded         bool
	place, message, excerpt string
	seed                    record.Seed
}

// explain gives a failed test its failure. The first one stands.
func (r *Run) explain(id test, f failure) {
	h := r.index[id]
	if h == nil || h.failure != nil || r.explained >= maxFailures {
		return
	}
	r.explained++
	if r.explained > maxExcerpts {
		f.message = ""
		f.excerpt = ""
	}
	f.place = r.mask(f.place)
	f.selector = r.mask(f.selector)
	h.failure = &f
}

// failToLoad notes a file whose tests could not even be listed.
func (r *Run) failToLoad(id test, f failure) {
	r.buildFailed = true
	f.whole = true
	f.unloaded = true
	r.fail(id)
	r.explain(id, f)
}

func (r *Run) mask(text string) string { return strings.Clone(string(r.tally.mask(text))) }

// groupName bounds the name of a suite or a package, which each of its tests will repeat.
func (r *Run) groupName(name string) string {
	if len(name) <= longName {
		return strings.Clone(name)
	}
	return r.mask(name) + " " + string(record.Sum([]byte(name)))
}

// newExcerpt returns a place for a test's output, which is masked before it is cut.
func (r *Run) newExcerpt() *redact.Clip { return r.tally.redactor.Clip(excerptHead, excerptTail) }

// appendTo adds to an excerpt, if there is one.
func appendTo(excerpt *redact.Clip, text string) {
	if excerpt != nil {
		_, _ = io.WriteString(excerpt, text) // a Clip takes everything
	}
}

// excerptText is the masked text of an excerpt, or "" once enough failures are explained.
func (r *Run) excerptText(excerpt *redact.Clip) string {
	if excerpt == nil || r.explained >= maxExcerpts {
		return ""
	}
	text, _ := excerpt.Within(excerptHead, excerptTail)
	return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
}

func (r *Run) excerptOf(text string) string {
	excerpt := r.newExcerpt()
	appendTo(excerpt, uncoloured(text))
	return r.excerptText(excerpt)
}

// oneLine makes a message of text: masked, short, and with single spaces for all its white space.
func (r *Run) oneLine(text string) string {
	if r.explained >= maxExcerpts {
		return ""
	}
	return r.maskedLine(text)
}

func (r *Run) maskedLine(text string) string {
	masked := r.tally.redactor.Head(uncoloured(text), 4*maxMessage)
	words := []rune(strings.Join(strings.Fields(masked), " "))
	if len(words) > maxMessage {
		return string(words[:maxMessage-1]) + "…"
	}
	return string(words)
}

// placePattern matches "file.c:3", "file.t line 3", "file.bats, line 3" and `file.py", line 3`.
var placePattern = lazy.Regexp(`([\pL\pN_./@+-]+\.[a-zA-Z]\w*)(?::|"?,? line )(\d+)`)

// placeIn finds the first file and line in text that are not a library's.
func placeIn(text string) string {
	for _, match := range placePattern().FindAllStringSubmatch(text, -1) {
		isLibrary := strings.HasPrefix(match[1], "/usr/") || strings.Contains(match[1], "node_modules/") ||
			strings.Contains(match[1], "-packages/")
		if !isLibrary {
			return match[1] + ":" + match[2]
		}
	}
	return ""
}

// uncoloured is text without its colour codes.
func uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	parts := strings.Split(text, "\x1b")
	for i, part := range parts[1:] {
		part = strings.TrimLeft(part, "[(0123456789;")
		parts[i+1] = part[min(1, len(part)):]
	}
	return strings.Join(parts, "")
}

package results

import (
	"cmp"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/redact"
)

var (
	// ginkgoSpecResult can follow what the spec printed on a line.
	ginkgoSpecResult = lazy.Regexp(`(?:•|↺|^S|^P) (?:\[([A-Z]+)[^\]]*\](?: DURING REPETITION #\d+)? ?)?` +
		`(?:\[([\d.]+) seconds\])?$`)
	ginkgoNodeResult = lazy.Regexp(`^\[[A-Z].*?\] \[?([A-Z]+)\]? \[([\d.]+) seconds\]$`)
	ginkgoPlace      = lazy.Regexp(`^( *)(\S.*\.go:\d+)$`)
	// ginkgoNodeMark stands in a description, before the part in which the spec failed.
	ginkgoNodeMark = lazy.Regexp(
		`(?:TOP-LEVEL )?\[(?:It|(?:Just|Report)?(?:Before|After)(?:Each|All)|DeferCleanup.*?)\] `)
	ginkgoCause = lazy.Regexp(`(?m)^ *\[[A-Z]+\] (.*(?:\n.*)*?)\n *In \[.*?\] at: (.*:\d+) @`)
)

// A ginkgoBlock is what Ginkgo prints between two rules: a spec's heading, its result and its output. The heading
// is a description and a place, or with -vv one such pair for each container. It comes first if it is printed
// before the spec runs, and else after the result.
type ginkgoBlock struct {
	// word is that of the result, or "" before it.
	word        string
	seconds     *float64
	isSuiteNode bool

	descriptions []string
	place        string
	// lastLine is the description if a place follows. Lines before it may be a log that came between.
	lastLine string
	// sincePlace counts the lines since the last place.
	sincePlace int
	// output is what follows the result.
	output *redact.Clip
}

func (b *ginkgoBlock) read(r *Run, text string) {
	if b.readResult(text) {
		b.output = r.newExcerpt()
		return
	}
	appendTo(b.output, text+"\n")
	depth := len(b.descriptions)
	place := ginkgoPlace().FindStringSubmatch(text)
	isHeading := place != nil && len(place[1]) == 2*depth && (depth == 0 || b.sincePlace == 1)
	if !isHeading {
		b.lastLine = strings.TrimSpace(text)
		b.sincePlace++
		return
	}
	b.descriptions = append(b.descriptions, r.groupName(b.lastLine))
	b.place = place[2]
	b.sincePlace = 0
}

// readResult reports whether text is a result. The last one stands, since a spec may print what looks like one.
func (b *ginkgoBlock) readResult(text string) bool {
	if !strings.HasSuffix(text, "]") || strings.HasPrefix(text, "  ") {
		return false
	}
	node := ginkgoNodeResult().FindStringSubmatch(text)
	match := node
	if match == nil {
		match = ginkgoSpecResult().FindStringSubmatch(text)
	}
	if match == nil {
		return false
	}
	b.isSuiteNode = node != nil
	b.word = cmp.Or(match[1], "PASSED")
	if seconds, err := strconv.ParseFloat(match[2], 64); err == nil {
		b.seconds = &seconds
	}
	return true
}

func (b *ginkgoBlock) status() record.Status {
	switch b.word {
	case "PASSED", "FLAKEY", "SLOW":
		return record.CasePassed
	case "PENDING", "SKIPPED", "SKIPPING":
		return record.CaseSkipped
	}
	return record.CaseFailed
}

func (b *ginkgoBlock) identity() test {
	name := ginkgoNodeMark().ReplaceAllString(strings.Join(b.descriptions, " "), "")
	return test{suite: b.place[:strings.LastIndexByte(b.place, ':')], name: strings.TrimSpace(name)}
}

// cause is what the spec said when it failed or skipped itself, and where. The first is masked.
func (b *ginkgoBlock) cause(r *Run) (said, place string) {
	match := ginkgoCause().FindStringSubmatch(r.excerptText(b.output))
	if match == nil {
		return "", ""
	}
	return match[1], match[2]
}

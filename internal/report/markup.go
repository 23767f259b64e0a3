package report

import (
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/termtext"
)

// Untrusted text enters Markdown only as code. There no renderer finds a link, a tag or an image, and no forge
// finds a mention or a reference to an issue.

// mostInline bounds a span, in characters.
const mostInline = 600

// span is text as inline code. It must not go in a table, where renderers disagree about a "|" inside it.
func span(text string) string {
	text = termtext.Shorten(termtext.Line(text), mostInline)
	if strings.TrimSpace(text) == "" {
		return "(none)"
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	// The delimiter is the shortest run of backticks that the text lacks, since renderers limit its length.
	runs := map[string]bool{}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		runs[run] = true
	}
	delimiter := "`"
	for runs[delimiter] {
		delimiter += "`"
	}
	return delimiter + " " + text + " " + delimiter
}

// block is lines of text as a code block. A line that could close it is indented, which makes it content.
func block(lines []string) string {
	const fence = "```"
	if len(lines) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(fence + "text\n")
	for _, line := range lines {
		line = termtext.Line(strings.ReplaceAll(line, "\t", "    "))
		if strings.HasPrefix(strings.TrimSpace(line), fence) {
			line = "    " + line
		}
		b.WriteString(termtext.Shorten(line, mostColumns) + "\n")
	}
	b.WriteString(fence + "\n\n")
	return b.String()
}

// within joins as many of the first items as fit in a number of bytes, and says how many of total are left out.
func within(budget int, items []string, total int) string {
	var b strings.Builder
	shown := 0
	for _, item := range items {
		if b.Len()+len(item) > budget {
			break
		}
		b.WriteString(item)
		shown++
	}
	text := strings.TrimRight(b.String(), "\n")
	if shown < total {
		text += fmt.Sprintf("\n\nAnd %d more.", total-shown)
	}
	return strings.TrimLeft(text, "\n")
}

// lastWithin returns as many of the last lines as fit, as a block, in a number of bytes.
func lastWithin(budget int, lines []string) string {
	for len(block(lines)) > budget {
		lines = lines[1:]
	}
	return block(lines)
}

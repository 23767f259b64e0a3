package report

import (
	"fmt"
	"iter"
	"slices"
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

const fence = "```"

// block is lines of text as a code block.
func block(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(blockLine(line))
	}
	return fence + "text\n" + b.String() + fence + "\n\n"
}

// blockLine indents a line that could close the block, which makes it content.
func blockLine(line string) string {
	line = termtext.Line(strings.ReplaceAll(line, "\t", "    "))
	if strings.HasPrefix(strings.TrimSpace(line), fence) {
		line = "    " + line
	}
	return termtext.Shorten(line, mostColumns) + "\n"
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

// firstWithin returns a block of as many of the first lines as fit in a number of bytes.
func firstWithin(budget int, lines []string) string {
	return block(lines[:fitting(budget, slices.All(lines))])
}

// lastWithin is firstWithin for the last lines.
func lastWithin(budget int, lines []string) string {
	return block(lines[len(lines)-fitting(budget, slices.Backward(lines)):])
}

func fitting(budget int, lines iter.Seq2[int, string]) int {
	count := 0
	for _, line := range lines {
		budget -= len(blockLine(line))
		if budget < 0 {
			break
		}
		count++
	}
	return count
}

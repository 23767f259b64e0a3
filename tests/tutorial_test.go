package tests

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// A tutorialBlock is one fenced block of the tutorial: what the reader types, and the lines that they should see.
type tutorialBlock struct {
	script string
	shown  []string
}

// tutorialBlocks reads a page. Every command of an sh block must succeed. A console block shows its own exit codes.
func tutorialBlocks(markdown string) []tutorialBlock {
	var blocks []tutorialBlock
	for _, match := range regexp.MustCompile("(?s)```(sh|console)\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		language, text := match[1], match[2]
		if language == "sh" {
			blocks = append(blocks, tutorialBlock{script: "set -e\n" + text})
			continue
		}
		block := tutorialBlock{script: "set +e\n"}
		for line := range strings.Lines(text) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				block.script += command
			} else {
				block.shown = append(block.shown, line)
			}
		}
		blocks = append(blocks, block)
	}
	return blocks
}

var (
	terminalEscape = regexp.MustCompile(`\x1b\[[0-9;?]*[a-zA-Z]`)
	hashOrTime     = regexp.MustCompile(`\b[0-9a-f][0-9a-f:-]{4,}\b`)
)

// steadyLine leaves out of a line what differs between readers: colours, padding, hashes, IDs and times.
func steadyLine(line string) string {
	line = terminalEscape.ReplaceAllString(line, "")
	line = hashOrTime.ReplaceAllString(line, "#")
	return strings.Join(strings.Fields(line), " ")
}

// onATerminal runs a script as a reader would, and returns all that it printed.
func (w *world) onATerminal(script string) string {
	w.Helper()
	screen, tty, err := pty.Open()
	require.NoError(w, err)
	defer screen.Close()
	require.NoError(w, pty.Setsize(tty, &pty.Winsize{Rows: 50, Cols: 160}))
	shell := w.command("sh", "-c", script)
	shell.Stdout = tty
	shell.Stderr = tty
	err = shell.Start()
	tty.Close()
	require.NoError(w, err)
	printed, _ := io.ReadAll(screen) // it ends with EIO, when the script does
	require.NoError(w, shell.Wait(), "%s", printed)
	return string(printed)
}

func TestTutorial(t *testing.T) {
	needProgram(t, "make")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	blocks := tutorialBlocks(w.read("../docs/tutorial.md"))
	require.NotEmpty(t, blocks)

	const separator = "END-OF-BLOCK"
	var script strings.Builder
	for _, block := range blocks {
		script.WriteString(block.script + "echo " + separator + "\n")
	}
	outputs := strings.Split(w.onATerminal(script.String()), separator)
	require.Len(t, outputs, len(blocks)+1)

	for i, block := range blocks {
		unread := strings.FieldsFunc(outputs[i], func(r rune) bool { return r == '\r' || r == '\n' })
		for _, shown := range block.shown {
			want, isCutShort := strings.CutSuffix(steadyLine(shown), "...")
			at := slices.IndexFunc(unread, func(line string) bool {
				got := steadyLine(line)
				return got == want || isCutShort && strings.HasPrefix(got, want)
			})
			require.NotEqual(t, -1, at, "%sdid not print %q in its place:\n%s", block.script, shown, outputs[i])
			unread = unread[at+1:]
		}
	}
}

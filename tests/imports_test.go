package tests

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "fornax-acquire-exec/"
	// maxGateLines is what an auditor of the gates may have to read, in our own source.
	maxGateLines = 10_000
)

// bannedFromGate has what no gate may import, even through another package. Each stands for its subpackages too.
var bannedFromGate = map[string]string{
	module + "internal/results":         "it parses what tests print",
	module + "internal/git/committree":  "it reads commits",
	module + "internal/git/subject":     "it reads commits",
	module + "internal/record/document": "a gate knows nothing of what was found",
	module + "internal/ledger":          "a gate stores nothing",
	module + "internal/sqlite":          "a gate stores nothing",
	module + "internal/tomledit":        "a gate never edits its config",
	module + "exec/internal/cli":        "a gate never edits its config",
	module + "exec/internal/sandbox":    "a gate only decides",
	"github.com/ncruces":                "SQLite",
	"github.com/pelletier/go-toml":      "a gate never edits its config",
	"github.com/go-git":                 "a parser of git's files",
	"encoding/xml":                      "a parser of reports",
	"compress":                          "a parser of git's objects",
	"net/http":                          "a gate sends nothing",
}

func TestTheGatesImportNoParserDatabaseOrEditor(t *testing.T) {
	quick(t)
	for _, imported := range goList(t, "linux", "../exec/internal/gate/...") {
		for banned, why := range bannedFromGate {
			isBanned := imported == banned || strings.HasPrefix(imported, banned+"/")
			assert.False(t, isBanned, "the gates import %s: %s", imported, why)
		}
	}
}

func TestTheGatesImportLittleOfOurCode(t *testing.T) {
	quick(t)
	const ourFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	lines := 0
	for _, file := range goList(t, "linux", "-f", ourFiles, "../exec/internal/gate/...") {
		text, err := os.ReadFile("../" + strings.TrimPrefix(file, module))
		require.NoError(t, err)
		lines += bytes.Count(text, []byte("\n"))
	}
	t.Log(lines, "lines")
	assert.Greater(t, lines, 1000)
	assert.LessOrEqual(t, lines, maxGateLines)
}

// wholly lists the packages of which the auditor's list must name every file.
var wholly = []string{
	"exec/internal/gate", "exec/internal/gate/roots", "exec/internal/gate/policy", "exec/internal/gate/approvals",
	"exec/internal/clearance", "exec/internal/rerun", "internal/git/gitcmd",
}

// A row of the list has a package, and then its files.
var auditorsRow = regexp.MustCompile("(?m)^\\| \\d+ \\| `([a-z/]+)` \\| ([^|]+) \\|")

func TestTheAuditorsListIsTrue(t *testing.T) {
	quick(t)
	page, err := os.ReadFile("../docs/architecture.md")
	require.NoError(t, err)
	var listed []string
	for _, row := range auditorsRow.FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(row[2], ", ") {
			file := filepath.Join("..", row[1], strings.Trim(name, "`"))
			assert.FileExists(t, file)
			listed = append(listed, file)
		}
	}
	for _, dir := range wholly {
		files, err := filepath.Glob("../" + dir + "/*.go")
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			isListed := strings.HasSuffix(file, "_test.go") || slices.Contains(listed, file)
			assert.True(t, isListed, "docs/architecture.md leaves out %s", file)
		}
	}
}

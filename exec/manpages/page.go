package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// roff makes text literal. The zero-width \& keeps a line that starts with a dot from being a request.
var roff = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, ".", `\&.`).Replace

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

func writePages(cmd *cobra.Command, dir string) error {
	if err := os.WriteFile(filepath.Join(dir, pageName(cmd)+".1"), []byte(page(cmd)), 0o644); err != nil {
		return err
	}
	for _, child := range cmd.Commands() {
		if err := writePages(child, dir); err != nil {
			return err
		}
	}
	return nil
}

// page is written here because cobra's generator drops the names of flags' values and takes the
// brackets of a synopsis for Markdown.
func page(cmd *cobra.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, ".TH %s 1 \"\" \"\" \"\"\n", strings.ToUpper(pageName(cmd)))
	text.WriteString(".nh\n.ad l\n") // no hyphenation, and a ragged right edge
	fmt.Fprintf(&text, ".SH NAME\n%s \\- %s\n", roff(pageName(cmd)), roff(cmd.Short))
	fmt.Fprintf(&text, ".SH SYNOPSIS\n%s\n", roff(cmd.UseLine()))
	fmt.Fprintf(&text, ".SH DESCRIPTION\n%s\n", roff(cmp.Or(cmd.Long, cmd.Short)))
	text.WriteString(".SH OPTIONS\n")
	option := func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(&text, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff("--"+flag.Name), roff(value), roff(usage))
	}
	cmd.LocalFlags().VisitAll(option)
	cmd.InheritedFlags().VisitAll(option)
	if cmd.HasExample() {
		fmt.Fprintf(&text, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	related := cmd.Commands()
	if cmd.HasParent() {
		related = append([]*cobra.Command{cmd.Parent()}, related...)
	}
	text.WriteString(".SH SEE ALSO\n")
	for _, other := range related {
		fmt.Fprintf(&text, ".TP\n.BR %s (1)\n%s\n", roff(pageName(other)), roff(other.Short))
	}
	return text.String()
}

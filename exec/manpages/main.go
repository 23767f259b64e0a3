// Command manpages writes the manual pages and shell completions of a release into a directory.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"fornax-acquire-exec/exec/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manpages DIR")
	}
	root := cli.Command()
	place := func(dir, name string) string {
		dir = filepath.Join(os.Args[1], dir)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			log.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	if err := errors.Join(
		writePages(root, place("man/man1", "")),
		root.GenBashCompletionFileV2(place("bash-completion/completions", root.Name()), true),
		root.GenZshCompletionFile(place("zsh/site-functions", "_"+root.Name())),
		root.GenFishCompletionFile(place("fish/vendor_completions.d", root.Name()+".fish"), true),
	); err != nil {
		log.Fatal(err)
	}
}

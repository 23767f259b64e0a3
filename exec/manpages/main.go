// Command manpages writes the manual pages and shell completions of a release into a directory.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manpages DIR")
	}
	if err := writeAll(cli.Command(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeAll(root *cobra.Command, share string) error {
	var (
		man  = filepath.Join(share, "man/man1")
		bash = filepath.Join(share, "bash-completion/completions")
		zsh  = filepath.Join(share, "zsh/site-functions")
		fish = filepath.Join(share, "fish/vendor_completions.d")
	)
	for _, dir := range []string{man, bash, zsh, fish} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if err := writePages(root, man); err != nil {
		return err
	}
	if err := root.GenBashCompletionFileV2(filepath.Join(bash, root.Name()), true); err != nil {
		return err
	}
	if err := root.GenZshCompletionFile(filepath.Join(zsh, "_"+root.Name())); err != nil {
		return err
	}
	return root.GenFishCompletionFile(filepath.Join(fish, root.Name()+".fish"), true)
}

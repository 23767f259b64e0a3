package main

import (
	"fmt"
	"os"
	"strings"
)

func init() { register("subject", "a clean checkout of 50,000 files", subject) }

// commitManyFiles makes the checkout a packed repository of 50,000 files.
func (b bench) commitManyFiles() {
	for i := range 50_000 {
		dir := fmt.Sprintf("%s/src/%d/%d", b.top, i/1000, i/25)
		check(os.MkdirAll(dir, 0o755))
		text := strings.Repeat(fmt.Sprintln("line of", i), 1+i%600)
		check(os.WriteFile(fmt.Sprintf("%s/%d.txt", dir, i), []byte(text), 0o644))
	}
	b.sh(`git init -q
		git config user.name b
		git config user.email b@example.com
		git config gc.auto 0
		git add .
		git commit -qm files
		git gc -q`)
}

func subject(b bench) {
	b.commitManyFiles()
	b.sh("'" + b.binary + `' rerun -- true | grep -q '"dirty":false'`)
	ours := b.ours("ours, the whole attempt", "rerun -- true")
	git := &sample{name: "git", argv: []string{"sh", "-c", "git ls-files | git hash-object --stdin-paths"}}
	b.race(7, ours, git)
	ratio(ours, git, "at most 1")
}

package main

import (
	"fmt"
	"path/filepath"
)

func init() { register("services", "10 repeats of true, each with a new PostgreSQL", services) }

func services(b bench) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found == nil {
		fmt.Println("  PostgreSQL's server is missing")
		return
	}
	const repeats = 10
	const rule = "[[acquisition_exec.rule]]\nreason = 'benchmark'\nargv = ['true', 'served']\n"
	b.home("home", rule+"service = [{ preset = 'postgres' }]\n")
	rerun := fmt.Sprint("rerun --repeat ", repeats, " -- true")
	without := b.ours("without", rerun)
	with := b.ours("with postgres", rerun+" served")
	b.race(3, without, with)
	fmt.Printf("  added to each run = %.2f s (under 1)\n", (with.time-without.time).Seconds()/repeats)
}

// Command bench measures the executor side by side with its peers and prints the ratios.
// Usage: bench BINARY [NAME...]. docs/performance.md gives the method.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A work is one benchmark. Each file registers its own.
type work struct {
	about string
	run   func(bench)
}

var works = map[string]work{}

func register(name, about string, run func(bench)) { works[name] = work{about, run} }

// A bench is a temporary home and a checkout.
type bench struct{ binary, top string }

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BINARY [NAME...]")
	}
	binary, err := filepath.Abs(os.Args[1])
	check(err)
	all := slices.Sorted(maps.Keys(works))
	names := os.Args[2:]
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		work, known := works[name]
		if !known {
			log.Fatalf("%q is not one of %q", name, all)
		}
		fmt.Printf("\n%s: %s\n", name, work.about)
		newBench(binary, work.run)
	}
}

func newBench(binary string, run func(bench)) {
	top, err := os.MkdirTemp("", "fornax-bench-")
	check(err)
	defer os.RemoveAll(top)
	b := bench{binary, top}
	check(os.Mkdir(top+"/src", 0o700))
	b.home("home", "")
	check(os.Setenv("FORNAX_HOME", top+"/home"))
	run(b)
}

// home writes a config that leaves the gates, the full sandbox, signing and the ledger on.
func (b bench) home(name, more string) {
	check(os.MkdirAll(b.top+"/"+name, 0o700))
	text := fmt.Appendf(nil, `experiment.allowed_side_effects = ["process_spawn", "network_call"]
acquisition.allowed_roots = [%q]
[acquisition_exec]
sandbox = "required"
allowed_commands = ["true", "go test", "cp", "dd", "sha512sum", "node_modules/.bin/jest"]
%s`, b.top+"/src", more)
	check(os.WriteFile(b.top+"/"+name+"/config.toml", text, 0o600))
}

func (b bench) sh(script string) {
	if out, err := b.command([]string{"sh", "-ec", script}).CombinedOutput(); err != nil {
		log.Panicf("%s: %v\n%s", script, err, out)
	}
}

func (b bench) command(argv []string) *exec.Cmd {
	if home, ok := strings.CutPrefix(argv[0], "FORNAX_HOME="); ok {
		cmd := b.command(argv[1:])
		cmd.Env = append(os.Environ(), "FORNAX_HOME="+home)
		return cmd
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = b.top + "/src"
	return cmd
}

// A sample is the median time of one command.
type sample struct {
	name string
	argv []string
	time time.Duration // zero if its program is missing
	// untilOutput stops the clock at the first byte on stdout.
	untilOutput bool
}

func peer(name, command string) *sample { return &sample{name: name, argv: strings.Fields(command)} }

func (b bench) ours(name, args string) *sample {
	return &sample{name: name, argv: append([]string{b.binary}, strings.Fields(args)...)}
}

// race runs the commands in turn, once to warm up and then for the given rounds.
func (b bench) race(rounds int, samples ...*sample) {
	times := map[*sample][]time.Duration{}
	for round := range rounds + 1 {
		for _, s := range samples {
			cmd := b.command(s.argv)
			if cmd.Err != nil {
				continue
			}
			took := s.measure(cmd)
			if round > 0 {
				times[s] = append(times[s], took)
			}
		}
	}
	for _, s := range samples {
		slices.Sort(times[s])
		if times[s] == nil {
			fmt.Printf("  %-34s missing\n", s.name)
			continue
		}
		s.time = times[s][rounds/2]
		fmt.Printf("  %-34s %9.1f ms\n", s.name, s.time.Seconds()*1000)
	}
}

func (s *sample) measure(cmd *exec.Cmd) time.Duration {
	first := &firstOutput{}
	if s.untilOutput {
		cmd.Stdout = first
	}
	began := time.Now()
	if err := cmd.Run(); err != nil {
		log.Panicf("%s: %v", s.argv, err)
	}
	if s.untilOutput {
		return first.at.Sub(began)
	}
	return time.Since(began)
}

// firstOutput notes when it is first written to.
type firstOutput struct{ at time.Time }

func (f *firstOutput) Write(p []byte) (int, error) {
	if f.at.IsZero() {
		f.at = time.Now()
	}
	return len(p), nil
}

func ratio(a, b *sample, target string) {
	if a.time > 0 && b.time > 0 {
		fmt.Printf("  %s / %s = %.2f (%s)\n", a.name, b.name, a.time.Seconds()/b.time.Seconds(), target)
	}
}

// memory prints the largest resident size of any one process of a command. GNU time starts it,
// because a child of this process would inherit this process's own peak.
func (b bench) memory(s *sample) {
	cmd := b.command(append([]string{"time", "-f", "%M", "-o", b.top + "/peak"}, s.argv...))
	if cmd.Err != nil {
		fmt.Println("  time(1) is missing, so memory is not measured")
		return
	}
	check(cmd.Run())
	text, err := os.ReadFile(b.top + "/peak")
	check(err)
	var kib float64
	_, err = fmt.Sscan(string(text), &kib)
	check(err)
	fmt.Printf("  %-34s %9.1f MiB at peak\n", s.name, kib/1024)
}

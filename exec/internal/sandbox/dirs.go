package sandbox

import (
	"path/filepath"
	"strconv"
)

// copiesDir, with a lane's number, holds its private copy. The name is short, as a socket's path must be.
const copiesDir = "w"

// Dirs locates the directories of one run. They lie in the scratch directory, under their site's.
type Dirs struct {
	Scratch string
	// Run numbers the prepare steps and runs of a site. No two that are on disk at once share a number.
	Run int
	// Site numbers the trees that one invocation runs. A site's prepare steps and runs build on each other.
	Site int
	// Lane numbers the runs of a site that go on at the same time.
	Lane int
	// Source, if not empty, is a tree that stands in for the checkout. Carried are the paths, relative to
	// the checkout, that it takes from the working tree.
	Source  string
	Carried []string
	// Kept, if not empty, holds what earlier keep steps added to the caches. It is laid out as Additions is.
	Kept string
}

func (d Dirs) site(names ...string) string {
	return filepath.Join(d.Scratch, strconv.Itoa(d.Site), filepath.Join(names...))
}

func (d Dirs) run(names ...string) string {
	return d.site(strconv.Itoa(d.Run), filepath.Join(names...))
}

// Reports is a directory that the command can write and that we read afterwards.
func (d Dirs) Reports() string { return d.run("reports") }

// Additions holds what the site's keep steps added to the caches, with a directory for each cache.
// Only its regular files count: the rest is the sandbox's own. Later runs of the site read it, so it
// must be left as it is.
func (d Dirs) Additions() string { return d.site("keep", "caches") }

// Writable lists the directories, relative to Scratch, that can take a run's writes. They need not exist.
func (d Dirs) Writable(isStep bool) []string {
	lane := strconv.Itoa(d.Lane)
	names := []string{strconv.Itoa(d.Run), laneLayer, laneLayer + lane, copiesDir + lane}
	if isStep {
		names = append(names, keepLayer, stepsLayer)
	}
	for i, name := range names {
		names[i] = filepath.Join(strconv.Itoa(d.Site), name)
	}
	return names
}

// Discard removes one run's directories.
func (d Dirs) Discard() error { return removePath(d.run()) }

// DiscardSite removes all that a site's steps and runs wrote. Source is left alone.
func (d Dirs) DiscardSite() error { return removePath(d.site()) }

// copyPath is where a tier without mounts shows the private copy of a checkout. It keeps the
// checkout's name, and is the same for each step and run, because builds remember where they were made.
func (d Dirs) copyPath(checkout string) string {
	return d.site(copiesDir+strconv.Itoa(d.Lane), filepath.Base(checkout))
}

package scratch

import (
	"os"
	"path/filepath"
	"strconv"

	"fornax-acquire-exec/exec/internal/sandbox/rmtree"
	"fornax-acquire-exec/exec/internal/sandbox/writes"
	"fornax-acquire-exec/internal/record"
)

// The directories of a site that take writes to HOME and the caches. Each sees the ones before it,
// and never those after: nothing that the checkout's code wrote can steer a keep step.
const (
	KeepLayer  = "keep"
	StepsLayer = "steps"
	LaneLayer  = "lane"
)

// The directories of a run that take its writes to the checkout's overlays.
const (
	TreeUpper    = "tree"
	CarriedUpper = "carried"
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
	// StandIns are the files that hold git's credentials.
	StandIns []StandIn
	// Objects are the object directories of the repositories that are embedded among the stand-ins.
	Objects []string
}

// InSite is a path in the directory that the site's steps and runs share.
func (d Dirs) InSite(names ...string) string {
	return filepath.Join(d.Scratch, strconv.Itoa(d.Site), filepath.Join(names...))
}

// InRun is a path in the run's own directory.
func (d Dirs) InRun(names ...string) string {
	return d.InSite(strconv.Itoa(d.Run), filepath.Join(names...))
}

// Reports is a directory that the command can write and that we read afterwards.
func (d Dirs) Reports() string { return d.InRun("reports") }

// Additions holds what the site's keep steps added to the caches, with a directory for each cache.
// Only its regular files count: the rest is the sandbox's own. Later runs of the site read it, so it
// must be left as it is.
func (d Dirs) Additions() string { return d.InSite(KeepLayer, "caches") }

// Writable lists the directories, relative to Scratch, that can take a run's writes. They need not exist.
func (d Dirs) Writable(isStep bool) []string {
	lane := strconv.Itoa(d.Lane)
	names := []string{strconv.Itoa(d.Run), LaneLayer, LaneLayer + lane, copiesDir + lane}
	if isStep {
		names = append(names, KeepLayer, StepsLayer)
	}
	for i, name := range names {
		names[i] = filepath.Join(strconv.Itoa(d.Site), name)
	}
	return names
}

// SaveBaseline notes what the private copy at top is like before the run.
func (d Dirs) SaveBaseline(top string) error { return writes.SaveBaseline(d.InRun("baseline"), top) }

// Writes lists what a run changed in its view of the checkout. It must come before the next run of the lane.
func (d Dirs) Writes() *record.Writes {
	return writes.List(d.InRun("baseline"), NonEmpty(d.InRun(TreeUpper), d.InRun(CarriedUpper)))
}

// Discard removes one run's directories.
func (d Dirs) Discard() error { return rmtree.Remove(d.InRun()) }

// DiscardSite removes all that a site's steps and runs wrote. Source is left alone.
func (d Dirs) DiscardSite() error { return rmtree.Remove(d.InSite()) }

// CopyPath is where a tier without mounts shows the private copy of a checkout. It keeps the
// checkout's name, and is the same for each step and run, because builds remember where they were made.
func (d Dirs) CopyPath(checkout string) string {
	return d.InSite(copiesDir+strconv.Itoa(d.Lane), filepath.Base(checkout))
}

// KeptCache lists the directory in which a cache was kept, if there is one.
func (d Dirs) KeptCache(name string) []string {
	if d.Kept == "" {
		return nil
	}
	return NonEmpty(filepath.Join(d.Kept, name))
}

// NonEmpty drops the directories that are missing or empty.
func NonEmpty(dirs ...string) []string {
	var used []string
	for _, path := range dirs {
		dir, err := os.Open(path)
		if err != nil {
			continue
		}
		if names, _ := dir.Readdirnames(1); len(names) > 0 {
			used = append(used, path)
		}
		dir.Close()
	}
	return used
}

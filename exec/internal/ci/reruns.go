package ci

import (
	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record/document"
)

// A jobHistory holds the latest runs of one job.
type jobHistory struct {
	// concluded succeeded or failed. A run that was skipped, neutral or cancelled has shown nothing.
	concluded *forge.Check
	underWay  *forge.Check
	last      *forge.Check
}

// markReruns settles what becomes of each check that was run again. Only a rerun that has concluded
// supersedes. Until then a check that did not pass is pending, whatever becomes of the run around it.
func markReruns(checks []*forge.Check) {
	histories := historiesOf(checks)
	jobs := jobsByRun(checks)
	// Every fate is decided from what the forge said, before any is written down.
	var superseded, rerunning []*forge.Check
	for _, c := range checks {
		history := histories[c.Job]
		switch {
		case c.Finished && isRerunOf(history.concluded, c):
			superseded = append(superseded, c)
		case !blocksPass(c):
		case c.Finished && isRerunOf(history.underWay, c) && jobsSpeakFor(c, history.underWay, jobs):
			superseded = append(superseded, c)
		case c.Finished && isRerunOf(history.underWay, c):
			rerunning = append(rerunning, c)
		case c.Run == nil || isRerunOf(history.last, c) && history.last.State != document.CheckSuccess:
			// It was skipped or cancelled the next time, so nothing has taken its place.
		case wentWithItsRun(c, histories[c.Run.Job]):
			superseded = append(superseded, c)
		case c.Finished && awaitsItsRun(c, histories[c.Run.Job]):
			rerunning = append(rerunning, c)
		}
	}
	for _, c := range superseded {
		c.Superseded = true
	}
	for _, c := range rerunning {
		c.Rerunning = true
		c.State = document.CheckPending
	}
}

func historiesOf(checks []*forge.Check) map[forge.JobKey]jobHistory {
	histories := map[forge.JobKey]jobHistory{}
	for _, c := range checks {
		if c.Job == "" {
			continue
		}
		history := histories[c.Job]
		history.last = later(history.last, c)
		switch {
		case c.Finished && (c.State == document.CheckSuccess || c.State == document.CheckFailure):
			history.concluded = later(history.concluded, c)
		case !c.Finished && !c.Optional:
			history.underWay = later(history.underWay, c)
		}
		histories[c.Job] = history
	}
	return histories
}

func later(known, c *forge.Check) *forge.Check {
	if known == nil || c.Order > known.Order {
		return c
	}
	return known
}

func jobsByRun(checks []*forge.Check) map[*forge.Check][]*forge.Check {
	jobs := map[*forge.Check][]*forge.Check{}
	for _, c := range checks {
		if c.Run != nil {
			jobs[c.Run] = append(jobs[c.Run], c)
		}
	}
	return jobs
}

func blocksPass(c *forge.Check) bool {
	return c.State != document.CheckSuccess && c.State != document.CheckSkipped
}

// isRerunOf takes two runs of one job. The newer may be nil.
func isRerunOf(newer, old *forge.Check) bool {
	if newer == nil || newer.Order <= old.Order {
		return false
	}
	// A partial rerun lists the jobs that it left alone once more, with new IDs and their old times.
	if !newer.Ended.IsZero() && newer.Ended.Before(old.Started) {
		return false
	}
	return !ranSideBySide(newer, old)
}

// ranSideBySide is true of two jobs that only share a name.
func ranSideBySide(newer, old *forge.Check) bool {
	sameAttempt := old.Suite != 0 && old.Suite == newer.Suite && old.Leftover == newer.Leftover
	if !sameAttempt || old.Started.IsZero() || newer.Started.IsZero() {
		return false
	}
	return old.Ended.IsZero() || newer.Started.Before(old.Ended)
}

// jobsSpeakFor reports whether a run that did not pass adds nothing to its jobs, which each have their own
// fate. Otherwise a job of the newer run that asks about its own commit would wait for itself.
func jobsSpeakFor(run, newer *forge.Check, jobs map[*forge.Check][]*forge.Check) bool {
	if len(jobs[run]) == 0 {
		return len(jobs[newer]) > 0 // it never started, and the newer one has
	}
	for _, job := range jobs[run] {
		if blocksPass(job) && !job.Optional {
			return true
		}
	}
	return false
}

// wentWithItsRun is true of a job that has no namesake in a rerun that is over, because a matrix has other
// names when it is cut short: a leftover of a run that is now green, or a cancelled job of a superseded run.
func wentWithItsRun(job *forge.Check, runs jobHistory) bool {
	if job.Leftover && job.Run.State == document.CheckSuccess {
		return true
	}
	return job.State == document.CheckCancelled && job.Run.Finished && isRerunOf(runs.concluded, job.Run)
}

// awaitsItsRun is true of a job that a later attempt, or a newer run, may yet reach.
func awaitsItsRun(job *forge.Check, runs jobHistory) bool {
	return job.Leftover && !job.Run.Finished || isRerunOf(runs.underWay, job.Run)
}

package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/question/diagnose/cause"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/report"
	"fornax-acquire-exec/internal/termtext"
	"fornax-acquire-exec/internal/toolchain"
)

// starving runs its arguments as a starved run is made, with only a shell and util-linux.
var starving = []string{"sh", "-c", fmt.Sprintf(
	`setsid taskset -c 0 "$@" & trap "kill -KILL -$!" INT; `+
		`while sleep %g; kill -STOP -$! 2>/dev/null; do sleep %g; kill -CONT -$!; done; wait $!`,
	gate.StarvedSlice.Seconds(), gate.StarvedPause.Seconds()), "starve"}

func (l *lab) describe(found cause.Finding) document.Diagnosis {
	d := document.Diagnosis{
		Test:        l.nameOf(l.test),
		Cause:       found.Cause,
		PassesAfter: found.PassesAfter,
		TimeZone:    found.Failing.TimeZone,
		Rate:        l.rates[l.test],
	}
	if l.failure != nil {
		d.Place = l.failure.Place
		d.Message = l.failure.Message
	}
	if found.With.Runs > 0 {
		d.Rate = found.With
		d.Without = &found.Without
	}
	for _, polluter := range found.Polluters {
		d.Polluters = append(d.Polluters, l.nameOf(polluter))
	}
	for _, word := range l.reproduce(found.Failing) {
		d.Reproduce = append(d.Reproduce, record.Masked(l.workspace.Display.Redactor.String(word)))
	}
	return d
}

func (l *lab) reproduce(trial cause.Trial) []string {
	if trial.Narrowed && len(trial.With) == 0 {
		trial.Seed = "" // one test has one order
	}
	argv := toolchain.Reproduce(l.argv, l.runner(l.test), l.selection(trial, l.test), trial.Seed)
	if trial.TimeZone != "" {
		argv = slices.Concat([]string{"env", "TZ=" + string(trial.TimeZone)}, argv)
	}
	if trial.Starved {
		argv = slices.Concat(starving, argv)
	}
	return argv
}

func describeRun(number int, trial cause.Trial) string {
	parts := []string{"of all the tests"}
	if trial.Narrowed {
		parts = []string{"of " + record.Plural(len(trial.With)+1, "test")}
	}
	if trial.Seed != "" {
		parts = append(parts, "in the order of seed "+string(trial.Seed))
	}
	if trial.TimeZone != "" {
		parts = append(parts, "in "+string(trial.TimeZone))
	}
	if trial.Starved {
		parts = append(parts, "with a starved CPU")
	}
	return fmt.Sprintf("run %d, %s", number, strings.Join(parts, " "))
}

// notReproduced is the result of a hunt that found nothing to explain.
func (b *bench) notReproduced() record.Result {
	if b.stopped != nil {
		return *b.stopped
	}
	tried := "in other time zones and with a starved CPU; its runner cannot be told another order"
	if b.seeds > 0 {
		tried = "in " + record.Plural(b.seeds, "other order") + ", in other time zones and with a starved CPU"
	}
	if b.runs <= len(round) {
		tried = "too few to try everything"
	}
	return record.Because(record.NotReproduced, "nothing failed in %s, %s", record.Plural(b.runs, "run"), tried).
		Try("a hunt gets a third of --max-runs, so raise that; with --test, most runs are of that test alone")
}

// conclude has the verdict fail only if every failure that was explained always happens.
func (b *bench) conclude(diagnoses []document.Diagnosis, failed []cause.Test) record.Result {
	if b.stopped != nil && (len(diagnoses) == 0 || b.stopped.Reason == record.Interrupted) {
		return *b.stopped
	}
	if len(diagnoses) == 0 {
		return b.unexplained(failed[0])
	}
	result := record.Result{Reason: record.CauseFound}
	var sentences []string
	for _, d := range diagnoses {
		sentences = append(sentences, termtext.Word(string(d.Test))+" "+report.Cause(d))
		if d.Cause != document.Always {
			result.Reason = record.FlakyCauseFound
		}
	}
	result.Message = strings.Join(sentences, "; ") + "; it took " + record.Plural(b.runs, "run")
	if others := len(failed) - len(diagnoses); others > 0 {
		result.Message += "; " + record.Plural(others, "other test") + " failed too"
		result.Hint = "to follow one of the others, give its name to --test"
	}
	return result
}

func (b *bench) unexplained(test cause.Test) record.Result {
	rate := b.rates[test]
	reason := record.TestsFailed
	if rate.Failures < rate.Runs {
		reason = record.FlakyTests
	}
	return record.Because(reason, "%s failed in %d of %s, and the runs were used up before its cause was found",
		termtext.Word(string(b.nameOf(test))), rate.Failures, record.Plural(rate.Runs, "run")).Try("raise --max-runs")
}

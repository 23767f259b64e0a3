// Package culprit finds the first bad commit of a line when any run's result may be a fluke. It is
// pure: counts of passes and failures go in, and a belief and the best commit to run next come out.
//
// There is a hypothesis for each commit, "the failure rate changed here", and one that nothing changed.
// Each has Beta priors on its rates, so its weight follows from the counts alone, in whatever order.
package culprit

import (
	"math"
	"slices"
)

// Counts is what the runs at one commit, or at several, came to.
type Counts struct{ Passes, Failures int }

func (c Counts) plus(other Counts) Counts {
	return Counts{Passes: c.Passes + other.Passes, Failures: c.Failures + other.Failures}
}

func (c Counts) minus(other Counts) Counts {
	return Counts{Passes: c.Passes - other.Passes, Failures: c.Failures - other.Failures}
}

// Runs is the number of runs.
func (c Counts) Runs() int { return c.Passes + c.Failures }

// A Commit is what is known of one commit. The first of a line is the good one, and the last the bad one.
type Commit struct {
	Counts
	// Unusable is true of a commit whose runs are no evidence, such as one that does not build.
	Unusable bool
}

// A prior is a belief about a failure rate, given as imagined runs.
type prior struct{ failures, passes float64 }

var (
	priorBefore    = prior{failures: 0.1, passes: 1.9}
	priorAfter     = prior{failures: 1, passes: 0.5}
	priorUnchanged = prior{failures: 0.5, passes: 0.5}
)

// chanceUnchanged is the weight that "nothing changed" starts with.
const chanceUnchanged = 0.1

// rate is the chance that the next run fails.
func (p prior) rate(seen Counts) float64 {
	return (p.failures + float64(seen.Failures)) / (p.failures + p.passes + float64(seen.Runs()))
}

// logChance is the logarithm of the chance of those results, in any one order.
func (p prior) logChance(seen Counts) float64 {
	return logBeta(p.failures+float64(seen.Failures), p.passes+float64(seen.Passes)) - logBeta(p.failures, p.passes)
}

func logBeta(a, b float64) float64 {
	ofA, _ := math.Lgamma(a)
	ofB, _ := math.Lgamma(b)
	ofSum, _ := math.Lgamma(a + b)
	return ofA + ofB - ofSum
}

// A span is a row of commits, any of which may be the first bad one, and which no run so far tells
// apart. The span that ends at 0 stands for "nothing changed", since there every commit comes after.
type span struct {
	first, last   int
	before, after Counts
	// weight is that of each commit in the span.
	weight                float64
	rateBefore, rateAfter float64
}

func (s span) size() float64 { return float64(s.last - s.first + 1) }

// A Belief weighs the hypotheses about one line of commits.
type Belief struct {
	line  []Commit
	spans []span
	// usable has, for each commit, the chance that a run there is evidence.
	usable []float64
}

// Weigh works out the belief for a line of at least two commits.
func Weigh(line []Commit) Belief {
	var total, before Counts
	for _, commit := range line {
		total = total.plus(commit.Counts)
	}
	spans := []span{{after: total, rateAfter: priorUnchanged.rate(total)}}
	logWeights := []float64{math.Log(chanceUnchanged) + priorUnchanged.logChance(total)}
	logShare := math.Log((1 - chanceUnchanged) / float64(len(line)-1))
	for k := 1; k < len(line); k++ {
		if k > 1 && line[k-1].Runs() == 0 {
			spans[len(spans)-1].last = k
			continue
		}
		before = before.plus(line[k-1].Counts)
		after := total.minus(before)
		spans = append(spans, span{
			first: k, last: k, before: before, after: after,
			rateBefore: priorBefore.rate(before), rateAfter: priorAfter.rate(after),
		})
		logWeights = append(logWeights, logShare+priorBefore.logChance(before)+priorAfter.logChance(after))
	}
	normalise(spans, logWeights)
	return Belief{line: line, spans: spans, usable: chancesOfUse(line)}
}

func normalise(spans []span, logWeights []float64) {
	largest := slices.Max(logWeights)
	var sum float64
	for i := range spans {
		spans[i].weight = math.Exp(logWeights[i] - largest)
		sum += spans[i].weight * spans[i].size()
	}
	for i := range spans {
		spans[i].weight /= sum
	}
}

// Unchanged is the probability that the failure rate is the same all along the line.
func (b Belief) Unchanged() float64 { return b.spans[0].weight }

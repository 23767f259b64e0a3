package compare

import (
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// recordChanges shares out the record's room. Every list keeps a few names, however long the others are.
func recordChanges(lists [][]record.Masked) document.Comparison {
	const leastKept = 50
	room := document.MaxCompared
	for _, names := range lists {
		room -= min(len(names), leastKept)
	}
	truncated := false
	kept := make([][]record.Masked, len(lists))
	for i, names := range lists {
		length := min(len(names), leastKept+room)
		room -= max(length-leastKept, 0)
		truncated = truncated || length < len(names)
		slices.Sort(names)
		kept[i] = append([]record.Masked{}, names[:length]...)
	}
	return document.Comparison{
		Broken:           kept[broken],
		Fixed:            kept[fixed],
		StillFailing:     kept[stillFailing],
		Added:            kept[added],
		Lost:             kept[lost],
		AllowedLost:      kept[allowedLost],
		Flaky:            kept[flaky],
		Weakened:         kept[weakened],
		Redefined:        kept[redefined],
		AllowedRewritten: kept[allowedRewritten],
		Truncated:        truncated,
		Counts: &document.ChangeCounts{
			Broken:       len(lists[broken]),
			Fixed:        len(lists[fixed]),
			StillFailing: len(lists[stillFailing]),
			Added:        len(lists[added]),
			Lost:         len(lists[lost]),
			AllowedLost:  len(lists[allowedLost]),
			Flaky:        len(lists[flaky]),

			Weakened:         len(lists[weakened]),
			Redefined:        len(lists[redefined]),
			AllowedRewritten: len(lists[allowedRewritten]),
		},
	}
}

// recorded describes a run of a tree that has files of the base.
func recorded(s question.Summary) *document.BaseResult {
	const keptOutput = 16 << 10
	result := &document.BaseResult{Verdict: s.Result.Verdict(), Message: s.Result.Message, Tests: s.Counts}
	if s.Result.Reason != record.Passed {
		result.Reason = s.Result.Reason
	}
	result.Partial = s.Partial && s.Ran() > 0
	if s.Partial || !s.WasRun() || s.Result.Reason == record.CommandFailed {
		end := string(s.Output[max(len(s.Output)-keptOutput, 0):])
		result.Output = record.Masked(strings.ToValidUTF8(end, ""))
	}
	return result
}

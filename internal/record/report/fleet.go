package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// Fleet writes a row for each host, then the tests that differ between hosts, then the count of each result.
func Fleet(w io.Writer, fleet attest.Fleet) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tRESULT\tCOMMIT\tDETAIL")
	for _, answer := range fleet.Answers {
		fmt.Fprintln(table, strings.Join([]string{
			cell(string(answer.Host)),
			resultWords(answer.Result),
			cell(answer.Commit.Short()),
			cell(answer.Message),
		}, "\t"))
	}
	if fleet.Differing > 0 {
		fmt.Fprintln(table, "\nTEST THAT DIFFERS\tHOSTS")
	}
	shown := fleet.Differences[:min(len(fleet.Differences), mostFailures)]
	for _, difference := range shown {
		fmt.Fprintf(table, "%s\t%s\n", cell(string(difference.Name)), cell(whereItDiffers(difference)))
	}
	if more := fleet.Differing - len(shown); more > 0 {
		fmt.Fprintf(table, "and %d more\n", more)
	}
	fmt.Fprintf(table, "\n%s\n", fleetConclusion(fleet))
	return table.Flush()
}

func cell(text string) string {
	if text == "" {
		return "-"
	}
	return termtext.Shorten(termtext.Line(text), mostColumns)
}

func resultWords(result attest.HostResult) string {
	return strings.ReplaceAll(string(result), "_", " ")
}

// whereItDiffers puts the fewest hosts first, since they are the exception.
func whereItDiffers(difference attest.Difference) string {
	statuses := slices.Sorted(maps.Keys(difference.Hosts))
	slices.SortStableFunc(statuses, func(a, b record.Status) int {
		return len(difference.Hosts[a]) - len(difference.Hosts[b])
	})
	var groups []string
	for _, status := range statuses {
		groups = append(groups, fmt.Sprintf("%s on %s", status, some(difference.Hosts[status])))
	}
	return strings.Join(groups, "; ")
}

func fleetConclusion(fleet attest.Fleet) string {
	counts := map[attest.HostResult]int{}
	for _, answer := range fleet.Answers {
		counts[answer.Result]++
	}
	var said []string
	for _, result := range attest.HostResults {
		if counts[result] > 0 {
			said = append(said, fmt.Sprintf("%d %s", counts[result], resultWords(result)))
		}
	}
	if fleet.Verified {
		return "VERIFIED: " + strings.Join(said, ", ")
	}
	return "NOT VERIFIED: " + strings.Join(said, ", ")
}

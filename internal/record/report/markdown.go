package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// Each section has a budget in bytes. With the fixed text around them, they add up to less than the 65,536
// characters of a GitHub comment.
const (
	factsBudget    = 6000
	stepsBudget    = 3000
	failuresBudget = 16000
	checksBudget   = 8000
	changeBudget   = 5000
	namesBudget    = 6000 // shared by a comparison's lists
	oldTestsBudget = 2000
	searchBudget   = 3000 // a bisect or a diagnosis
	outputBudget   = 4000
	sandboxBudget  = 2500
	verifyBudget   = 2500
	// itemBudget is for the text under one failure, so that the first cannot crowd out the rest.
	itemBudget = 3500
)

// Markdown presents a record for a ticket or a pull request, in GitHub's dialect.
func Markdown(r *document.Record, options Options) string {
	return strings.Join([]string{
		fmt.Sprintf("## %s: %s\n", title(r), span(r.Message)),
		section("The change", changeList(r)),
		attemptSection(r),
		section("Steps", stepList(r.Steps)),
		section("Bisect", factList(searchBudget, bisectFacts(r.Bisect))),
		section("Diagnosis", factList(searchBudget, diagnosisFacts(r.Diagnosis))),
		section("Failures", failureList(r, options)),
		section("Checks", checkList(r)),
		section("End of the output", lastWithin(outputBudget, append(lastWords(r), serviceLines(r)...))),
		section("Sandbox", factList(sandboxBudget, confinement(r))),
		section("How to verify", howToVerify(r)),
	}, "")
}

func serviceLines(r *document.Record) []string {
	var all []string
	for _, service := range failedServices(r) {
		all = append(all, lastLines(string(service.Output), mostLogLines)...)
	}
	return all
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n### " + title + "\n\n" + strings.TrimRight(body, "\n") + "\n"
}

// title is the headline of a record whose verdict and outcome are ours, and a span for any other.
func title(r *document.Record) string {
	word := verdictWord(r)
	if strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != "" || len(word) > 20 {
		return span(termtext.Shorten(word, 20))
	}
	return word
}

// attemptSection needs a heading only if it does not come first.
func attemptSection(r *document.Record) string {
	list := factList(factsBudget, attemptFacts(r))
	if r.Comparison == nil && reviewFacts(r.Review) == nil {
		return "\n" + list + "\n"
	}
	return section("The attempt", list)
}

func attemptFacts(r *document.Record) []fact {
	facts := []fact{{"command", r.Summary()}}
	if dir := directory(r.Command); dir != "." {
		facts = append(facts, fact{"in", dir})
	}
	if commit := r.Commit(); commit != "" && r.CI == nil && !r.Subject.Combined() {
		facts = append(facts, fact{"commit", string(commit)})
	}
	if r.Reason != "" {
		facts = append(facts, fact{"reason", string(r.Reason)})
	}
	if t := r.Tests; t != nil {
		const layout = "%d passed, %d failed, %d flaky, %d skipped (%s)"
		facts = append(facts, factf("tests", layout, t.Passed, t.Failed, t.Flaky, t.Skipped, t.Runner))
	}
	who := r.Invocation
	facts = append(facts,
		fact{"record", string(r.ID)},
		factf("by", "%s on %s at %s", who.User, who.Host, r.StartedAt.UTC().Format(time.RFC3339)),
	)
	facts = slices.Concat(facts, caveats(r), runningFacts(r.Tests), skipFacts(r.Tests), circumstances(r),
		artifactFacts(r))
	if r.Hint != "" {
		facts = append(facts, fact{"hint", strings.Join(strings.Fields(r.Hint), " ")})
	}
	return facts
}

func factList(budget int, facts []fact) string {
	var items []string
	for _, f := range facts {
		items = append(items, fmt.Sprintf("- **%s** %s\n", f.label, span(f.text)))
	}
	return within(budget, items, len(items))
}

func stepList(steps []*document.Record) string {
	var items []string
	for i, step := range steps {
		item := fmt.Sprintf("%d. **%s** %s: %s\n", i+1, title(step), span(step.Summary()), span(step.Message))
		items = append(items, item)
	}
	return within(stepsBudget, items, len(items))
}

// changeList tells of a comparison and of a review.
func changeList(r *document.Record) string {
	text := factList(changeBudget, slices.Concat(comparisonFacts(r), reviewFacts(r.Review))) + "\n\n"

	lists := changes(r.Comparison, 2*mostChanges)
	for _, list := range lists {
		var items []string
		for _, name := range list.tests {
			items = append(items, "- "+span(string(name))+"\n")
		}
		names := within(namesBudget/len(lists), items, list.total)
		text += fmt.Sprintf("**%s**: %s\n\n%s\n\n", list.name, list.meaning, names)
	}

	var items []string
	for _, old := range oldFailures(r.Comparison) {
		items = append(items, fmt.Sprintf("**%s** %s\n\n%s", old.label, span(old.text), block(old.why)))
	}
	return strings.TrimSpace(text + within(oldTestsBudget, items, len(items)))
}

func failureList(r *document.Record, options Options) string {
	var items []string
	total := 0
	for _, part := range r.Parts() {
		named, count := failing(part.Tests)
		total += count
		for _, test := range named[:min(len(named), mostFailures-len(items))] {
			items = append(items, failureItem(test, options))
		}
	}
	return within(failuresBudget, items, total)
}

func failureItem(test record.Case, options Options) string {
	head := fmt.Sprintf("**%s** %s%s\n\n", test.Status, span(string(test.Name)), remarks(test, options))
	if why := placeAndMessage(test); why != "" {
		head += span(why) + "\n\n"
	}
	return head + lastWithin(itemBudget, lines(string(test.Excerpt)))
}

// checkList names the checks that did not pass, and counts the others.
func checkList(r *document.Record) string {
	var items []string
	counted := 0
	for _, part := range r.Parts() {
		if part.CI == nil {
			continue
		}
		for _, check := range part.CI.Checks {
			if check.Counts() {
				counted++
			}
			if unsettled(check) {
				items = append(items, checkItem(check))
			}
		}
	}
	if counted == 0 {
		return ""
	}
	tally := fmt.Sprintf("%d of %s passed or skipped.\n\n", counted-len(items), record.Plural(counted, "check"))
	return tally + within(checksBudget, items, len(items))
}

func checkItem(check document.Check) string {
	head := span(termtext.Shorten(check.Reported, 40)) + " " + span(describeCheck(check))
	if check.URL != "" {
		head += " at " + span(check.URL)
	}
	return head + "\n\n" + firstWithin(itemBudget, explanation(check))
}

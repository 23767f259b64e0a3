package results

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

// sessionOf is the journal of a runner that ends well. Each event is the inside of an object.
func sessionOf(events ...string) string {
	journal := `{"session":"s","event":"begin","runner":"jest"}` + "\n"
	for _, event := range append(events, `"event":"end"`) {
		journal += `{"session":"s",` + event + "}\n"
	}
	return journal
}

func TestAFocusOrAWrittenSnapshotIsNoPass(t *testing.T) {
	const (
		passes = `"event":"result","name":"a","status":"passed"`
		fails  = `"event":"result","name":"b","status":"failed"`
	)
	for event, message := range map[string]string{
		`"event":"focus","place":"/seen/a.js:3"`:  "a focus at a.js:3 keeps other tests from running",
		`"event":"focus"`:                         "a focus keeps other tests from running",
		`"event":"snapshot","place":"/seen/snap"`: "the run wrote its own snapshot at snap, so that was not checked",
	} {
		tr := begin(t, newTally(), "make test").journals(sessionOf(passes, event))
		tr.ending.Tree.Seen = "/seen"
		tr.ending.Tree.Known = "/known"
		result := tr.exits(0)
		assert.Equal(t, record.Incomplete, result.Reason, event)
		assert.Equal(t, message, result.Message)
		assert.NotEmpty(t, result.Hint, event)

		failed := begin(t, newTally(), "make test").journals(sessionOf(event, fails)).exits(0)
		assert.Equal(t, record.TestsFailed, failed.Reason, event)
	}
}

func skipEvent(name, reason string) string {
	return fmt.Sprintf(`"event":"result","name":%q,"status":"skipped","message":%q`, name, reason)
}

func TestReasonsForSkipsAreMaskedAndGrouped(t *testing.T) {
	tr := begin(t, newTally(), "make test").journals(sessionOf(
		skipEvent("a", "no "+secret), skipEvent("b", "needs\n  a GPU"), skipEvent("c", "needs a GPU"),
		skipEvent("d", ""), skipEvent("e", "at first"), `"event":"result","name":"e","status":"passed","again":true`,
	))
	assert.Equal(t, record.Passed, tr.exits(0).Reason)
	tests := tr.tally.Tests()
	masked := tests.Cases[0].SkipReason
	assert.NotContains(t, masked, secret)
	want := []record.SkipReason{{Reason: "needs a GPU", Count: 2}, {Reason: masked, Count: 1}}
	assert.Equal(t, want, tests.SkipReasons)
	assert.Empty(t, tests.Cases[4].SkipReason, "it ran in the end")
}

func TestReasonsForSkipsAreBounded(t *testing.T) {
	var events []string
	for i := range maxSkipReasons + 1 {
		events = append(events, skipEvent(fmt.Sprint(i), fmt.Sprint(i, strings.Repeat(" why", maxMessage))))
	}
	tr := begin(t, newTally(), "make test").journals(sessionOf(events...))
	assert.Equal(t, record.NoTests, tr.exits(0).Reason)
	tests := tr.tally.Tests()
	assert.Len(t, tests.SkipReasons, maxSkipReasonGroup)
	assert.Len(t, []rune(tests.Cases[0].SkipReason), maxMessage)
	assert.Empty(t, tests.Cases[maxSkipReasons].SkipReason)
}

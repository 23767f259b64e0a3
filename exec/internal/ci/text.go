package ci

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

// How much of a forge's text the record keeps, in bytes.
const (
	maxName    = 512
	maxMessage = 2 << 10
	maxLog     = 8 << 10
	// logWindow is how much of a log's end is cleaned and masked, so that no secret lies across the cut.
	logWindow = 256 << 10

	maxAnnotations = 10
)

// A truncator shortens untrusted text. It masks first, since the half of a secret would not be known later.
type truncator struct {
	redactor *redact.Redactor
}

func (c truncator) head(text string, limit int) string {
	// The clone lets go of the reply that the text came from.
	kept := strings.Clone(c.redactor.Head(text, limit))
	if len(text) > limit {
		return kept + "..."
	}
	return kept
}

// logEnd returns the last whole lines, without the codes for colour that could split a secret.
func (c truncator) logEnd(log string) string {
	colours := regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)
	plain := colours.ReplaceAllString(lastLines(log, logWindow), "")
	plain = strings.ReplaceAll(plain, "\r\n", "\n")
	return strings.Clone(lastLines(c.redactor.String(plain), maxLog))
}

func lastLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := text[len(text)-limit:]
	if _, whole, found := strings.Cut(end, "\n"); found && whole != "" {
		return whole
	}
	return end
}

// failure returns nil if the detail says nothing.
func (c truncator) failure(detail document.CheckFailureDetail) *document.CheckFailureDetail {
	kept := &document.CheckFailureDetail{
		Step:    c.head(detail.Step, maxName),
		Summary: c.head(detail.Summary, maxName),
	}
	if detail.Log != "" {
		kept.Log = c.logEnd(detail.Log)
	}
	for _, reason := range detail.Unavailable {
		kept.Unavailable = append(kept.Unavailable, c.head(reason, maxName))
	}
	for i, annotation := range detail.Annotations {
		if i == maxAnnotations {
			kept.Lacks("annotations", fmt.Errorf("only the first %d are kept", maxAnnotations))
			break
		}
		annotation.Path = c.head(annotation.Path, maxName)
		annotation.Level = c.head(annotation.Level, maxName)
		annotation.Title = c.head(annotation.Title, maxName)
		annotation.Message = c.head(annotation.Message, maxMessage)
		kept.Annotations = append(kept.Annotations, annotation)
	}
	if reflect.ValueOf(*kept).IsZero() {
		return nil
	}
	return kept
}

// record is the answer as it is stored.
func (a answer) record(c truncator) *document.CI {
	found := *a.about
	for i := range found.Requirements {
		found.Requirements[i].Name = c.head(found.Requirements[i].Name, maxName)
	}
	for i := range found.Unread {
		found.Unread[i].Error = c.head(found.Unread[i].Error, maxMessage)
	}
	for _, check := range a.checks {
		kept := check.Check
		kept.Name = c.head(kept.Name, maxName)
		kept.Workflow = c.head(kept.Workflow, maxName)
		kept.Reported = c.head(kept.Reported, maxName)
		kept.Event = c.head(kept.Event, maxName)
		kept.URL = c.head(kept.URL, maxMessage)
		found.Checks = append(found.Checks, kept)
	}
	return &found
}

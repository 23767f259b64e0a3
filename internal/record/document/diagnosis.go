package document

import "fornax-acquire-exec/internal/record"

// A Cause says when a test fails.
type Cause string

// The causes.
const (
	Always     Cause = "always"
	ByOrder    Cause = "order"
	ByLoad     Cause = "load"
	ByTimeZone Cause = "time_zone"
	ByChance   Cause = "chance"
)

// A Rate is how often a test failed.
type Rate struct {
	Failures int `json:"failures"`
	Runs     int `json:"runs"`
}

// A Diagnosis says why one test fails.
type Diagnosis struct {
	Test    record.Masked `json:"test"`
	Place   record.Masked `json:"place,omitempty"`
	Message record.Masked `json:"message,omitempty"`
	Cause   Cause         `json:"cause"`
	// Polluters are the fewest tests that must run first for it to fail or, with PassesAfter, to pass.
	Polluters   []record.Masked `json:"polluters,omitempty"`
	PassesAfter bool            `json:"passes_after,omitempty"`
	// TimeZone is the one that it fails in. It is empty if that is the host's.
	TimeZone record.TimeZone `json:"time_zone,omitempty"`
	// Rate is with the cause. For Always and ByChance it is of all runs, and Without is nil.
	Rate
	Without *Rate `json:"without,omitempty"`
	// Reproduce shows the failure outside the sandbox. It is for people, and is never run.
	Reproduce []record.Masked `json:"reproduce"`
}

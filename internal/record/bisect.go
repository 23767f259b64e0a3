package record

// A Bisection is what a search for the first bad commit learnt.
type Bisection struct {
	Culprit    Commit   `json:"culprit,omitempty"`
	Confidence float64  `json:"confidence"`
	Runs       int      `json:"runs"`
	Candidates []Commit `json:"candidates"`
}

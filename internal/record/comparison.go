package record

// A Comparison says how the tests differ from those at a base commit.
type Comparison struct {
	Base         Commit   `json:"base"`
	Broken       []Masked `json:"broken"`
	Fixed        []Masked `json:"fixed"`
	StillFailing []Masked `json:"still_failing"`
	Added        []Masked `json:"added"`
	Lost         []Masked `json:"lost"`
}

package grants

import (
	"fmt"
	"time"
)

// A Duration is a positive time with a unit. A bare number would be ambiguous.
type Duration time.Duration

// MaxDuration is the limit of every timeout and wait.
const MaxDuration = 24 * time.Hour

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed <= 0 || parsed > MaxDuration {
		return fmt.Errorf(`%q is not a time such as "90s" or "10m", above zero and at most 24h`, text)
	}
	*d = Duration(parsed)
	return nil
}

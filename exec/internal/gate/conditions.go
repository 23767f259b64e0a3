package gate

import (
	"slices"
	"time"

	"fornax-acquire-exec/internal/record"
)

// A starved run has one CPU. It runs for a slice, and is then stopped for a pause.
const (
	StarvedSlice = 20 * time.Millisecond
	StarvedPause = 80 * time.Millisecond
)

// TimeZones are those that a diagnosis may set. At any hour, one of the first two has another date than UTC. The third
// is off by half an hour, and has summer time.
var TimeZones = []record.TimeZone{"Pacific/Kiritimati", "Pacific/Pago_Pago", "America/St_Johns", "UTC"}

// Conditions are all that a diagnosis may change about a run, beside which tests it has.
type Conditions struct {
	// Seed shuffles the tests.
	Seed     record.Seed
	TimeZone record.TimeZone
	Starved  bool
}

func (c Conditions) valid() bool {
	return (c.Seed == "" || c.Seed.Valid()) && (c.TimeZone == "" || slices.Contains(TimeZones, c.TimeZone))
}

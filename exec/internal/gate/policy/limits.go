package policy

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// smallestSize catches a size whose unit was forgotten. No command starts in less.
const smallestSize = MiB

// Limits bound what one run can use. A zero field sets no limit of its own.
type Limits struct {
	Memory    Bytes `toml:"max_memory"`
	Processes Count `toml:"max_processes"`
	Disk      Bytes `toml:"max_disk"`
}

// Validate refuses a limit that no command could stay within.
func (l Limits) Validate() error {
	if err := validateSize("max_memory", l.Memory); err != nil {
		return err
	}
	if l.Processes < 0 {
		return fmt.Errorf("max_processes must be at least 1, not %d", l.Processes)
	}
	return validateSize("max_disk", l.Disk)
}

func validateSize(key string, size Bytes) error {
	if size != 0 && size < smallestSize {
		return fmt.Errorf(`%s must be at least %s, not %s; give a unit, as in "4GiB"`, key, smallestSize, size)
	}
	return nil
}

// Lowest returns the lower of each limit that either sets.
func (l Limits) Lowest(other Limits) Limits {
	return Limits{
		Memory:    lowestSet(l.Memory, other.Memory),
		Processes: lowestSet(l.Processes, other.Processes),
		Disk:      lowestSet(l.Disk, other.Disk),
	}
}

func lowestSet[T Count | Bytes](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// A Count is a number of processes and threads.
type Count int

// mostProcesses is as many as Linux can number.
const mostProcesses = 1 << 22

// UnmarshalText refuses zero, which would otherwise read as no limit at all.
func (c *Count) UnmarshalText(text []byte) error {
	count, err := strconv.Atoi(string(text))
	if err != nil || count < 1 || count > mostProcesses {
		return fmt.Errorf("%.40q is not a whole number from 1 to %d", text, mostProcesses)
	}
	*c = Count(count)
	return nil
}

// Bytes is a size.
type Bytes int64

// The binary units.
const (
	KiB Bytes = 1 << 10
	MiB Bytes = 1 << 20
	GiB Bytes = 1 << 30
	TiB Bytes = 1 << 40

	largestSize = 1024 * TiB
)

// units lists the binary ones first, and from the largest down, for String.
var units = []struct {
	name string
	size Bytes
}{
	{"TiB", TiB}, {"GiB", GiB}, {"MiB", MiB}, {"KiB", KiB}, {"B", 1},
	{"Ti", TiB}, {"Gi", GiB}, {"Mi", MiB}, {"Ki", KiB}, {"", 1},
	{"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3},
}

// UnmarshalText reads a size such as "4GiB", "1.5 GB" or a number of bytes. It refuses "4G", which is
// binary to Docker and decimal to Kubernetes, and zero, which would otherwise read as no limit at all.
func (b *Bytes) UnmarshalText(text []byte) error {
	trimmed := strings.TrimSpace(string(text))
	unitName := strings.TrimLeft(trimmed, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(trimmed, unitName), 64)
	if err != nil {
		return fmt.Errorf(`%.40q is not a size such as "4GiB"`, text)
	}
	unit, known := unitSize(strings.TrimSpace(unitName))
	if !known {
		return fmt.Errorf("%.40q needs one of the units KiB, MiB, GiB, TiB, or the decimal kB, MB, GB, TB", text)
	}
	size := number * float64(unit)
	if size < 1 || size > float64(largestSize) {
		return fmt.Errorf("%.40q must be above 0 and at most %s; for the default, leave the key out", text, largestSize)
	}
	*b = Bytes(math.Round(size))
	return nil
}

func unitSize(name string) (Bytes, bool) {
	for _, unit := range units {
		if strings.EqualFold(name, unit.name) {
			return unit.size, true
		}
	}
	return 0, false
}

// String rounds to a tenth of the largest binary unit that fits.
func (b Bytes) String() string {
	for _, unit := range units {
		if b >= unit.size {
			number := strconv.FormatFloat(float64(b)/float64(unit.size), 'f', 1, 64)
			return strings.TrimSuffix(number, ".0") + unit.name
		}
	}
	return fmt.Sprintf("%dB", int64(b))
}

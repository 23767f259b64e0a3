package policy

// Limits bound what one run can use. A zero field sets no limit of its own.
type Limits struct {
	Memory    Bytes `toml:"max_memory"`
	Processes int   `toml:"max_processes"`
	Disk      Bytes `toml:"max_disk"`
}

// Bytes is a size.
type Bytes int64

// Lowest returns the lower of each limit that either sets.
func (l Limits) Lowest(other Limits) Limits {
	return Limits{
		Memory:    lowestSet(l.Memory, other.Memory),
		Processes: lowestSet(l.Processes, other.Processes),
		Disk:      lowestSet(l.Disk, other.Disk),
	}
}

func lowestSet[T int | Bytes](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

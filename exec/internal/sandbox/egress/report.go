package egress

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"fornax-acquire-exec/exec/internal/gate/grants"
)

// maxListed bounds each list of a Report, as a step may ask for endless names.
const maxListed = 100

// A Report says what a step did with its proxy. Each host is HOST:PORT, and each list is sorted.
type Report struct {
	Reached []string
	Refused []string
	// NotPublic are those of Refused that are known to lead to an address that is not public.
	NotPublic []string
	// Unreachable says, for allowed hosts that did not answer, which and why.
	Unreachable []string
	// Exceeded is not nil if the step moved too many bytes.
	Exceeded error
}

type log struct {
	mu          sync.Mutex
	reached     set
	refused     set
	notPublic   set
	unreachable set
}

// note takes the outcome of one attempt to connect.
func (l *log) note(host grants.Host, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err == nil:
		l.reached.add(host.String())
	case errors.Is(err, errNotNamed) && !isPrivateAddress(host.Name):
		l.refused.add(host.String())
	case errors.Is(err, errNotNamed) || errors.Is(err, errNotPublic):
		l.refused.add(host.String())
		l.notPublic.add(host.String())
	default:
		l.unreachable.add(host.String() + ": " + err.Error())
	}
}

func (l *log) report() Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Report{
		Reached:     l.reached.sorted(),
		Refused:     l.refused.sorted(),
		NotPublic:   l.notPublic.sorted(),
		Unreachable: l.unreachable.sorted(),
	}
}

type set map[string]bool

func (s *set) add(item string) {
	if *s == nil {
		*s = set{}
	}
	if len(*s) < maxListed {
		(*s)[item] = true
	}
}

func (s *set) sorted() []string {
	return slices.Sorted(maps.Keys(*s))
}

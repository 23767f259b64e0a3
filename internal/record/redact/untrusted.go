package redact

import (
	"fmt"
	"sync"
)

// With returns a Redactor that also masks secrets which a checkout supplied. Whoever chooses those can hide any
// text, so it is only for what a run printed. Nothing may be decided from its result: see Trusted.
func (r *Redactor) With(secrets []string) *Redactor {
	if len(secrets) == 0 {
		return r
	}
	wider := forSecrets(append(secrets[:len(secrets):len(secrets)], r.secrets...))
	wider.trusted = r
	wider.names = &nameTable{numbers: map[string]int{}, counts: map[string]int{}}
	return wider
}

// Trusted is the Redactor without what a checkout supplied.
func (r *Redactor) Trusted() *Redactor {
	if r.trusted == nil {
		return r
	}
	return r.trusted
}

// Trusted is the same text under the trusted Redactor. It is for reading, once all is written.
func (c *Clip) Trusted() *Clip {
	trusted := *c
	trusted.redactor = c.redactor.Trusted()
	return &trusted
}

// Name is Head for the name of a test. Names that only a checkout's secrets make alike are numbered.
func (r *Redactor) Name(text string, n int) string {
	masked := r.Head(text, n)
	if r.trusted == nil {
		return masked
	}
	plain := r.trusted.Head(text, n)
	if plain == masked {
		return masked
	}
	return r.names.distinct(plain, masked)
}

// A nameTable numbers the names that are alike once masked. A digest would let a reader test guesses at a secret.
type nameTable struct {
	mu      sync.Mutex
	numbers map[string]int // by the plain name
	counts  map[string]int // by the masked one
}

func (t *nameTable) distinct(plain, masked string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.numbers[plain] == 0 {
		t.counts[masked]++
		t.numbers[plain] = t.counts[masked]
	}
	if t.numbers[plain] == 1 {
		return masked
	}
	return fmt.Sprintf("%s #%d", masked, t.numbers[plain])
}

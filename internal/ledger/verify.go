package ledger

import (
	"errors"
	"fmt"
	"iter"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
)

// A Chain describes the entries that verified.
type Chain struct {
	Entries int64         `json:"entries"`
	Results int64         `json:"results"`
	Pruned  int64         `json:"pruned"` // of the results
	Head    record.Digest `json:"head"`
}

// Verify checks every signature and link. If saved is not empty, it must be the hash of some entry:
// that is the only way to notice a cut tail. Any error is a *Break: the first that there is.
func Verify(entries iter.Seq2[*Entry, error], ring attest.Keyring, saved record.Digest) (Chain, error) {
	var chain Chain
	reachedSaved := saved == ""
	for e, err := range entries {
		if broken, ok := errors.AsType[*Break](err); ok {
			return chain, broken
		}
		if err != nil {
			return chain, unreadable(chain.Entries+1, err)
		}
		if broken := chain.extend(e, ring); broken != nil {
			return chain, broken
		}
		if chain.Head == saved {
			reachedSaved = true
		}
	}
	if !reachedSaved {
		err := errors.New("the chain ends without reaching the saved head: its tail was cut, or it is another ledger")
		return chain, &Break{Seq: chain.Entries + 1, Err: err}
	}
	return chain, nil
}

// extend adds e to the chain, if it belongs there.
func (c *Chain) extend(e *Entry, ring attest.Keyring) *Break {
	if next := c.Entries + 1; e.Seq != next {
		err := fmt.Errorf("entry %d stands in its place: entries were removed, inserted or reordered", e.Seq)
		return &Break{Seq: next, Err: err}
	}
	if broken := e.check(ring); broken != nil {
		return broken
	}
	if e.Prev != c.Head {
		return e.broken(errors.New("it does not follow the entry before it: one of them is from another chain"))
	}
	c.Entries = e.Seq
	c.Head = e.Hash()
	if e.Kind == Result {
		c.Results++
	}
	if e.Kind == Result && e.pruned() != nil {
		c.Pruned++
	}
	return nil
}

// Damage returns a Break for each entry that cannot be read or differs from its own digests. It
// checks no signature and no link, so it finds accidents and not forgeries, and needs no key.
func Damage(entries iter.Seq2[*Entry, error]) []*Break {
	var breaks []*Break
	for e, err := range entries {
		if broken, ok := errors.AsType[*Break](err); ok {
			breaks = append(breaks, broken)
		} else if record.Sum(e.Record) != e.RecordSHA256 {
			breaks = append(breaks, e.broken(errRecordEdited))
		} else if err := e.checkParts(); err != nil {
			breaks = append(breaks, e.broken(err))
		}
	}
	return breaks
}

package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// A Break is the first place at which a chain does not hold.
type Break struct {
	Seq int64
	ID  record.ID
	Err error
}

func (b *Break) Error() string {
	if b.ID == "" {
		return fmt.Sprintf("entry %d: %v", b.Seq, b.Err)
	}
	return fmt.Sprintf("entry %d (attempt %s): %v", b.Seq, b.ID, b.Err)
}

// A Chain describes the entries that verified.
type Chain struct {
	Entries int64         `json:"entries"`
	Results int64         `json:"results"`
	Pruned  int64         `json:"pruned"`
	Head    record.Digest `json:"head"`
}

// Verify checks every signature and link. If saved is not empty, it must be the hash of some entry:
// that is the only way to notice a cut tail. Any error is a *Break.
func Verify(entries iter.Seq2[*Entry, error], ring attest.Keyring, saved record.Digest) (Chain, error) {
	var chain Chain
	found := saved == ""
	for e, err := range entries {
		next := chain.Entries + 1
		if err != nil {
			return chain, &Break{next, "", fmt.Errorf("it cannot be read: %w", err)}
		}
		if e.Seq != next {
			return chain, &Break{next, "", fmt.Errorf("entry %d stands in its place: entries were removed, inserted or reordered", e.Seq)}
		}
		if err := e.Check(ring); err != nil {
			return chain, &Break{next, e.ID, err}
		}
		if e.Prev != chain.Head {
			return chain, &Break{next, e.ID, errors.New("it does not follow the entry before it: one of them is from another chain")}
		}
		chain.Entries, chain.Head = next, e.Hash()
		found = found || chain.Head == saved
		if e.Kind == Result {
			chain.Results++
		}
		if e.pruned() {
			chain.Pruned++
		}
	}
	if !found {
		return chain, &Break{chain.Entries + 1, "", errors.New("the chain ends without reaching the saved head: its tail was cut, or it is another ledger")}
	}
	return chain, nil
}

// ReadExport yields the entries of an export.
func ReadExport(r io.Reader) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, input.Decoder()))
		lines.Buffer(nil, attest.MaxEnvelope)
		for lines.Scan() {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			var e Entry
			if !yield(&e, json.Unmarshal(lines.Bytes(), &e)) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}

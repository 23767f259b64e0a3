package ledger

import (
	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/record"
)

// A Receipt shows that an attempt's intent is on disk. Only Intend makes one.
type Receipt struct {
	id record.ID
}

// ID names the attempt. It is empty for a zero Receipt.
func (r Receipt) ID() record.ID { return r.id }

// Intend makes it durable that an attempt is about to start or send something. Until the Ledger is
// closed the attempt is listed as running. After that, r stands unless a result has followed.
func (l *Ledger) Intend(r *record.Record, key attest.Key) (Receipt, error) {
	if err := l.Append(Intent, r, key); err != nil {
		return Receipt{}, err
	}
	return Receipt{id: r.ID}, nil
}

// Conclude makes an attempt's result durable.
func (l *Ledger) Conclude(r *record.Record, key attest.Key) error {
	return l.Append(Result, r, key)
}

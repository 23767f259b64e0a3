package attempt

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/question"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

// An attempt is what is known before the gates are asked, and the ledger in which it will end.
type attempt struct {
	*Executor
	id        record.ID
	probe     record.Probe
	startedAt time.Time
	home      home.Dir       // empty if there is none
	config    *config.Config // nil if it is broken
	redactor  *redact.Redactor

	// For a sequence, and for its steps.
	sequence string
	parent   record.ID
	origin   fspath.Place

	// For a claim. Evidence names the session, and hangs from the event.
	fornax  *document.Fornax
	session string
	event   record.ID

	// checkout is nil unless both gates have admitted a command.
	checkout *question.Checkout

	ledger *ledger.Ledger
	key    attest.Key
}

// begin reads the config afresh. Even beside an error, the attempt can be finished.
func (e *Executor) begin(probe record.Probe) (*attempt, error) {
	if e.salt == "" {
		e.salt = gate.NewSalt()
	}
	id := record.NewID()
	a := &attempt{
		Executor:  e,
		id:        id,
		probe:     probe,
		startedAt: time.Now().UTC(),
		redactor:  e.Redactor,
		session:   "fornax-acquire-exec",
		event:     id,
	}
	dir, err := home.Locate()
	if err != nil {
		return a, err
	}
	a.home = dir
	c, err := config.Load(dir)
	if err != nil {
		return a, err
	}
	a.config = c
	if set := c.Grants.Variables(); len(set) > 0 {
		a.redactor = redact.New(append(os.Environ(), set...))
	}
	return a, nil
}

// intend begins to make it durable that something is about to be started or sent, and returns a
// function that waits for that. If the executor is killed, this entry is the last word.
func (a *attempt) intend(so outcome) func() (ledger.Receipt, error) {
	so.findings.Result = record.Because(record.Interrupted, "the executor did not live to record a result")
	intent := a.assemble(so)
	intent.FinishedAt = time.Time{}
	written := sync.OnceValues(func() (ledger.Receipt, error) {
		if err := a.openLedger(); err != nil {
			return ledger.Receipt{}, noLedger(err)
		}
		receipt, err := a.ledger.Intend(intent, a.key)
		if err != nil {
			return ledger.Receipt{}, noLedger(err)
		}
		return receipt, nil
	})
	go written() //nolint:errcheck // every later call returns the same
	return written
}

func noLedger(err error) error {
	return record.Because(record.LedgerUnavailable,
		"nothing runs without the ledger, which cannot be written: %v", err).
		Try("free some space or mend the permissions; move a damaged ledger aside, and a new one is started")
}

// release begins to remove the attempt's scratch files.
func (a *attempt) release() {
	if a.checkout != nil {
		a.cleanup.Go(a.checkout.Close)
		a.checkout = nil
	}
}

// finish makes the record and stores it.
func (a *attempt) finish(outcome outcome) *document.Record {
	a.release()
	return a.store(a.assemble(outcome), outcome.findings.cause)
}

func (a *attempt) store(r *document.Record, cause error) *document.Record {
	if err := a.conclude(r, cause); err != nil {
		r.Recorded = false
		r.StoreError = a.redactor.String(err.Error())
	}
	if a.ledger != nil {
		_ = a.ledger.Close() // its entries are already durable
	}
	return r
}

func (a *attempt) conclude(r *document.Record, cause error) error {
	homeIsSafe := a.home != "" && !errors.Is(cause, config.ErrHomeInCheckout)
	if a.ledger == nil && !homeIsSafe {
		return errors.New("there is no safe home for the ledger")
	}
	if err := a.openLedger(); err != nil {
		return err
	}
	return a.ledger.Conclude(r, a.key)
}

func (a *attempt) openLedger() error {
	if a.ledger != nil {
		return nil
	}
	if err := a.home.MakeState(); err != nil {
		return err
	}
	loadKey := a.keyLoader()
	var loading errgroup.Group
	loading.Go(func() (err error) {
		a.key, err = loadKey()
		return err
	})
	opened, openErr := ledger.Create(a.home)
	if err := loading.Wait(); err != nil {
		a.Key = nil
		if openErr == nil {
			_ = opened.Close() // nothing was written
		}
		return err
	}
	a.Key = &a.key
	if openErr != nil {
		return openErr
	}
	a.ledger = opened
	return nil
}

// keyLoader must be called before the ledger is created.
func (a *attempt) keyLoader() func() (attest.Key, error) {
	if a.config != nil {
		return func() (attest.Key, error) { return attest.SigningKey(a.config.Home, a.config.SigningKey) }
	}
	if _, err := os.Stat(ledger.Path(a.home)); errors.Is(err, fs.ErrNotExist) {
		return func() (attest.Key, error) { return attest.LoadOrMakeKey(a.home.DefaultKey()) }
	}
	// A broken config may name a key. A new one would put a stranger's signature in that key's chain.
	return func() (attest.Key, error) { return attest.LoadKey(a.home.DefaultKey()) }
}

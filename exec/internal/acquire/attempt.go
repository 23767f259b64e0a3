package acquire

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
)

// An attempt is one record in the making.
type attempt struct {
	*Executor
	record *record.Record
	home   home.Dir       // empty if there is none that we may write to
	config *config.Config // nil if it is broken
	ledger *ledger.Ledger
	key    attest.Key
	// event is the Fornax event from which the evidence hangs.
	event record.ID

	// place is where a sequence has its file.
	place roots.Place

	// held keeps an observe from running in the preview of a sequence that needs approval.
	held bool

	// What the gates allowed.
	job   *rerun.Job
	query *ci.Query
}

// begin reads the config afresh. Even with an error, the attempt can be concluded and finished.
func (e *Executor) begin(probe record.Probe) (a *attempt, err error) {
	a = &attempt{Executor: e, record: &record.Record{
		Schema: record.Schema, ID: record.NewID(), Probe: probe, StartedAt: time.Now().UTC(), Invocation: e.Invocation, Executor: e.Build,
		Gates: record.Gates{HostPolicy: record.NotReached, ExecutorGrants: record.NotReached},
	}}
	a.event = a.record.ID
	if a.home, err = home.Locate(); err != nil {
		return a, err
	}
	if a.config, err = config.Load(a.home); err == nil && a.config.Text != nil {
		a.record.Config = &record.Config{Path: a.home.Config(), SHA256: record.Sum(a.config.Text)}
	}
	return a, err
}

// intend makes it durable that something is about to be started or sent. If the executor is killed,
// this entry is the last word.
func (a *attempt) intend() error {
	intent := a.record.Redacted(a.Redactor.Head)
	intent.Conclude(record.Because(record.Interrupted, "the executor did not live to record a result"))
	if err := a.append(ledger.Intent, intent); err != nil {
		return record.Because(record.LedgerUnavailable, "nothing runs without the ledger, which cannot be written: %v", err).
			Try("free some space or mend the permissions; move a damaged ledger aside, and a new one is started")
	}
	return nil
}

func (a *attempt) conclude(err error) {
	if errors.Is(err, config.ErrHomeInCheckout) {
		a.home = ""
	}
	a.record.Conclude(record.ResultOf(err))
	a.record.FinishedAt = time.Now().UTC()
	session := "fornax-acquire-exec"
	if a.record.Fornax != nil {
		session = a.record.Fornax.Session
	}
	a.record.AddEvidence(session, a.event)
}

// finish redacts a concluded record and stores it.
func (a *attempt) finish() *record.Record {
	r := a.record.Redacted(a.Redactor.Head)
	if err := a.append(ledger.Result, r); err != nil {
		r.Recorded, r.StoreError = false, a.Redactor.String(err.Error())
	}
	if a.ledger != nil {
		_ = a.ledger.Close() // its entries are already durable
	}
	if a.job != nil {
		a.job.Wait()
	}
	return r
}

func (a *attempt) append(kind ledger.Kind, r *record.Record) error {
	if err := a.open(); err != nil {
		return err
	}
	r.Recorded = !slices.ContainsFunc(r.Steps, func(step *record.Record) bool { return !step.Recorded })
	return a.ledger.Append(kind, r, a.key)
}

func (a *attempt) open() error {
	if a.ledger != nil {
		return nil
	}
	if a.home == "" {
		return errors.New("there is no safe home for the ledger")
	}
	if err := a.home.MakeState(); err != nil {
		return err
	}
	load := func() (attest.Key, error) { return attest.LoadOrMakeKey(a.home.DefaultKey()) }
	if a.config != nil {
		load = a.config.Key
	} else if _, err := os.Stat(ledger.Path(a.home)); !errors.Is(err, fs.ErrNotExist) {
		// A broken config may name a key. A new one would put a stranger's signature in that key's chain.
		load = func() (attest.Key, error) { return attest.LoadKey(a.home.DefaultKey()) }
	}
	var loading errgroup.Group
	loading.Go(func() error {
		key, err := load()
		if a.Key = nil; err == nil {
			a.Key = &key
		}
		return err
	})
	l, err := ledger.Create(a.home)
	if err = cmp.Or(loading.Wait(), err); err == nil {
		a.ledger, a.key = l, *a.Key
	} else if l != nil {
		_ = l.Close() // nothing was written
	}
	return err
}

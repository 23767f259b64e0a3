package clearance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

type plan struct {
	digest        record.Digest
	needsApproval bool
}

func (p plan) Digest() record.Digest { return p.digest }
func (p plan) NeedsApproval() bool   { return p.needsApproval }

func intend(t *testing.T, digest record.Digest) ledger.Receipt {
	dir := home.Dir(t.TempDir())
	require.NoError(t, dir.MakeState())
	key, err := attest.LoadOrMakeKey(dir.DefaultKey())
	require.NoError(t, err)
	l, err := ledger.Create(dir)
	require.NoError(t, err)
	defer l.Close()
	receipt, err := l.Intend(&document.Record{ID: record.NewID(), StartedAt: time.Now(), Plan: digest}, key)
	require.NoError(t, err)
	return receipt
}

func TestTheIntentMustNameThePlan(t *testing.T) {
	assert.NoError(t, Clear(intend(t, "ours"), nil).Check(plan{digest: "ours"}))
	assert.ErrorContains(t, Clear(intend(t, "another"), nil).Check(plan{digest: "ours"}), "no intent")
	assert.ErrorContains(t, Clear(ledger.Receipt{}, nil).Check(plan{digest: "ours"}), "no intent")
	assert.ErrorContains(t, Clear(intend(t, ""), nil).Check(plan{}), "no such plan")
}

func TestTheApprovalMustBeAYesToThePlan(t *testing.T) {
	guarded := plan{digest: "ours", needsApproval: true}
	intent := intend(t, "ours")
	assert.NoError(t, Clear(intent, &document.Approval{Decision: record.Allow, Plan: "ours"}).Check(guarded))
	for _, approval := range []*document.Approval{
		nil,
		{Decision: record.Deny, Plan: "ours"},
		{Decision: record.Allow, Plan: "another"},
		{Decision: record.Allow},
	} {
		assert.ErrorContains(t, Clear(intent, approval).Check(guarded), "needs an approval")
	}
}

// Package clearance is the last check before a plan may start or send anything. It is apart from
// package gate because it needs the ledger, which the gates must not.
package clearance

import (
	"errors"

	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// A Plan is a command or a CI query that both gates allow.
type Plan interface {
	// Digest is empty unless the gates made the plan.
	Digest() record.Digest
	NeedsApproval() bool
}

// Cleared proves that one plan's intent is on disk, and says whether that plan was approved.
type Cleared struct {
	plan     record.Digest
	approved bool
}

// Pending waits until a plan is cleared, or cannot be. It lets a sandbox be built while the intent
// is still being written.
type Pending func() (Cleared, error)

// Clear joins an intent and an approval that name the same plan. approval is nil if none was asked for.
func Clear(intent ledger.Receipt, approval *document.Approval) Cleared {
	approved := approval != nil && approval.Decision == record.Allow && approval.Plan == intent.Plan()
	return Cleared{plan: intent.Plan(), approved: approved}
}

// Check returns nil if this very plan may go ahead.
func (c Cleared) Check(plan Plan) error {
	switch {
	case plan.Digest() == "":
		return errors.New("the gates made no such plan")
	case plan.Digest() != c.plan:
		return errors.New("this plan was not cleared: the ledger holds no intent to carry it out")
	case plan.NeedsApproval() && !c.approved:
		return errors.New("this plan was not cleared: it needs an approval, and has none")
	}
	return nil
}

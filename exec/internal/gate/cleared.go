package gate

import (
	"errors"

	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/record"
)

// Cleared proves that a Plan's intent is on disk, and that it was approved if it had to be.
type Cleared struct {
	plan record.Digest
}

// A Clearance waits until a Plan is cleared, or cannot be. It lets the sandbox be built while the
// intent is still being written.
type Clearance func() (Cleared, error)

// Clear is the last check before a Plan may start anything. approval is nil if none was asked for.
func Clear(plan Plan, intent ledger.Receipt, approval *record.Approval) (Cleared, error) {
	approved := approval != nil && approval.Decision == record.Allow
	switch {
	case plan.digest == "":
		return Cleared{}, errors.New("the gates made no such plan")
	case intent.ID() == "":
		return Cleared{}, errors.New("the ledger holds no intent to run this")
	case plan.terms.NeedsApproval && !approved:
		return Cleared{}, errors.New("this needs an approval, and has none")
	}
	return Cleared{plan: plan.digest}, nil
}

// Covers reports whether this very plan was cleared.
func (c Cleared) Covers(plan Plan) bool {
	return c.plan != "" && c.plan == plan.digest
}

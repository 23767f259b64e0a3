package hunks

import (
	"slices"

	"fornax-acquire-exec/internal/record"
)

// maxChain is the longest chain of declarations that is followed, such as an import, a type and a signature.
const maxChain = 3

// share gives a declaration that has no answer of its own the best result among its users.
func (j *judge) share() {
	for range maxChain {
		best := j.bestOf(j.set.users)
		formerBest := j.bestOf(j.set.formerUsers)
		for _, q := range j.inquiries {
			if !q.shares || !q.done || q.answer.Result != record.Unjudged {
				continue
			}
			var user *inquiry
			for n := range q.introduces {
				user = better(user, best[n])
			}
			if q.onlyImports() {
				for n := range q.drops {
					user = better(user, formerBest[n])
				}
			}
			if user != nil && user.answer.Result != record.Unjudged {
				q.settle(user.answer.Result, user.answer.By)
				q.answer.Tried = append(q.answer.Tried, "goes with its use at "+user.String())
			}
		}
	}
}

func (j *judge) bestOf(users map[name][]*hunk) map[name]*inquiry {
	best := map[name]*inquiry{}
	for n, hunks := range users {
		for _, h := range hunks {
			best[n] = better(best[n], j.inquiries[h.index])
		}
	}
	return best
}

// better returns the user that says more for a declaration, or the first of two that say as much.
func better(a, b *inquiry) *inquiry {
	rank := func(q *inquiry) int {
		if q == nil {
			return -1
		}
		return slices.Index([]record.HunkResult{record.Unjudged, record.Unnoticed, record.Noticed}, q.answer.Result)
	}
	if rank(b) > rank(a) || (b != nil && rank(b) == rank(a) && b.index < a.index) {
		return b
	}
	return a
}

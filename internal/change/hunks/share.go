package hunks

import (
	"slices"

	"fornax-acquire-exec/internal/record/document"
)

// maxChain is the longest chain of declarations that is followed, such as an import, a type and a signature.
const maxChain = 3

// isImportInUse says whether a hunk only imports, and other hunks use what it adds or used what it drops.
func (s *Set) isImportInUse(h *hunk) bool {
	if !h.onlyImports() {
		return false
	}
	for n := range h.introduces {
		if len(s.users[n]) > 0 {
			return true
		}
	}
	for n := range h.drops {
		if len(s.formerUsers[n]) > 0 {
			return true
		}
	}
	return false
}

// share gives a declaration that has no answer of its own the best result among its users. An import that has none,
// and so exports the name again, has the result of its definition.
func (j *judge) share() {
	for range maxChain {
		best := j.bestOf(j.set.users)
		formerBest := j.bestOf(j.set.formerUsers)
		definitions := j.bestOf(j.set.introducedBy)
		for _, q := range j.inquiries {
			if !q.done || q.answer.Result != document.Unjudged || q.inconclusive {
				continue
			}
			var user *inquiry
			onlyImports := q.onlyImports()
			for n := range q.introduces {
				user = better(user, best[n])
				if onlyImports && best[n] == nil {
					user = better(user, definitions[name{text: n.text}])
				}
			}
			for n := range q.drops {
				if onlyImports {
					user = better(user, formerBest[n])
				}
			}
			if user != nil && user.answer.Result != document.Unjudged {
				q.settle(user.answer.Result, user.answer.By)
				q.answer.Tried = append(q.answer.Tried, "goes with "+user.String())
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
		order := []document.HunkResult{document.Unjudged, document.Unnoticed, document.Noticed}
		return slices.Index(order, q.answer.Result)
	}
	if rank(b) > rank(a) || (b != nil && rank(b) == rank(a) && b.index < a.index) {
		return b
	}
	return a
}

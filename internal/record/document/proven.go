package document

import "fornax-acquire-exec/internal/record"

// ProvenCommit is the commit that a record speaks for. It is empty unless the tree was known to be clean, in every
// step. A bisect runs many commits, and a merge or a patch is no commit, so they speak for none.
func (r *Record) ProvenCommit() record.Commit {
	commit := r.Commit()
	if !commit.Full() || r.Probe == record.Bisect || r.Subject.Combined() {
		return ""
	}
	if r.Subject != nil && (r.Subject.Dirty == nil || *r.Subject.Dirty) {
		return ""
	}
	for _, step := range r.Steps {
		if step.ProvenCommit() != commit {
			return ""
		}
	}
	return commit
}

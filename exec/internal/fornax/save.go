package fornax

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/sqlite"
)

// Save writes the log entry for a redacted record and, with it or not at all, any evidence and its lineage tag.
func (s *Store) Save(request Request, r *document.Record) error {
	doc, err := logEntry(request, r)
	if err != nil {
		return err
	}
	policyName := cmp.Or(s.plan.PolicyName, "fornax-acquire-exec")
	policyVersion := cmp.Or(s.plan.PolicyVersion, 1)
	return sqlite.Transact(s.db, func(tx *sql.Tx) error {
		_, err := tx.Exec(`
			INSERT INTO acquisition_log (id, session_id, claim_id, probe_kind, policy_name, policy_version,
				outcome_kind, requested_at, document)
			VALUES (?,?,?,?,?,?,?,?,?)`,
			r.ID, s.claim.Session, s.claim.ID, variantName(request.Kind), policyName, policyVersion,
			r.Outcome, document.FornaxTime(r.StartedAt), string(doc))
		if err != nil || r.Evidence == nil {
			return err
		}
		return s.insert(tx, r.Evidence)
	})
}

// variantName is a probe as Fornax's log spells it: RerunTest for rerun_test.
func variantName(probe record.Probe) string {
	notLetter := func(c rune) bool { return c < 'a' || c > 'z' }
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(string(probe), notLetter) {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

func (s *Store) insert(tx *sql.Tx, e *document.Evidence) error {
	payload, err := json.Marshal(e.Payload)
	if err != nil {
		return err
	}
	columns := "id, session_id, source_event_id, kind, observed_at, payload, provenance"
	values := "?,?,?,?,?,?,?"
	if slices.Contains(s.columns, "ingress_origin") {
		columns += ", ingress_origin"
		values += ",'" + ourOrigin + "'"
	}
	_, err = tx.Exec("INSERT INTO evidence ("+columns+") VALUES ("+values+")",
		e.ID, s.claim.Session, e.SourceEventID, e.Kind, e.ObservedAt, string(payload), e.Provenance)
	if err != nil {
		return err
	}
	// Without its tag, a row would escape Fornax's retention and deletion.
	_, err = tx.Exec(`
		INSERT INTO dataset_lineage_tags (id, record_table, record_id, schema_version, retention_class,
			tenant_ref, source_record_ids, recorded_at)
		VALUES (?, 'evidence', ?, 1, 'raw_local', ?, '[]', ?)`,
		record.NewID(), e.ID, s.claim.Session, document.FornaxTime(time.Now()))
	return err
}

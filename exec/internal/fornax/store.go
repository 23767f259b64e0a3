package fornax

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/evidence"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/sqlite"
)

const ourOrigin = "privileged_executor"

// admittedOrigins are those that the daemon does not quarantine.
var admittedOrigins = []string{"uds_ingest", "daemon_acquisition", ourOrigin}

// A Store is Fornax's database, as one claim sees it. We never create or migrate it.
type Store struct {
	// Event is the claim's source event. New evidence must hang from one that exists.
	Event   record.ID
	claim   Claim
	plan    *Plan
	db      *sql.DB
	columns []string // of the evidence table, which later migrations add to
}

// Open opens the database and finds the claim in it.
func (c Claim) Open(plan *Plan) (*Store, error) {
	path := filepath.Join(string(c.Home), "fornax.db")
	unavailable := func(err error) error {
		return record.Because(record.StoreUnavailable, "%s cannot be used: %v", path, err).Try("the daemon makes and migrates it; check FORNAX_HOME")
	}
	if _, err := os.Stat(path); err != nil {
		return nil, unavailable(errors.Unwrap(err))
	}
	db, err := sqlite.Open(path)
	if err != nil {
		return nil, unavailable(err)
	}
	s := &Store{claim: c, plan: plan, db: db}
	var columns string
	err = db.QueryRow(`SELECT source_event_id, (SELECT group_concat(name, ' ') FROM pragma_table_info('evidence'))
		FROM claims WHERE id = ? AND session_id = ?`, c.ID, c.Session).Scan(&s.Event, &columns)
	if errors.Is(err, sql.ErrNoRows) {
		err = errors.New("it does not hold the claim")
	}
	if err != nil {
		db.Close()
		return nil, unavailable(err)
	}
	s.columns = strings.Fields(columns)
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// column is the SQL for a column that may be null, or missing from an older schema.
func (s *Store) column(name, ifNull, ifMissing string) string {
	if slices.Contains(s.columns, name) {
		return fmt.Sprintf("coalesce(%s, %s)", name, ifNull)
	}
	return ifMissing
}

// Offer gives the picker the session's rows, and has it skip those that the daemon would not admit.
func (s *Store) Offer(p *evidence.Picker) error {
	rows, err := s.db.Query(`SELECT id, observed_at, payload, provenance, `+strings.Join([]string{
		s.column("evidence_purged", "0", "0") + " != 0", s.column("ingress_origin", "''", "'uds_ingest'"),
		s.column("source", "'null'", "'null'"), s.column("extension", "'null'", "'null'"),
	}, ", ")+` FROM evidence WHERE session_id = ? AND kind = ? ORDER BY rowid`, s.claim.Session, evidence.KindFor(p.Probe))
	if err != nil {
		return record.Because(record.StoreUnavailable, "Fornax's evidence cannot be read: %v", err)
	}
	defer rows.Close()
	for rows.Next() {
		row := evidence.Row{Kind: evidence.KindFor(p.Probe)}
		var origin, source, extension string
		err := rows.Scan(&row.ID, &row.ObservedAt, (*[]byte)(&row.Payload), &row.Provenance, &row.Purged, &origin, &source, &extension)
		if err != nil || !slices.Contains(admittedOrigins, origin) || slices.Contains(s.plan.rejected, row.ID) || !readable(source, extension) {
			p.Skip()
			continue
		}
		p.Offer(row)
	}
	if err := rows.Err(); err != nil {
		return record.Because(record.StoreUnavailable, "Fornax's evidence cannot be read: %v", err)
	}
	p.Source.Row = 0 // a place in a file; here the ID names the row
	return nil
}

// readable reports whether Fornax itself could read a row with this source and extension.
func readable(source, extension string) bool {
	var s *struct {
		Sensor    *string `json:"sensor_name"`
		Trust     *string `json:"trust_class"`
		Collected *string `json:"collected_at"`
	}
	var e *struct {
		Version  int             `json:"schema_version"`
		Provider string          `json:"provider"`
		Adapter  *string         `json:"adapter_version"`
		Class    *string         `json:"content_class"`
		Fields   json.RawMessage `json:"fields"`
	}
	return json.Unmarshal([]byte(source), &s) == nil && json.Unmarshal([]byte(extension), &e) == nil &&
		(s == nil || s.Sensor != nil && s.Trust != nil && s.Collected != nil) &&
		(e == nil || (e.Version == 1 || e.Version == 2) && e.Adapter != nil && e.Class != nil && e.Fields != nil &&
			slices.Contains([]string{"claude_code", "codex", "open_code", "unknown"}, e.Provider))
}

// Save writes the log entry for a redacted record and, with it or not at all, any evidence and its lineage tag.
func (s *Store) Save(request Request, r *record.Record) error {
	doc, err := document(request, r)
	if err != nil {
		return err
	}
	kind := ""
	for word := range strings.FieldsFuncSeq(string(request.Kind), func(c rune) bool { return c < 'a' || c > 'z' }) {
		kind += strings.ToUpper(word[:1]) + word[1:]
	}
	return sqlite.Transact(s.db, func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO acquisition_log (id, session_id, claim_id, probe_kind, policy_name, policy_version, outcome_kind, requested_at, document)
			VALUES (?,?,?,?,?,?,?,?,?)`, r.ID, s.claim.Session, s.claim.ID, kind, cmp.Or(s.plan.PolicyName, "fornax-acquire-exec"),
			cmp.Or(s.plan.PolicyVersion, 1), r.Outcome, record.FornaxTime(r.StartedAt), string(doc))
		if err != nil || r.Evidence == nil {
			return err
		}
		return s.insert(tx, r.Evidence)
	})
}

func (s *Store) insert(tx *sql.Tx, e *record.Evidence) error {
	payload, err := json.Marshal(e.Payload)
	if err != nil {
		return err
	}
	column, value := "", ""
	if slices.Contains(s.columns, "ingress_origin") {
		column, value = ", ingress_origin", ", '"+ourOrigin+"'"
	}
	_, err = tx.Exec(`INSERT INTO evidence (id, session_id, source_event_id, kind, observed_at, payload, provenance`+column+`) VALUES (?,?,?,?,?,?,?`+value+`)`,
		e.ID, s.claim.Session, e.SourceEventID, e.Kind, e.ObservedAt, string(payload), e.Provenance)
	if err != nil {
		return err
	}
	// Without its tag, a row would escape Fornax's retention and deletion.
	_, err = tx.Exec(`INSERT INTO dataset_lineage_tags (id, record_table, record_id, schema_version, retention_class, tenant_ref, source_record_ids, recorded_at)
		VALUES (?, 'evidence', ?, 1, 'raw_local', ?, '[]', ?)`, record.NewID(), e.ID, s.claim.Session, record.FornaxTime(time.Now()))
	return err
}

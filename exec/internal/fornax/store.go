package fornax

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/attempt/evidence"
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
		return record.Because(record.StoreUnavailable, "%s cannot be used: %v", path, err).
			Try("the daemon makes and migrates it; check FORNAX_HOME")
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
	err = db.QueryRow(`
		SELECT source_event_id, (SELECT group_concat(name, ' ') FROM pragma_table_info('evidence'))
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
	columns := []string{
		"id", "observed_at", "payload", "provenance",
		s.column("evidence_purged", "0", "0") + " != 0",
		s.column("ingress_origin", "''", "'uds_ingest'"),
		s.column("source", "'null'", "'null'"),
		s.column("extension", "'null'", "'null'"),
	}
	query := "SELECT " + strings.Join(columns, ", ") + " FROM evidence WHERE session_id = ? AND kind = ? ORDER BY rowid"
	rows, err := s.db.Query(query, s.claim.Session, evidence.KindFor(p.Probe))
	if err != nil {
		return record.Because(record.StoreUnavailable, "Fornax's evidence cannot be read: %v", err)
	}
	defer rows.Close()
	for rows.Next() {
		row := evidence.Row{Kind: evidence.KindFor(p.Probe)}
		var origin, source, extension string
		err := rows.Scan(&row.ID, &row.ObservedAt, (*[]byte)(&row.Payload), &row.Provenance, &row.Purged,
			&origin, &source, &extension)
		admitted := slices.Contains(admittedOrigins, origin) && !s.plan.rejected[row.ID]
		if err != nil || !admitted || !readableSource(source) || !readableExtension(extension) {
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

// readableSource reports whether Fornax itself could read a row with this source.
func readableSource(text string) bool {
	var source *struct {
		Sensor    *string `json:"sensor_name"`
		Trust     *string `json:"trust_class"`
		Collected *string `json:"collected_at"`
	}
	if err := json.Unmarshal([]byte(text), &source); err != nil {
		return false
	}
	if source == nil {
		return true
	}
	return source.Sensor != nil && source.Trust != nil && source.Collected != nil
}

// readableExtension reports whether Fornax itself could read a row with this extension.
func readableExtension(text string) bool {
	var extension *struct {
		Version  int             `json:"schema_version"`
		Provider string          `json:"provider"`
		Adapter  *string         `json:"adapter_version"`
		Class    *string         `json:"content_class"`
		Fields   json.RawMessage `json:"fields"`
	}
	if err := json.Unmarshal([]byte(text), &extension); err != nil {
		return false
	}
	if extension == nil {
		return true
	}
	knownVersion := extension.Version == 1 || extension.Version == 2
	knownProvider := slices.Contains([]string{"claude_code", "codex", "open_code", "unknown"}, extension.Provider)
	whole := extension.Adapter != nil && extension.Class != nil && extension.Fields != nil
	return knownVersion && knownProvider && whole
}

-- The tables of Fornax's store that the executor uses, as they are before ingress_origin was added.
PRAGMA journal_mode = WAL;
CREATE TABLE agent_events (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, provider TEXT NOT NULL, kind TEXT NOT NULL,
  observed_at TEXT NOT NULL, tool_name TEXT, tool_input TEXT, tool_response TEXT, raw TEXT NOT NULL);
CREATE TABLE claims (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, source_event_id TEXT NOT NULL REFERENCES agent_events(id),
  text TEXT NOT NULL, subject TEXT NOT NULL, claimed_at TEXT NOT NULL);
CREATE TABLE evidence (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, source_event_id TEXT NOT NULL REFERENCES agent_events(id),
  kind TEXT NOT NULL, observed_at TEXT NOT NULL, payload TEXT NOT NULL, provenance TEXT NOT NULL,
  source TEXT, extension TEXT, evidence_purged INTEGER NOT NULL DEFAULT 0);
CREATE TABLE acquisition_log (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, claim_id TEXT NOT NULL, probe_kind TEXT NOT NULL,
  policy_name TEXT NOT NULL, policy_version INTEGER NOT NULL, outcome_kind TEXT NOT NULL, requested_at TEXT NOT NULL, document TEXT NOT NULL);
CREATE TABLE dataset_lineage_tags (id TEXT PRIMARY KEY, record_table TEXT NOT NULL, record_id TEXT NOT NULL,
  schema_version INTEGER NOT NULL, retention_class TEXT NOT NULL, tenant_ref TEXT NOT NULL, source_record_ids TEXT NOT NULL,
  recorded_at TEXT NOT NULL, deletion_requested_at TEXT);

INSERT INTO agent_events VALUES ('event', 's&x=1 é', 'codex', 'post_tool_use', '2026-01-01T00:00:00+00:00', NULL, NULL, NULL, '{}');
INSERT INTO claims VALUES ('claim', 's&x=1 é', 'event', 'the tests pass', 'test_result', '2026-01-01T00:00:00+00:00');

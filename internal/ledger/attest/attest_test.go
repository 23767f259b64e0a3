package attest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

const (
	headSHA record.Commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
	baseSHA record.Commit = "1111111111111111111111111111111111111111"
)

var now = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

// passing is a rerun of two tests on a clean commit, after any changes.
func passing(changes ...func(*document.Record)) *document.Record {
	r := &document.Record{
		Schema:     document.Schema,
		ID:         record.NewID(),
		Probe:      record.RerunTest,
		Verdict:    record.Pass,
		Basis:      record.BasisTests,
		FinishedAt: now,
		Command:    &document.Command{Argv: []string{"make", "test"}, Cwd: "/src/api", Checkout: "/src/api"},
		Subject:    &record.Subject{Commit: headSHA, Dirty: new(false), IgnoredFiles: new(false)},
		Runs:       []record.Run{{Output: "printed", Sandbox: record.Sandbox{Tier: record.Landlock}}},
		Tests: &record.Tests{
			Counts: record.Counts{Passed: 2},
			Cases:  []record.Case{{Name: "a", Status: record.CasePassed}, {Name: "b", Status: record.CasePassed}},
		},
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func bFails(r *document.Record) {
	r.Conclude(record.Because(record.TestsFailed, "1 of 2 tests failed"))
	r.Tests.Counts = record.Counts{Passed: 1, Failed: 1}
	r.Tests.Cases[1].Status = record.CaseFailed
}

func newKey(t testing.TB) Key {
	key, err := LoadOrMakeKey(filepath.Join(t.TempDir(), "key.pem"))
	require.NoError(t, err)
	return key
}

func ringOf(key Key) Keyring { return Keyring{key.ID(): key.PublicKey} }

func sealed(t testing.TB, r *document.Record, key Key, form Form) []byte {
	text, err := Seal(r, key, form)
	require.NoError(t, err)
	return text
}

func open(text []byte, ring Keyring) (Verified, error) {
	envelope, err := parse(text)
	if err != nil {
		return Verified{}, err
	}
	return envelope.Open(ring)
}

// signed is an envelope around any payload.
func signed(t testing.TB, key Key, kind, payload string) []byte {
	signer, err := dsse.NewEnvelopeSigner(key)
	require.NoError(t, err)
	envelope, err := signer.SignPayload(t.Context(), kind, []byte(payload))
	require.NoError(t, err)
	text, err := json.Marshal(envelope)
	require.NoError(t, err)
	return text
}

func TestEveryFormOpensWithItsKeyAlone(t *testing.T) {
	key := newKey(t)
	for _, form := range []Form{{}, {Bundle: true}, {Predicate: TestResult}, {Predicate: TestResult, Bundle: true}} {
		r := passing()
		text := sealed(t, r, key, form)
		verified, err := open(text, ringOf(key))
		require.NoError(t, err)
		assert.Equal(t, headSHA, verified.Commit)
		assert.Equal(t, key.ID(), verified.Signer)
		assert.Equal(t, r.Tests, verified.Record.Tests)

		_, err = open(text, ringOf(newKey(t)))
		assert.ErrorIs(t, err, errUnsigned)

		envelope, err := parse(text)
		require.NoError(t, err)
		edited := bytes.Replace(envelope.payload, []byte(`"make"`), []byte(`"true"`), 1)
		text = bytes.Replace(text, base64.StdEncoding.AppendEncode(nil, envelope.payload),
			base64.StdEncoding.AppendEncode(nil, edited), 1)
		_, err = open(text, ringOf(key))
		assert.ErrorIs(t, err, errUnsigned)
	}
}

func TestOnlyACleanCommitIsTheSubject(t *testing.T) {
	key := newKey(t)
	dirty := func(r *document.Record) { r.Subject.Dirty = new(true) }
	for name, r := range map[string]*document.Record{
		"dirty":       passing(dirty),
		"unknown":     passing(func(r *document.Record) { r.Subject.Dirty = nil }),
		"abbreviated": passing(func(r *document.Record) { r.Subject.Commit = headSHA[:7] }),
		"bisect":      passing(func(r *document.Record) { r.Probe = record.Bisect }),
		"dirty step":  sequence(passing(), passing(dirty)),
		"two commits": sequence(passing(), passing(func(r *document.Record) { r.Subject.Commit = baseSHA })),
	} {
		verified, err := open(sealed(t, r, key, Form{}), ringOf(key))
		require.NoError(t, err)
		assert.Empty(t, verified.Commit, name)
	}
}

func TestASignedStrangerIsNotARecord(t *testing.T) {
	key := newKey(t)
	const head = `{"_type":"` + statementType + `","subject":[{}],"predicateType":`
	const schema = `"schema":"` + string(document.Schema) + `"`
	_, err := open(signed(t, key, payloadType, head+`"`+recordType+`","predicate":{`+schema+`}}`), ringOf(key))
	require.NoError(t, err)
	_, err = open(signed(t, key, "text/plain", head+`"`+recordType+`","predicate":{`+schema+`}}`), ringOf(key))
	assert.ErrorIs(t, err, errForeign)
	for _, rest := range []string{
		`"https://example.com/other","predicate":{` + schema + `}}`,
		`"` + recordType + `","predicate":{"schema":"other/v9"}}`,
		`"` + recordType + `","predicate":{` + schema + `,"steps":[null]}}`,
		`"` + recordType + `","predicate":{` + schema + `,"steps":[{"steps":[null]}]}}`,
		`"` + testResultType + `","predicate":{"result":"PASSED","configuration":[{}]}}`,
	} {
		_, err := open(signed(t, key, payloadType, head+rest), ringOf(key))
		assert.ErrorIs(t, err, errForeign, rest)
	}
}

func TestAStatementHasOurTypeAndOneSubject(t *testing.T) {
	payload, err := payloadWithin(maxPayload, passing(), Form{})
	require.NoError(t, err)
	for ours, other := range map[string]string{statementType: "other", `"subject":[`: `"subject":[{},`} {
		edited := strings.Replace(string(payload), ours, other, 1)
		_, err := Envelope{payloadType: payloadType, payload: []byte(edited)}.content()
		assert.ErrorIs(t, err, errForeign, other)
	}
}

func TestAKeyFileHoldsNothingButPublicKeys(t *testing.T) {
	public := newKey(t).PEM()
	assert.Len(t, publicKeys(slices.Concat(public, public)), 2)
	assert.Nil(t, publicKeys(append(public, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY"})...)))
}

func TestWhatIsNoEnvelope(t *testing.T) {
	for _, text := range []string{
		"", " \n", "words", "[]", "{}", `{"dsseEnvelope":{}}`,
		`{"payload":""}`,
		`{"payload":"e30=","dsseEnvelope":{"payload":"e30="}}`,
		`{"payload":"e30=","payload":"e30="}`,
		`{"payload":"e30=","PAYLOAD":"e30="}`,
		`{"dsseEnvelope":{"payload":"e30="},"DSSEEnvelope":{"payload":"e30="}}`,
		`{"dsseEnvelope":{"payload":"e30="},"DSSEEnvelope":null,"payload":"e30="}`,
		`{"payload":"e30=","signatures":[` + strings.Repeat("{},", maxSignatures) + `{}]}`,
	} {
		_, err := parse([]byte(text))
		assert.ErrorIs(t, err, errNotEnvelope, text)
	}
}

func TestBothAlphabetsOfBase64(t *testing.T) {
	data := []byte{0xfb, 0xff, 0xfe, 0}
	assert.Equal(t, data, decodeBase64("+//+AA=="))
	assert.Equal(t, data, decodeBase64("-__-AA=="))
	assert.Nil(t, decodeBase64("+//+AA=!"))
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAnOversizedFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.att")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, maxEnvelope+1))
	allocated := allocatedBy(func() {
		_, err := ReadFile(path)
		assert.EqualError(t, err, "larger than the limit of 256 MiB")
	})
	assert.Less(t, allocated, uint64(1<<20))
}

func TestAnEndlessPipeCostsNoMoreThanTheLimit(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()
	go func() {
		defer writer.Close()
		chunk := bytes.Repeat([]byte("{"), 1<<16)
		for {
			if _, err := io.Copy(writer, bytes.NewReader(chunk)); err != nil {
				return
			}
		}
	}()
	allocated := allocatedBy(func() {
		_, err := Read(reader)
		assert.EqualError(t, err, "larger than the limit of 256 MiB")
	})
	assert.Less(t, allocated, uint64(maxEnvelope+maxEnvelope/8))
}

func TestOutputIsLeftOutSoonerThanPassTheLimit(t *testing.T) {
	r := sequence(passing(func(r *document.Record) { r.Runs[0].Output = record.Masked(strings.Repeat("\x00", 2000)) }))
	r.Prepared = []document.Prepared{{Output: "fetched"}}
	payload, err := payloadWithin(8000, r, Form{})
	require.NoError(t, err)
	assert.Contains(t, string(payload), `"output":"","output_pruned":true,"hosts_reached"`)
	assert.Contains(t, string(payload), `"output_pruned":true`)
	assert.Less(t, len(payload), 8000)
	assert.Len(t, r.Steps[0].Runs[0].Output, 2000, "the record itself keeps it")

	_, err = payloadWithin(100, r, Form{})
	assert.ErrorContains(t, err, "does not fit")
}

func TestTestResult(t *testing.T) {
	flaky := func(r *document.Record) {
		r.Verdict = record.Flaky
		r.Tests.Counts = record.Counts{Passed: 1, Flaky: 1}
		r.Tests.Cases[1].Status = record.CaseFlaky
		r.Services = []document.Service{{Name: "db", Output: "printed"}}
	}
	for want, r := range map[string]*document.Record{
		`{"result":"PASSED","passedTests":["a","b"],"warnedTests":[],"failedTests":[]}`: passing(),
		`{"result":"FAILED","passedTests":["a"],"warnedTests":[],"failedTests":["b"]}`:  passing(bFails),
		`{"result":"FAILED","passedTests":["a"],"warnedTests":["b"],"failedTests":[]}`:  passing(flaky),
		`{"result":"PASSED","warnedTests":[],"failedTests":[]}`: passing(func(r *document.Record) {
			r.Tests.Passed = 5000
		}),
	} {
		text, err := testResultOf(r, nil)
		require.NoError(t, err)
		assert.NotContains(t, string(text), "printed")
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(text, &fields))
		assert.Contains(t, string(fields["configuration"]), `"uri":"urn:uuid:`+r.ID+`"`)
		delete(fields, "configuration")
		text, err = json.Marshal(fields)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(text))
	}
}

func TestWhatIsNoTestResult(t *testing.T) {
	for why, change := range map[string]func(*document.Record){
		"probe is sequence":     func(r *document.Record) { r.Probe = record.Sequence },
		"verdict, inconclusive": func(r *document.Record) { r.Verdict = record.Inconclusive },
		"no tests were counted": func(r *document.Record) { r.Tests = nil },
		"were counted":          func(r *document.Record) { r.Basis = record.BasisExitCode },
		"only some":             func(r *document.Record) { r.Command.Only = []record.Masked{"a"} },
		"is of a merge":         func(r *document.Record) { r.Subject.Source = record.FromMerge },
		"not known to be":       func(r *document.Record) { r.Subject.Dirty = new(true) },
	} {
		_, err := Seal(passing(change), newKey(t), Form{Predicate: TestResult})
		require.ErrorIs(t, err, ErrNoTestResult, why)
		assert.ErrorContains(t, err, why)
	}
}

// FuzzOpen checks that no text opens to anything but what the key signed.
func FuzzOpen(f *testing.F) {
	key := newKey(f)
	r := passing()
	f.Add(sealed(f, r, key, Form{}))
	f.Add(sealed(f, r, key, Form{Bundle: true}))
	f.Fuzz(func(t *testing.T, text []byte) {
		if verified, err := open(text, ringOf(key)); err == nil {
			require.Equal(t, r, verified.Record)
		}
	})
}

// FuzzSignedPayload checks that a host with a trusted key cannot crash its verifier.
func FuzzSignedPayload(f *testing.F) {
	for _, r := range []*document.Record{passing(bFails, compared), sequence(passing(), query("acme/api"))} {
		payload, err := payloadWithin(maxPayload, r, Form{})
		require.NoError(f, err)
		f.Add(payload)
	}
	every := Demands{
		Commit: headSHA, Tier: record.Landlock, Source: record.FromCommit, Argv: []string{"make", "test"},
		MinTests: 1, Against: baseSHA, NoneLost: true, Require: []string{"test"}, Nonce: "unguessed-nonce",
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		verified, err := Envelope{payloadType: payloadType, payload: payload}.content()
		if err != nil {
			return
		}
		require.Error(t, every.Check(verified, now))
		table := newStatusTable()
		table.add("a", verified.Record)
		table.add("b", verified.Record)
		table.differences()
	})
}

package tests

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// editedBundle changes what a bundle says, and leaves its signature.
func editedBundle(t *testing.T, bundle string) string {
	var parsed struct {
		Envelope struct{ Payload []byte } `json:"dsseEnvelope"`
	}
	require.NoError(t, json.Unmarshal([]byte(bundle), &parsed))
	payload := parsed.Envelope.Payload
	edited := strings.ReplaceAll(string(payload), "test_a", "test_b")
	require.NotEqual(t, string(payload), edited)
	encode := base64.StdEncoding.EncodeToString
	return strings.Replace(bundle, encode(payload), encode([]byte(edited)), 1)
}

func TestCosignChecksBundles(t *testing.T) {
	needProgram(t, "cosign")
	needProgram(t, "python3")
	w := parallelWorld(t)
	w.needTier(record.Namespaces) // for the empty network namespace that cosign runs in
	w.configure("allowed_commands = ['python3 -m unittest']")
	w.write("test_a.py", "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n")
	commit := w.sh("git init -q; git add .; git commit -qm one; git rev-parse HEAD")
	id := string(w.attempt(0, "", "rerun", "--", "python3", "-m", "unittest").ID)
	key := w.write(w.tmp+"/key.pem", w.start("key").exits(0).stdout.String())

	for predicate, kind := range map[string]string{
		"record":      "urn:fornax-acquire-exec:record:v1",
		"test-result": "https://in-toto.io/attestation/test-result/v0.1",
	} {
		cosign := func(bundle, commit string) string {
			out, err := w.command("unshare", "--user", "--map-current-user", "--net",
				"cosign", "verify-blob-attestation", "--key", key, "--insecure-ignore-tlog",
				"--bundle", bundle, "--type", kind, "--digest", commit, "--digestAlg", "gitCommit").CombinedOutput()
			assert.Equal(t, strings.Contains(string(out), "Verified OK"), err == nil, "%s", out)
			return string(out)
		}
		text := w.start("attest", id, "--predicate", predicate, "--bundle").exits(0).stdout.String()
		bundle := w.write(w.tmp+"/bundle.json", text)
		edited := w.write(w.tmp+"/edited.json", editedBundle(t, text))

		assert.Contains(t, cosign(bundle, commit), "Verified OK")
		assert.Contains(t, cosign(bundle, strings.Repeat("0", 40)), "does not match any digest")
		assert.Contains(t, cosign(edited, commit), "could not verify envelope")

		w.attempt(0, "", "verify", bundle, "--key", key, "--commit", commit, "--min-tests", "1")
		w.start("verify", bundle, "--key", key, "--commit", "0000000").exits(1)
		w.start("verify", edited, "--key", key).exits(1)
	}

	w.write("untracked", "")
	w.attempt(0, "", "rerun", "--", "python3", "-m", "unittest")
	refused := w.start("attest", "last", "--predicate", "test-result").exits(2)
	assert.Empty(t, refused.stdout.String())
	assert.Contains(t, refused.stderr.String(), "not known to be a clean commit")
}

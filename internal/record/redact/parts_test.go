package redact

import (
	"encoding/base64"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenedSecretsAreMasked(t *testing.T) {
	for _, value := range []string{
		random,
		"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
		"550e8400-e29b-41d4-a716-446655440000",
		"xkqjwzvbnmplrtyhgfdsxcvbqwzpoiulkj",
		"correct horse battery staple and more",
		"made-up-value-for-these-tests-only",
		"CorrectHorseBatteryStapleAndMore",
		"/q7Hk2/r9Xw4Lm8Tb1Vc6Yn3Pd5Fs0GjUeAoIz",
	} {
		r := New([]string{"API_TOKEN=" + value})
		end := len(value)
		for printed, want := range map[string]string{
			"'" + value[:12] + "..." + value[end-13:] + "'":             "'[REDACTED]...[REDACTED]'", // pytest
			"'" + value[:9] + "…'":                                      "'[REDACTED]…'",
			"'Bearer ..." + value[end-9:] + "'":                         "'Bearer ...[REDACTED]'",
			"<" + value[:22] + "\n":                                     "<[REDACTED]\n", // cut, or wrapped
			"<" + value[5:27] + ">":                                     "<[REDACTED]>",
			"<" + base64.StdEncoding.EncodeToString([]byte(value))[:30]: "<[REDACTED]",
		} {
			assert.Equal(t, want, r.String(printed), value)
		}
	}
}

func TestTenRandomCharactersAreEnough(t *testing.T) {
	for at := range len(random) - shortPart {
		assert.Equal(t, "<"+Mask+">", redactor.String("<"+random[at:at+shortPart]+">"))
	}
}

func TestWhatASecretSharesWithOrdinaryTextIsNotMasked(t *testing.T) {
	r := New([]string{
		"DB_PASSWORD=production-database-administrator-2024",
		"APP_SECRET=MyEnvironmentPassword1",
		"PADDED_KEY=k9==============================",
		"SENTRY_DSN=https://user@errors.internal.example.com:8443/42",
		"TOKEN_URL=https://api.github.com/app",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/runner/work/project2/project2/key.json",
	})
	for _, harmless := range []string{
		"connecting to production... the database-admin is the administrator, since ...2024",
		"Environment: production-database",
		"============================== 1 passed ==============================",
		"https://errors.internal.example.com:8443/",
		"https://api.github.com/repos/acme/api",
		"/home/runner/work/project2/project2/main_test.go",
	} {
		assert.Equal(t, harmless, r.String(harmless))
	}
}

func TestAStreamHoldsNoWholeLineBack(t *testing.T) {
	var out strings.Builder
	const line = "a line that ends in dots...\n"
	_, _ = io.WriteString(redactor.Stream(&out), line)
	assert.Equal(t, line, out.String())
}

func benchmarkWrites(b *testing.B, w io.Writer) {
	chunk := []byte(strings.Repeat("=== RUN   TestSomething/with_a_case ok github.com/acme/api 0.012s\n", 1000))
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, _ = w.Write(chunk)
	}
}

func BenchmarkStream(b *testing.B) { benchmarkWrites(b, redactor.Stream(io.Discard)) }
func BenchmarkClip(b *testing.B)   { benchmarkWrites(b, redactor.Clip(256<<10, 768<<10)) }

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		New([]string{"API_TOKEN=" + random}).String("some text")
	}
}

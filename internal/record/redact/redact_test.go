package redact

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const (
	secret = "QUUX/ZORP+WIBBLE FROB"
	random = "q7Hk2Zr9Xw4Lm8Tb1Vc6Yn3Pd5Fs0GjUeAoIz"
	pemKey = "-----BEGIN RSA PRIVATE KEY-----\nTUFERVVQS0VZ\n-----END RSA PRIVATE KEY-----"
)

var (
	token    = "ghp_" + strings.Repeat("Z", 36)
	redactor = New([]string{
		"MY_TOKEN=" + secret,
		"KEY_JSON={\n  first-line-of-it\n}",
		"DATABASE_URL=pg://u:hunter2x@db",
		"AUTH=true",
		"TOKEN_FILE=/run/token",
		"API_KEY=" + random,
	})
)

func streamed(text string, size int) string {
	var out strings.Builder
	s := redactor.Stream(&out)
	for chunk := range slices.Chunk([]byte(text), size) {
		_, _ = s.Write(chunk)
	}
	_ = s.Close()
	return out.String()
}

func TestMasks(t *testing.T) {
	hexed := hex.EncodeToString([]byte(secret))
	for _, text := range []string{secret, url.QueryEscape(secret), hexed, token, "first-line-of-it", "hunter2x"} {
		assert.Equal(t, "<"+Mask+">", redactor.String("<"+text+">"))
	}
	for _, before := range []string{"", "u", "u:"} {
		masked := redactor.String(base64.StdEncoding.EncodeToString([]byte(before + secret + "!")))
		assert.LessOrEqual(t, len(strings.ReplaceAll(masked, Mask, "")), 8, masked)
	}
	assert.Equal(t, "https://me:"+Mask+"@host/a:b@c", redactor.String("https://me:p@ss@host/a:b@c"))
	assert.NotContains(t, redactor.String(pemKey), "TUFE")
	const harmless = "{ true } /run/token https://host:80/a@b ghp_short"
	assert.Equal(t, harmless, redactor.String(harmless))
}

func TestChunkingDoesNotMatter(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		secret, secret[:9], secret[12:], random[:7], random[7:15], random[30:], ".", "...", "…",
		token, "ghp_", pemKey, pemKey[:35], "://", "a:b", "@", "\n", " ", "x",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		assert.Equal(t, redactor.String(text), streamed(text, rapid.IntRange(1, 40).Draw(t, "size")))
	})
}

func TestNoFragmentSurvivesACut(t *testing.T) {
	for _, gap := range []int{10, 100_000} {
		text := secret + strings.Repeat(".", gap) + secret
		for keep := range len(secret) {
			clip := redactor.Clip(keep, keep)
			for chunk := range slices.Chunk([]byte(text), 777) {
				_, _ = clip.Write(chunk)
			}
			kept, cut := clip.Text()
			require.True(t, cut)
			require.EqualValues(t, len(text), clip.Total())
			assert.NotRegexp(t, "[A-Z]", strings.ReplaceAll(kept+redactor.Head(text, keep), Mask, ""))
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("a"+secret+pemKey+token+" x://a:b@c", uint8(3))
	f.Add(random[:7]+"..."+random[25:]+"…"+secret[12:], uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole := redactor.String(text)
		assert.Equal(t, whole, streamed(text, int(size)+1))
		assert.NotContains(t, whole, secret)
	})
}

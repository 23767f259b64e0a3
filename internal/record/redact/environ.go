package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	// minSecret keeps values such as "true", and the lone braces of a JSON key file, readable.
	minSecret = 6
	// maxLiteral is the size of the pieces in which a longer secret is matched.
	maxLiteral = 2048
)

var (
	// A name that holds one of these anywhere is a secret's.
	secretParts = []string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY",
		"AUTHORIZATION",
	}
	// So is one that holds one of these between underscores.
	secretWords = []string{
		"KEY", "KEYS", "PASS", "PWD", "PW", "PAT", "AUTH", "CREDS", "DSN", "COOKIE", "JWT", "BEARER", "WEBHOOK",
	}
	// A name with one of these endings says where a secret is, not what it is.
	placeWords = []string{"FILE", "PATH", "DIR", "SOCK"}
)

func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.Split(name, "_")
	if name == "PWD" || slices.Contains(placeWords, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(secretWords, word) })
}

// New returns a Redactor for the secret-looking variables of environ, given as NAME=value, and for
// the secrets inside any value there: see Field.
func New(environ []string) *Redactor { return forSecrets(secretsOf(environ)) }

func forSecrets(secrets []string) *Redactor {
	slices.Sort(secrets)
	secrets = slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return len(secret) < minSecret })
	return &Redactor{secrets: secrets, needles: sync.OnceValue(func() *needleSet {
		var needles []needle
		for _, secret := range secrets {
			needles = append(needles, needlesOf(secret)...)
		}
		return newNeedleSet(needles)
	})}
}

func secretsOf(environ []string) []string {
	var secrets []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		if secretName(name) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, Field{Name: name, Value: value}.inside(secretName(name))...)
	}
	return secrets
}

func urlPasswords(text string) []string {
	var passwords []string
	for _, afterScheme := range strings.Split(text, urlMarker)[1:] {
		s := scan{text: []byte(afterScheme)}
		s.urlPassword(0)
		for _, found := range s.spans {
			passwords = append(passwords, afterScheme[found.start:found.end])
		}
	}
	return passwords
}

// needlesOf returns all that gives a secret away: each line of each encoding, and the parts of the
// secret as it is and in base64.
func needlesOf(secret string) []needle {
	var needles []needle
	for _, line := range lines(encodings(secret)...) {
		for _, piece := range pieces(line, maxLiteral) {
			needles = append(needles, needle{text: piece})
		}
	}
	telling := withoutPlace(secret)
	for _, line := range lines(telling) {
		needles = append(needles, parts(line)...)
		needles = append(needles, ends(line)...)
	}
	// Ten characters of base64 are seven of a secret, which may be a word. So these parts are long.
	for _, encoded := range inBase64(telling, base64.RawStdEncoding) {
		for at := 0; at+longPart <= len(encoded); at++ {
			if part := encoded[at : at+longPart]; isVaried(part) {
				needles = append(needles, needle{text: part})
			}
		}
	}
	return needles
}

// lines returns the lines of texts that are long enough to be a secret.
func lines(texts ...string) []string {
	var long []string
	for _, text := range texts {
		for line := range strings.Lines(text) {
			if trimmed := strings.TrimSpace(line); len(trimmed) >= minSecret {
				long = append(long, trimmed)
			}
		}
	}
	return long
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// encodings lists the usual ways in which programs print a value.
func encodings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always encodes
	hexed := hex.EncodeToString([]byte(secret))
	query := url.QueryEscape(secret)
	forms := []string{
		secret,
		hexed,
		strings.ToUpper(hexed),
		query,
		strings.ReplaceAll(query, "+", "%20"),
		strings.ReplaceAll(query, "%2F", "/"),
		url.PathEscape(secret),
		string(quoted[1 : len(quoted)-1]),
		quoteEscaper.Replace(secret),
	}
	standard := inBase64(secret, base64.RawStdEncoding)
	forms = append(forms, standard...)
	forms = append(forms, inBase64(secret, base64.RawURLEncoding)...)
	// base64(1) wraps its lines at 76 characters and openssl at 64.
	for _, width := range []int{76, 64} {
		for line := range slices.Chunk([]byte(standard[0]), width) {
			forms = append(forms, string(line))
		}
	}
	return forms
}

// inBase64 gives a secret as it is encoded at each of the three offsets that it can have inside a
// longer text. Only the characters that depend on no neighbouring byte are certain.
func inBase64(secret string, alphabet *base64.Encoding) []string {
	var forms []string
	for offset := range 3 {
		encoded := alphabet.EncodeToString(append(make([]byte, offset), secret...))
		first := (offset*8 + 5) / 6
		end := (offset + len(secret)) * 8 / 6
		forms = append(forms, encoded[min(first, end):end])
	}
	return forms
}

// pieces covers s with substrings of n bytes; the last overlaps its neighbour rather than be short.
func pieces(s string, n int) []string {
	var out []string
	for at := 0; at+n < len(s); at += n {
		out = append(out, s[at:at+n])
	}
	return append(out, s[max(len(s)-n, 0):])
}

package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	// minSecret keeps values such as "true", and the lone braces of a JSON key file, readable.
	minSecret = 6
	// maxLiteral is the size of the pieces in which a longer secret is matched.
	maxLiteral = 2048
)

var (
	secretParts = []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "PRIVATEKEY", "AUTHORIZATION"}
	secretWords = []string{"KEY", "KEYS", "PASS", "PWD", "PW", "PAT", "AUTH", "CREDS", "DSN", "COOKIE", "JWT", "BEARER", "WEBHOOK"}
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
// the passwords in any URLs there.
func New(environ []string) *Redactor {
	var forms []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if secretName(name) {
			forms = append(forms, encodings(strings.TrimSpace(value))...)
		}
		urls := scan{text: []byte(value)}
		urls.urlPasswords()
		for _, found := range urls.spans {
			password := value[found.start:found.end]
			plain, _ := url.PathUnescape(password)
			forms = slices.Concat(forms, encodings(password), encodings(plain))
		}
	}
	r, known := &Redactor{}, map[string]bool{}
	for _, form := range forms {
		for line := range strings.Lines(form) {
			for _, piece := range pieces(strings.TrimSpace(line), maxLiteral) {
				if len(piece) >= minSecret && !known[piece] {
					known[piece] = true
					r.literals = append(r.literals, []byte(piece))
				}
			}
		}
	}
	return r
}

// encodings lists the usual ways in which programs print a value.
func encodings(secret string) []string {
	if len(secret) < minSecret {
		return nil
	}
	quoted, _ := json.Marshal(secret) // a string always encodes
	hexed := hex.EncodeToString([]byte(secret))
	query := url.QueryEscape(secret)
	forms := []string{
		secret, hexed, strings.ToUpper(hexed),
		query, strings.ReplaceAll(query, "+", "%20"), strings.ReplaceAll(query, "%2F", "/"), url.PathEscape(secret),
		string(quoted[1 : len(quoted)-1]), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret),
	}
	for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Inside a longer text the secret may start at any of three offsets. Only the characters
		// that depend on no neighbouring byte are certain.
		for offset := range 3 {
			encoded := alphabet.EncodeToString(append(make([]byte, offset), secret...))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	// base64(1) wraps its lines at 76 characters and openssl at 64.
	alone := base64.RawStdEncoding.EncodeToString([]byte(secret))[:len(secret)*8/6]
	for _, width := range []int{76, 64} {
		for line := range slices.Chunk([]byte(alone), width) {
			forms = append(forms, string(line))
		}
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

package redact

import (
	"bytes"
	"strings"
	"sync"
)

const (
	maxToken     = 8 << 10
	maxAuthority = 2 << 10
	maxKey       = 16 << 10 // holds an RSA key of 16,384 bits
)

func upper(c byte) bool { return 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' }
func alnum(c byte) bool { return upper(c) || 'a' <= c && c <= 'z' }
func word(c byte) bool  { return alnum(c) || c == '_' || c == '-' }
func jwt(c byte) bool   { return word(c) || c == '.' }

// pemBody is base64, with line breaks as they are or escaped.
func pemBody(c byte) bool { return alnum(c) || strings.IndexByte("+/=\\\r\n\t ", c) >= 0 }

// tokenShapes are well-known tokens: a prefix, then at least min characters of one class.
var tokenShapes = [...]struct {
	prefixes []string
	class    func(byte) bool
	min      int
}{
	{[]string{"ghp_", "gho_", "ghu_", "ghr_"}, alnum, 20},                      // GitHub
	{[]string{"ghs_"}, jwt, 20},                                                // GitHub Apps and Actions
	{[]string{"github_pat_"}, word, 20},                                        // GitHub, fine-grained
	{[]string{"glpat-", "glrt-", "gldt-"}, word, 20},                           // GitLab
	{[]string{"AKIA", "ASIA"}, upper, 16},                                      // AWS
	{[]string{"AIza"}, word, 35},                                               // Google
	{[]string{"ya29."}, jwt, 20},                                               // Google OAuth
	{[]string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"}, word, 10}, // Slack
	{[]string{"sk_live_", "rk_live_", "sk_test_"}, alnum, 16},                  // Stripe
	{[]string{"sk-ant-", "sk-proj-"}, word, 20},                                // Anthropic, OpenAI
	{[]string{"npm_"}, alnum, 36},                                              // npm
	{[]string{"pypi-AgE"}, word, 20},                                           // PyPI
	{[]string{"hvs."}, word, 24},                                               // Vault
	{[]string{"eyJhbGci", "eyJ0eXAi", "eyJraWQi"}, jwt, 20},                    // JSON Web Tokens
}

// run returns where the run of class that starts at i ends, looking no further than limit.
func (s *scan) run(i, limit int, class func(byte) bool) int {
	for i < min(limit, len(s.text)) && class(s.text[i]) {
		i++
	}
	return i
}

// What comes before a URL's authority, and before the label of a PEM block.
const (
	urlMarker = "://"
	pemMarker = "-----BEGIN "
)

var shapeFilter = sync.OnceValue(func() *prefixFilter {
	markers := newPrefixFilter(len(urlMarker))
	markers.add(urlMarker)
	markers.add(pemMarker)
	for _, shape := range tokenShapes {
		for _, prefix := range shape.prefixes {
			markers.add(prefix)
		}
	}
	return markers
})

// shapes notes the secrets that can be told by their look.
func (s *scan) shapes() {
	// Each shape's last end is carried over, so that a text made of prefixes is still read once.
	var ends [len(tokenShapes)]int
	for at := range shapeFilter().places(s.text) {
		switch {
		case s.has(at, urlMarker):
			s.urlPassword(at + len(urlMarker))
		case s.has(at, pemMarker):
			s.privateKey(at + len(pemMarker))
		default:
			s.token(at, &ends)
		}
	}
}

func (s *scan) token(start int, ends *[len(tokenShapes)]int) {
	for i := range tokenShapes {
		shape := &tokenShapes[i]
		for _, prefix := range shape.prefixes {
			if s.text[start] != prefix[0] || !s.has(start, prefix) {
				continue
			}
			body := start + len(prefix)
			ends[i] = s.run(max(ends[i], body), start+maxToken, shape.class)
			if ends[i] == len(s.text) {
				s.unsettle(start)
			}
			if ends[i]-body >= shape.min {
				s.add(start, ends[i])
			}
		}
	}
}

// urlPassword notes the password, if there is one, of the authority that starts at a place.
func (s *scan) urlPassword(start int) {
	end := s.run(start, start+maxAuthority, func(c byte) bool { return c > ' ' && c != '/' && c != '"' })
	if end == len(s.text) {
		s.unsettle(start)
	}
	authority := s.text[start:end]
	colon := bytes.IndexByte(authority, ':')
	at := bytes.LastIndexByte(authority, '@')
	if colon >= 0 && colon+1 < at {
		s.add(start+colon+1, start+at)
	}
}

// privateKey masks from a PEM header to its footer, whatever a logger put between the lines. With
// no footer in reach, it masks as much as looks like base64.
func (s *scan) privateKey(label int) {
	dashes := s.run(label, label+64, func(c byte) bool { return upper(c) || c == ' ' })
	body := s.run(dashes, dashes+5, func(c byte) bool { return c == '-' })
	if body == len(s.text) {
		s.unsettle(body)
	}
	if !bytes.Contains(s.text[label:dashes], []byte("PRIVATE KEY")) {
		return
	}
	limit := min(body+maxKey, len(s.text))
	end := body + bytes.Index(s.text[body:limit], []byte("-----END "))
	if end < body {
		if limit == len(s.text) {
			s.unsettle(body)
		}
		end = s.run(body, limit, pemBody)
	}
	if end > body {
		s.add(body, end)
	}
}

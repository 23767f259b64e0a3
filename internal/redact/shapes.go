package redact

import (
	"bytes"
	"strings"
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
var tokenShapes = []struct {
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

func (s *scan) tokens() {
	for _, shape := range tokenShapes {
		for _, prefix := range shape.prefixes {
			end := 0 // carried over, so that a text made of prefixes is still read once
			s.each([]byte(prefix), func(start, body int) {
				end = s.run(max(end, body), start+maxToken, shape.class)
				if end == len(s.text) {
					s.unsettle(start)
				}
				if end-body >= shape.min {
					s.add(start, end)
				}
			})
		}
	}
}

func (s *scan) urlPasswords() {
	s.each([]byte("://"), func(_, start int) {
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
	})
}

// privateKeys masks from a PEM header to its footer, whatever a logger put between the lines. With
// no footer in reach, it masks as much as looks like base64.
func (s *scan) privateKeys() {
	s.each([]byte("-----BEGIN "), func(_, label int) {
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
	})
}

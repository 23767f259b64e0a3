package record

import (
	"errors"
	"strings"
)

// A Nonce is text that the asker chose for one request. It is never masked, since random text can look
// like a secret and a masked nonce would match nothing.
type Nonce string

const (
	maxNonce      = 256
	nonceAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._:+/=@-"
)

// ParseNonce accepts text that is safe to show anywhere.
func ParseNonce(text string) (Nonce, error) {
	if text == "" || len(text) > maxNonce || strings.Trim(text, nonceAlphabet) != "" {
		return "", errors.New("a nonce is 1 to 256 letters, digits and any of . _ : + / = @ -")
	}
	return Nonce(text), nil
}

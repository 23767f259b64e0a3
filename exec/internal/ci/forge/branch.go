package forge

import (
	"fmt"
	"slices"
	"strings"
)

const maxBranchName = 255

// CheckBranchName refuses what git would, as far as it could change the meaning of a URL or a message.
func CheckBranchName(name string) error {
	forbidden := func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) }
	badPart := func(part string) bool { return part == "" || strings.HasPrefix(part, ".") }
	switch {
	case len(name) > maxBranchName:
		return fmt.Errorf("a branch's name is at most %d bytes", maxBranchName)
	case strings.ContainsFunc(name, forbidden), slices.ContainsFunc(strings.Split(name, "/"), badPart):
		return fmt.Errorf("%q is not a branch's name", name)
	}
	return nil
}

package limits

import (
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/internal/record"
)

// With less free than this, a command can fill a file system and empty it again between two looks.
const (
	crampedBytes  = policy.GiB
	crampedInodes = 10_000
)

var noSpacePhrases = []string{"no space left on device", "enospc"}

// OutOfRoom is for the output of a command that failed, and may have tidied up first. A test can say that
// there was no space and not mean it, so we believe it only if there is little. Otherwise it returns nil.
func OutOfRoom(scratch, output string) *record.Result {
	v, err := openVolume(Place{Root: scratch})
	if err != nil {
		return nil
	}
	defer v.root.Close()
	if v.atStart.bytes >= crampedBytes && v.atStart.inodes >= crampedInodes {
		return nil
	}
	lowered := strings.ToLower(output)
	if !slices.ContainsFunc(noSpacePhrases, func(phrase string) bool { return strings.Contains(lowered, phrase) }) {
		return nil
	}
	return v.outOf("room")
}

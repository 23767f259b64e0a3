package results

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

// candidates spells a failure with !, and a timestamp with #.
func candidates(words string) []candidate {
	words = strings.ReplaceAll(words, "#", "177236043")
	var list []candidate
	for word := range strings.FieldsSeq(words) {
		test := candidate{name: strings.TrimPrefix(word, "!"), status: record.CasePassed}
		if test.name != word {
			test.status = record.CaseFailed
		}
		list = append(list, test)
	}
	return list
}

func TestPairingRowsWhoseNamesMove(t *testing.T) {
	for why, c := range map[string]struct {
		known, found string
		want         map[int]int
	}{
		"an equal name comes first":       {"f[#1] !f[#2]", "f[#2] !f[#1]", map[int]int{0: 1, 1: 0}},
		"no change is invented":           {"!f[#1] f[#2]", "f[#3] !f[#4]", map[int]int{0: 1, 1: 0}},
		"a generated row can be fixed":    {"!f[#1] f[#2]", "f[#3] f[#4]", map[int]int{0: 1, 1: 0}},
		"a removed failure is left over":  {"!f[#1] f[#2]", "f[#3]", map[int]int{0: 1}},
		"row numbers shift":               {"f[0-a] p.TestG/1_a", "f[1-a] p.TestG/2_a", map[int]int{0: 0, 1: 1}},
		"a failure is not swapped":        {"!f[0-a]", "f[0-b]", map[int]int{}},
		"plain words do not move":         {"f[apple] p.TestG/a/b", "f[pear] p.TestG/a/c", map[int]int{}},
		"functions are not one another's": {"f[1] test_1", "g[1] test_2", map[int]int{}},
	} {
		assert.Equal(t, c.want, pairUp(candidates(c.known), candidates(c.found)), why)
	}
}

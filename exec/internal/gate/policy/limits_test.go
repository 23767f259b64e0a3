package policy

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSizesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]Bytes{
		"4GiB":        4 << 30,
		"\t4 GiB\t":   4 << 30,
		"4\u00a0gib":  4 << 30,
		"512Mi":       512 << 20,
		"1.5GiB":      3 << 29,
		"2GB":         2_000_000_000,
		"64KB":        64_000,
		"1073741824":  1 << 30,
		"1073741824B": 1 << 30,
		"1024TiB":     1 << 50,
	} {
		var got Bytes
		require.NoError(t, got.UnmarshalText([]byte(text)), text)
		assert.Equal(t, want, got, text)
	}
}

func TestBadSizesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                        "not a size",
		"GiB":                     "not a size",
		"-1GiB":                   "not a size",
		"Inf":                     "not a size",
		"1.2.3GiB":                "not a size",
		"4G":                      "one of the units",
		"50%":                     "one of the units",
		"1,5GiB":                  "one of the units",
		"1e9":                     "one of the units",
		"0":                       "leave the key out",
		"0.1B":                    "above 0",
		"99999999999999999999TiB": "at most 1024TiB",
	} {
		assert.ErrorContains(t, new(Bytes).UnmarshalText([]byte(text)), cause, text)
	}
}

func TestSizesPrintInTheirUnit(t *testing.T) {
	for size, want := range map[Bytes]string{0: "0B", 1023: "1023B", 64 * MiB: "64MiB", 1536 * MiB: "1.5GiB"} {
		assert.Equal(t, want, size.String())
	}
}

func FuzzSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Add("9223372036854775808")
	f.Fuzz(func(t *testing.T, text string) {
		var size, again Bytes
		if size.UnmarshalText([]byte(text)) != nil {
			return
		}
		require.Positive(t, size)
		require.LessOrEqual(t, size, largestSize)
		require.NoError(t, again.UnmarshalText(strconv.AppendInt(nil, int64(size), 10)))
		require.Equal(t, size, again)
		require.NoError(t, again.UnmarshalText([]byte(size.String())))
	})
}

func TestValidateRefusesWhatNoCommandFitsIn(t *testing.T) {
	assert.NoError(t, Limits{}.Validate())
	assert.NoError(t, Limits{Memory: MiB, Processes: 1, Disk: MiB}.Validate())
	assert.ErrorContains(t, Limits{Memory: 4096}.Validate(), "max_memory must be at least 1MiB, not 4KiB")
	assert.ErrorContains(t, Limits{Processes: -1}.Validate(), "max_processes")
	assert.ErrorContains(t, Limits{Disk: -1}.Validate(), "max_disk")
}

func TestTheLowestLimitThatIsSetBinds(t *testing.T) {
	rule := Limits{Memory: GiB, Processes: 500}
	ceiling := Limits{Memory: 2 * GiB, Processes: 100, Disk: TiB}
	want := Limits{Memory: GiB, Processes: 100, Disk: TiB}
	assert.Equal(t, want, rule.Lowest(ceiling))
	assert.Equal(t, want, ceiling.Lowest(rule))
	assert.Equal(t, rule, rule.Lowest(Limits{}))
}

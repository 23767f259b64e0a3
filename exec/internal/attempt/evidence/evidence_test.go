package evidence

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/record"
)

const (
	older = `{"kind": "exit_code", "observed_at": "2026-01-01T00:00:00Z", "payload": {"command": ["old"]}}`
	newer = `{"kind": "exit_code", "observed_at": "2026-01-02T00:00:00Z", "payload": {"command": ["new"]}}`
)

func pick(t *testing.T, text string) ([]string, error) {
	p := &Picker{Probe: record.RerunTest}
	require.NoError(t, p.Read([]byte(text)))
	return p.Argv()
}

func TestEveryForm(t *testing.T) {
	for _, text := range []string{
		newer, "[" + newer + "," + older + ", 7]", older + "\r\n\r\n" + newer + "\n", `{"command": ["new"]}`,
	} {
		argv, err := pick(t, text)
		require.NoError(t, err)
		assert.Equal(t, []string{"new"}, argv)
	}
}

func TestAnOlderCommandNeverStandsIn(t *testing.T) {
	for _, payload := range []string{
		`{"command": "a b"}`, `{"command": ["a", 1]}`, `{"command": ["a", null]}`, `{"command": null}`, `{}`,
	} {
		_, err := pick(t, older+`{"kind": "exit_code", "observed_at": "2026-01-02T00:00:00Z", "payload": `+payload+`}`)
		assert.Equal(t, record.CommandNotArgv, record.ResultOf(err).Reason, payload)
	}
}

func TestACommandOfTooManyWordsIsNotDecoded(t *testing.T) {
	command := func(words int) string { return `{"command": [` + strings.Repeat(`",",`, words-1) + `""]}` }
	argv, err := pick(t, command(grants.MaxWords))
	require.NoError(t, err)
	assert.Len(t, argv, grants.MaxWords)
	_, err = pick(t, command(2*grants.MaxWords))
	assert.Equal(t, record.CommandTooLong, record.ResultOf(err).Reason)
}

func TestRowsAreLimited(t *testing.T) {
	most := strings.Repeat("{}", maxRows-1) + newer
	_, err := pick(t, most)
	require.NoError(t, err)
	p := &Picker{Probe: record.RerunTest}
	assert.ErrorContains(t, p.Read([]byte(most+"7")), "more rows than the limit")
}

func TestAnExpiredRowIsSkipped(t *testing.T) {
	argv, err := pick(t, older+strings.Replace(newer, `"command"`, `"evidence_expired": true, "command"`, 1))
	require.NoError(t, err)
	assert.Equal(t, []string{"old"}, argv)
}

func TestAnOddTimeIsNamed(t *testing.T) {
	p := &Picker{Probe: record.RerunTest}
	assert.ErrorContains(t, p.Read([]byte(older+`{"kind": "exit_code", "observed_at": "02/01/2026"}`)),
		"row 2: observed_at")
}

func FuzzRead(f *testing.F) {
	f.Add("[" + older + "]")
	f.Add(`{"commit_sha": "abcdef0"} {"kind": "process_observation",
		"payload": {"observation": {"observation_kind": "vcs_operation", "commit_sha": "abcdef1"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		rerun := &Picker{Probe: record.RerunTest}
		ci := &Picker{Probe: record.QueryCIStatus}
		if rerun.Read([]byte(text)) != nil || ci.Read([]byte(text)) != nil {
			return
		}
		if _, err := rerun.Argv(); err == nil {
			assert.EqualValues(t, '[', rerun.Target[0])
		}
		if commit, err := ci.Commit(); err == nil {
			assert.Regexp(t, `^[0-9a-f]{7,64}$`, commit)
		}
	})
}

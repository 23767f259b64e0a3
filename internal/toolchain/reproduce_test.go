package toolchain

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func TestReproduce(t *testing.T) {
	for _, c := range []struct {
		command string
		test    record.Case
		want    string
	}{
		{"go test . -args -v", record.Case{Runner: Go, Name: "p.TestA"}, "go test . -run=^TestA$ -shuffle=7 -args -v"},
		{"make test", record.Case{Runner: Go, Name: "p.TestA"}, "go test ./... -run=^TestA$ -shuffle=7"},
		{
			"uv run pytest -q tests -c my.ini --tb=line more", record.Case{Runner: Pytest, Selector: "t.py::a"},
			"uv run pytest -q -c my.ini --tb=line t.py::a -p no:randomly",
		},
		{"python3 -m pytest tests", record.Case{Runner: Pytest, Selector: "a"}, "python3 -m pytest a -p no:randomly"},
		{"rspec spec -fd", record.Case{Runner: RSpec, Selector: "a[1:2]"}, "rspec -fd a[1:2] --order=rand:7"},
		{"npm test", record.Case{Runner: Mocha, Name: "a.b"}, `npx mocha --grep=^a\.b$`},
		{"make check", record.Case{Runner: CTest, Name: "a"}, "make check"},
	} {
		got := Reproduce(strings.Fields(c.command), c.test.Runner, []record.Case{c.test}, "7")
		assert.Equal(t, c.want, strings.Join(got, " "))
	}
}

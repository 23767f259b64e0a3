package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

func init() { register("fleet", "verifying the files of 1,000 hosts", fleet) }

// fleet verifies the answers of 1,000 hosts. Each is a real record of 200 tests and 16 KiB of output, signed
// with a key of its own.
func fleet(b bench) {
	var report strings.Builder
	for i := range 200 {
		fmt.Fprintf(&report, "<testcase classname=\"api.server.Suite%d\" name=\"test_%d\" time=\"0.001\"/>\n", i/50, i)
	}
	check(os.WriteFile(b.top+"/src/cases", []byte("<testsuite>"+report.String()+"</testsuite>"), 0o644))
	b.sh("mkdir ../keys ../private answers; '" + b.binary + "' rerun --nonce n --junit r.xml -- cp cases r.xml > ../r")
	text, err := os.ReadFile(b.top + "/r")
	check(err)
	var r document.Record
	check(json.Unmarshal(text, &r))
	r.Runs[0].Output = record.Masked(strings.Repeat("a line of output\n", 1000))

	args := "verify --key ../keys --nonce n --min-tests 200"
	for i := range 1000 {
		key, err := attest.LoadOrMakeKey(fmt.Sprintf("%s/private/%d", b.top, i))
		check(err)
		answer, err := attest.Seal(&r, key, attest.Form{})
		check(err)
		check(os.WriteFile(fmt.Sprintf("%s/keys/host%d.pem", b.top, i), key.PEM(), 0o644))
		check(os.WriteFile(fmt.Sprintf("%s/src/answers/host%d.att", b.top, i), answer, 0o644))
		args += fmt.Sprintf(" answers/host%d.att", i)
	}
	ours := b.ours("ours (under 2,000 ms)", args)
	b.race(9, ours)
	b.memory(ours)
}

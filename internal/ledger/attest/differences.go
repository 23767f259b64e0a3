package attest

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// maxDifferences bounds the tests that a Fleet names.
const maxDifferences = 200

// What a host's record can say of a test, beside how it ended.
const (
	// Absent is a test that the host did not run.
	Absent record.Status = "absent"
	// Unlisted is one that a record with too many tests to name has left out. Failures are the last to be.
	Unlisted record.Status = "unlisted"
)

// A Difference is a test that did not end the same way on every host.
type Difference struct {
	Name  record.Masked            `json:"name"`
	Suite record.Masked            `json:"suite,omitempty"`
	Hosts map[record.Status][]Host `json:"hosts"`
}

// A testKey tells tests apart. Two steps of a sequence may run the same test, with different results.
type testKey struct {
	step  int
	suite record.Masked
	name  record.Masked
}

// A statusTable gathers each test's status on each host, so that no record need be kept.
type statusTable struct {
	mu    sync.Mutex
	hosts []tableHost
	// statuses holds indexes into hosts.
	statuses map[testKey]map[record.Status][]int32
}

type tableHost struct {
	name Host
	// unnamed is the status of a test that the host's record does not name.
	unnamed record.Status
}

func newStatusTable() *statusTable {
	return &statusTable{statuses: map[testKey]map[record.Status][]int32{}}
}

// add passes over a host that counted no tests: its verdict says why, and it would differ in every one.
// So would one whose tests' names have been pruned.
func (t *statusTable) add(host Host, r *document.Record) {
	if len(partsWith(r, counted)) == 0 || slices.Contains(r.Pruned, document.Names) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	index := int32(len(t.hosts))
	t.hosts = append(t.hosts, tableHost{name: host, unnamed: Absent})
	for step, part := range r.Parts() {
		if !counted(part) {
			continue
		}
		if len(part.Tests.Cases) < part.Tests.Total() {
			t.hosts[index].unnamed = Unlisted
		}
		for _, test := range part.Tests.Cases {
			t.note(testKey{step: step, suite: test.Suite, name: test.Name}, test.Status, index)
		}
	}
}

func (t *statusTable) note(key testKey, status record.Status, host int32) {
	if t.statuses[key] == nil {
		t.statuses[key] = map[record.Status][]int32{}
	}
	hosts := t.statuses[key][status]
	if len(hosts) == 0 || hosts[len(hosts)-1] != host { // two tests may share a name
		t.statuses[key][status] = append(hosts, host)
	}
}

// differences returns the first of the tests that differ, those that failed somewhere before the others,
// and how many there are.
func (t *statusTable) differences() (first []Difference, total int) {
	var failing, others []testKey
	for _, key := range slices.SortedFunc(maps.Keys(t.statuses), compareKeys) {
		switch {
		case !t.differs(key):
		case t.failedSomewhere(key):
			failing = append(failing, key)
		default:
			others = append(others, key)
		}
	}
	keys := slices.Concat(failing, others)
	first = []Difference{}
	for _, key := range keys[:min(len(keys), maxDifferences)] {
		first = append(first, Difference{Name: key.name, Suite: key.suite, Hosts: t.hostsByStatus(key)})
	}
	return first, len(keys)
}

func compareKeys(a, b testKey) int {
	return cmp.Or(cmp.Compare(a.step, b.step), cmp.Compare(a.name, b.name), cmp.Compare(a.suite, b.suite))
}

func (t *statusTable) failedSomewhere(key testKey) bool {
	return t.statuses[key][record.CaseFailed] != nil || t.statuses[key][record.CaseFlaky] != nil
}

func (t *statusTable) differs(key testKey) bool {
	everywhere := true
	for _, hosts := range t.statuses[key] {
		everywhere = everywhere && len(hosts) == len(t.hosts)
	}
	if everywhere {
		return false
	}
	if len(t.statuses[key]) > 1 || t.failedSomewhere(key) {
		return true
	}
	// Where it is only unlisted, it may well have ended the same way.
	return t.hostsByStatus(key)[Absent] != nil
}

func (t *statusTable) hostsByStatus(key testKey) map[record.Status][]Host {
	byStatus := map[record.Status][]Host{}
	named := make([]bool, len(t.hosts))
	for status, indexes := range t.statuses[key] {
		for _, index := range indexes {
			byStatus[status] = append(byStatus[status], t.hosts[index].name)
			named[index] = true
		}
	}
	for index, host := range t.hosts {
		if !named[index] {
			byStatus[host.unnamed] = append(byStatus[host.unnamed], host.name)
		}
	}
	for _, hosts := range byStatus {
		slices.Sort(hosts)
	}
	return byStatus
}

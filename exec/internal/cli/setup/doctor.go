package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci"
	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox/limits"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/home"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/ledger/attest"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

// An EntryReader yields all of a ledger's entries. It may show its progress.
type EntryReader func(*ledger.Reader) iter.Seq2[*ledger.Entry, error]

// Diagnose examines this user's installation. It changes nothing: it makes neither a key nor a ledger.
func Diagnose(readEntries EntryReader) *Diagnosis {
	d := &Diagnosis{}
	c, err := config.LoadOwn()
	if err != nil {
		d.fault(err)
		d.checkSandbox(policy.SandboxAuto)
		return d
	}
	d.checkConfig(c)
	d.checkGate1(c)
	d.checkGate2(c)
	d.checkRisks(c)
	d.checkKey(c)
	d.checkState(c, readEntries)
	limits, advice := limits.Describe(c.Lowest(c.Policy.Ceiling.Limits))
	d.advise(OK, limits, advice)
	d.checkSandbox(c.Sandbox)
	return d
}

func (d *Diagnosis) checkConfig(c *config.Config) {
	if c.Text == nil {
		d.advise(Risk, "there is no "+c.Home.Config()+", so nothing is allowed",
			"`fornax-acquire-exec init` writes one")
	} else {
		d.note(OK, "config %s", c.Home.Config())
	}
	switch ceiling := c.Policy.Ceiling; {
	case ceiling.Broken != nil:
		d.fault(record.Because(record.ConfigInvalid, "the host's ceiling denies everything: %v", ceiling.Broken))
	case ceiling.Present:
		d.note(OK, "the host's ceiling %s applies", policy.CeilingFile)
	}
}

func grantsCommands(c *config.Config) bool { return len(c.Grants.Prefixes)+len(c.Grants.Rules) > 0 }

func (d *Diagnosis) checkGate1(c *config.Config) {
	check := func(effect policy.Effect, needed bool) {
		err := c.Policy.Allows(effect)
		switch {
		case err == nil:
			d.note(OK, "gate 1 allows %s", effect)
		case needed:
			d.fault(err)
		default:
			d.note(OK, "gate 1 denies %s", effect)
		}
	}
	check(policy.ProcessSpawn, grantsCommands(c))
	check(policy.NetworkCall, len(c.AllForges()) > 0 || slices.ContainsFunc(c.Grants.Rules, grants.Rule.NeedsNetwork))
}

func (d *Diagnosis) checkGate2(c *config.Config) {
	for _, root := range c.Roots {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			d.note(Risk, "the root %s is not a directory; whoever makes it can use it", root)
		} else {
			d.note(OK, "gate 2 allows the root %s", root)
		}
	}
	if grantsCommands(c) && len(c.Roots) == 0 {
		d.fault(record.Because(record.CwdOutsideRoots, "allowed_roots is empty, so no command can run anywhere"))
	}
	for _, prefix := range c.Grants.Prefixes {
		d.note(OK, "gate 2 allows `%s` and what follows it", termtext.Command(prefix))
	}
	for _, rule := range c.Grants.Rules {
		d.note(OK, "gate 2 allows `%s` as rule %q says%s", termtext.Command(rule.Argv), rule.Name, reachOf(rule))
	}
	for _, line := range ci.Describe(c) {
		d.note(OK, "%s", line)
	}
}

// reachOf says where a rule holds, and what it opens in the sandbox.
func reachOf(rule grants.Rule) string {
	text := ""
	if len(rule.Roots) > 0 {
		text += ", in " + termtext.Command(rule.Roots)
	}
	if rule.Network {
		text += "; it has the whole network"
	}
	if hosts := rule.Hosts(); len(hosts) > 0 {
		text += "; its prepare steps reach the hosts " + strings.Join(hosts, ", ")
	}
	if len(rule.HostPorts) > 0 {
		text += fmt.Sprintf("; it reaches the host's ports %d", rule.HostPorts)
	}
	if rule.WriteTree {
		text += "; with write_tree it changes the real checkout"
	}
	return text
}

func (d *Diagnosis) checkRisks(c *config.Config) {
	for _, risk := range risksOf(c.Grants) {
		d.note(Risk, "%s", risk)
	}
	if slices.ContainsFunc(c.Roots, func(root string) bool { return fspath.Real(root) == "/" }) {
		d.note(Risk, "a root of / lets any directory on this host be a checkout")
	}
	if info, err := os.Stat(c.Home.Config()); err == nil && info.Mode().Perm()&0o020 != 0 {
		d.note(Risk, "everyone in the config's group can change it")
	}
	if c.RepoTrust == config.TrustFlag {
		d.note(Risk, `repo_trust = "flag": --trust-repo-config runs whatever a checkout lists`)
	}
	wantsApproval := func(rule grants.Rule) bool { return rule.Approval }
	needed := len(c.Approval.RequiredFor) > 0 || slices.ContainsFunc(c.Grants.Rules, wantsApproval)
	switch {
	case c.Approval.Provider == record.AutoProvider:
		d.note(Risk, `the approval provider is "auto", which says yes to everything`)
	case c.Approval.Provider == record.NoProvider && needed:
		d.fault(record.Because(record.PolicyRefused,
			"approval is required, but [acquisition_exec.approval] has no provider"))
	}
}

func (d *Diagnosis) checkKey(c *config.Config) {
	_, err := attest.LoadKey(c.KeyFile())
	madeOnFirstUse := c.SigningKey == "" && errors.Is(err, fs.ErrNotExist)
	if err != nil && !madeOnFirstUse {
		d.fault(err)
	}
}

func (d *Diagnosis) checkState(c *config.Config, readEntries EntryReader) {
	err := c.Home.CheckState()
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil {
		d.fault(err)
		return
	}
	entries, err := checkLedger(c.Home, readEntries)
	if err != nil {
		d.fault(err)
	} else if entries > 0 {
		d.note(OK, "ledger %s", ledger.Path(c.Home))
	}
}

// checkLedger reads every entry. It returns the number of entries, which is 0 if there is
// no ledger yet. It checks digests and no signature: it looks for damage, and `log verify` for forgery.
func checkLedger(dir home.Dir, readEntries EntryReader) (int64, error) {
	l, err := ledger.OpenReader(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, record.Because(record.LedgerUnavailable, "%v", err)
	}
	defer l.Close()
	if damage := ledger.Damage(readEntries(l)); len(damage) > 0 {
		return 0, record.Because(record.LedgerUnavailable, "%s is damaged in %s; the first is %v",
			ledger.Path(dir), record.Plural(len(damage), "place"), damage[0]).
			Try("`log export` saves all that can be read; move the ledger aside, and a new one is started")
	}
	if err := ledger.CheckWritable(dir); err != nil {
		return 0, record.Because(record.LedgerUnavailable, "nothing runs without the ledger: %v", err).
			Try("free some space, as `log prune` does, or mend the permissions")
	}
	return l.Len()
}

func (d *Diagnosis) checkSandbox(mode policy.SandboxMode) {
	for _, tier := range gate.Tiers(mode) {
		box, err := rerun.TryTier(context.Background(), tier)
		if refused, ok := errors.AsType[rerun.TierRefused](err); ok {
			d.noteRefusal(tier, refused)
			continue
		}
		if err != nil {
			d.fault(err) // a rerun would not try a weaker tier either
			return
		}
		if err := tiers.Demand(box, false); err != nil && !mode.AcceptsWeaker() {
			d.fault(err)
			return
		}
		d.Tier = tier
		if tier == record.Namespaces {
			d.note(OK, "commands run in the namespaces tier, the full sandbox")
		} else {
			d.note(Risk, "with sandbox = %q commands run in the %s tier; not held: %s",
				mode, tier, strings.Join(box.Protections.Missing(), ", "))
		}
		return
	}
	d.fault(record.Because(record.SandboxUnavailable, "with sandbox = %q no command can run on this host", mode).
		Try(`sandbox = "off" runs them unconfined`))
}

func (d *Diagnosis) noteRefusal(tier record.Tier, refused rerun.TierRefused) {
	hint := ""
	if tier == record.Namespaces {
		hint = tiers.FullTierAdvice
	}
	d.advise(Risk, fmt.Sprintf("this host refuses the %s tier: %v", tier, refused), hint)
}

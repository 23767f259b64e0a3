package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/internal/attest"
	"fornax-acquire-exec/internal/config"
	"fornax-acquire-exec/internal/ledger"
	"fornax-acquire-exec/internal/policy"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/roots"
	"fornax-acquire-exec/internal/termtext"
)

// A level is how much a finding matters.
type level string

const (
	fine  level = "ok"
	risky level = "risk"
	wrong level = "wrong"
)

type finding struct {
	Level   level  `json:"level"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// A diagnosis is what `doctor --json` prints.
type diagnosis struct {
	Tier     record.Tier `json:"tier,omitempty"`
	Findings []finding   `json:"findings"`
	exit     int
}

func (d *diagnosis) note(l level, format string, args ...any) {
	d.Findings = append(d.Findings, finding{Level: l, Message: fmt.Sprintf(format, args...)})
}

// fault notes what would stop an attempt. The first one sets the exit code.
func (d *diagnosis) fault(err error) {
	result := record.ResultOf(err)
	d.Findings, d.exit = append(d.Findings, finding{wrong, result.Message, result.Hint}), cmp.Or(d.exit, result.Reason.Meaning().Exit)
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Say what is allowed, what is wrong and what is risky", Args: cobra.NoArgs,
		Example: "  fornax-acquire-exec doctor",
		RunE:    a.action(func([]string) error { return a.doctor() }),
	}
}

func (a *app) doctor() error {
	d, mode := &diagnosis{}, policy.SandboxAuto
	if c, err := loadConfig(); err != nil {
		d.fault(err)
	} else {
		mode = c.Sandbox
		d.gates(c)
		d.risks(c)
		d.state(c)
	}
	d.sandbox(mode)
	for i, f := range d.Findings {
		d.Findings[i].Message, d.Findings[i].Hint = a.redactor.String(f.Message), a.redactor.String(f.Hint)
	}
	if a.json {
		return exitError{d.exit, printJSON(d)}
	}
	for _, f := range d.Findings {
		label := paint(os.Stdout, map[level]int{fine: green, risky: yellow, wrong: red}[f.Level], fmt.Sprintf("%-5s", f.Level))
		fmt.Println(label, strings.ReplaceAll(termtext.Block(strings.TrimSpace(f.Message+"\n"+f.Hint)), "\n", "\n      "))
	}
	return exitError{code: d.exit}
}

func (d *diagnosis) gates(c *config.Config) {
	if c.Text == nil {
		d.Findings = append(d.Findings, finding{risky, "there is no " + c.Home.Config() + ", so nothing is allowed", "`" + program + " init` writes one"})
	} else {
		d.note(fine, "config %s", c.Home.Config())
	}
	if ceiling := c.Policy.Ceiling; ceiling.Broken != nil {
		d.fault(record.Because(record.ConfigInvalid, "the host's ceiling denies everything: %v", ceiling.Broken))
	} else if ceiling.Present {
		d.note(fine, "the host's ceiling %s applies", policy.CeilingFile)
	}
	commands := len(c.Grants.Prefixes)+len(c.Grants.Rules) > 0
	needed := map[policy.Effect]bool{policy.ProcessSpawn: commands, policy.NetworkCall: len(c.CIRepos) > 0}
	for _, rule := range c.Grants.Rules {
		needed[policy.NetworkCall] = needed[policy.NetworkCall] || rule.Network
	}
	for _, effect := range []policy.Effect{policy.ProcessSpawn, policy.NetworkCall} {
		if err := c.Policy.Allows(effect); err == nil {
			d.note(fine, "gate 1 allows %s", effect)
		} else if needed[effect] {
			d.fault(err)
		} else {
			d.note(fine, "gate 1 denies %s", effect)
		}
	}
	for _, root := range c.Roots {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			d.note(risky, "the root %s is not a directory; whoever makes it can use it", root)
		} else {
			d.note(fine, "gate 2 allows the root %s", root)
		}
	}
	if commands && len(c.Roots) == 0 {
		d.fault(record.Because(record.CwdOutsideRoots, "allowed_roots is empty, so no command can run anywhere"))
	}
	for _, prefix := range c.Grants.Prefixes {
		d.note(fine, "gate 2 allows `%s` and what follows it", termtext.Command(prefix))
	}
	for _, rule := range c.Grants.Rules {
		d.note(fine, "gate 2 allows `%s` as rule %q says", termtext.Command(rule.Argv), rule.Name)
	}
	for _, repo := range c.CIRepos {
		d.note(fine, "gate 2 allows asking %s about %s", c.APIURL, repo)
	}
}

func (d *diagnosis) risks(c *config.Config) {
	for _, risk := range c.Grants.Risks() {
		d.note(risky, "%s", risk)
	}
	if slices.ContainsFunc(c.Roots, func(root string) bool { return roots.Real(root) == "/" }) {
		d.note(risky, "a root of / lets any directory on this host be a checkout")
	}
	if info, err := os.Stat(c.Home.Config()); err == nil && info.Mode().Perm()&0o020 != 0 {
		d.note(risky, "everyone in the config's group can change it")
	}
	if c.RepoTrust == config.TrustFlag {
		d.note(risky, `repo_trust = "flag": --trust-repo-config runs whatever a checkout lists`)
	}
	needed := len(c.Approval.RequiredFor) > 0
	for _, rule := range c.Grants.Rules {
		needed = needed || rule.Approval
	}
	switch {
	case c.Approval.Provider == record.AutoProvider:
		d.note(risky, `the approval provider is "auto", which says yes to everything`)
	case c.Approval.Provider == record.NoProvider && needed:
		d.fault(record.Because(record.PolicyRefused, "approval is required, but [acquisition_exec.approval] has no provider"))
	}
}

// state checks the key and the ledger without making either.
func (d *diagnosis) state(c *config.Config) {
	if _, err := attest.LoadKey(c.KeyFile()); err != nil && (c.SigningKey != "" || !errors.Is(err, fs.ErrNotExist)) {
		d.fault(err)
	}
	err := c.Home.CheckState()
	if err == nil {
		var l *ledger.Ledger
		if l, err = ledger.Open(c.Home); err == nil {
			err = l.Close()
			d.note(fine, "ledger %s", ledger.Path(c.Home))
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.fault(err)
	}
}

func (d *diagnosis) sandbox(mode policy.SandboxMode) {
	for _, tier := range sandbox.Tiers(mode) {
		box, err := rerun.TryTier(context.Background(), tier)
		if err != nil {
			d.Findings = append(d.Findings, finding{risky, fmt.Sprintf("this host refuses the %s tier: %v", tier, err), ""})
			if tier == record.Namespaces {
				d.Findings[len(d.Findings)-1].Hint = sandbox.FullTierAdvice
			}
			continue
		}
		if d.Tier = tier; tier == record.Namespaces {
			d.note(fine, "commands run in the namespaces tier, the full sandbox")
		} else {
			d.note(risky, "with sandbox = %q commands run in the %s tier; not held: %s", mode, tier, strings.Join(box.Protections.Missing(), ", "))
		}
		return
	}
	d.fault(record.Because(record.SandboxUnavailable, "with sandbox = %q no command can run on this host", mode).Try(`sandbox = "off" runs them unconfined`))
}

// Package setup is the work of `init` and `doctor`: it edits the config, and examines an installation.
package setup

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/exec/internal/gate/policy"
	"fornax-acquire-exec/exec/internal/gate/roots"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/tomledit"
)

// Wanted is what `init` was asked to grant.
type Wanted struct {
	// Roots are real paths. Rules admit commands only there.
	Roots   []string
	Rules   []grants.Rule
	Network bool

	// Hosts and PrivateHosts go to the steps that fetch: those of Rules and of the rules named in
	// RuleNames. With neither, they go to those of every rule that admits commands in Around.
	Hosts        []string
	PrivateHosts []string
	RuleNames    []string
	Around       []string

	CIRepos []string
	// Forge, if it has repositories, is a forge other than GitHub.
	Forge config.Forge
}

// A Granted is a config with what was wanted added.
type Granted struct {
	Text    string
	Changes []Change
}

// OpensNetwork reports whether any of the changes lets a command or a step out of the sandbox's network.
func (g Granted) OpensNetwork() bool {
	return slices.ContainsFunc(g.Changes, func(c Change) bool { return c.Kind == AddsNetwork || c.Kind == AddsHost })
}

// A Change is one thing that a Granted allows and the config before it did not.
type Change struct {
	Kind ChangeKind `json:"kind"`
	What string     `json:"what"`
}

// A ChangeKind labels a Change.
type ChangeKind string

// The kinds of change.
const (
	AddsEffect  ChangeKind = "gate 1"
	AddsRoot    ChangeKind = "root"
	AddsCommand ChangeKind = "command"
	AddsHost    ChangeKind = "host"
	AddsNetwork ChangeKind = "network"
	AddsRepo    ChangeKind = "ci"
)

// Grant adds what is wanted to the text of c, and keeps all that is there. When c has no file, it
// starts from a commented template.
func Grant(c *config.Config, want Wanted) (Granted, error) {
	data := c.Text
	if data == nil {
		data = []byte(template)
	}
	text, err := input.Text(data)
	if err != nil {
		return Granted{}, err
	}
	doc, err := tomledit.Parse(string(text))
	if err != nil {
		return Granted{}, err
	}
	g := &granter{want: want, doc: doc, now: c}
	// The first reread gives the template's values when c has no file.
	for _, stage := range []func() error{g.reread, g.addEffects, g.addRoots, g.addRepos, g.addRules, g.addHosts} {
		if err := stage(); err != nil {
			return Granted{}, err
		}
		if err := g.reread(); err != nil {
			return Granted{}, err
		}
	}
	return Granted{Text: doc.String(), Changes: g.changes}, nil
}

// A granter edits a document, and knows what it says now.
type granter struct {
	want    Wanted
	doc     *tomledit.Document
	now     *config.Config
	changes []Change
	// served are the indexes of the rules that stand for want.Rules.
	served []int
}

func (g *granter) reread() error {
	now, err := config.Parse(g.now.Home, []byte(g.doc.String()))
	if err != nil {
		return fmt.Errorf("the config would not be valid with these additions, so nothing was changed: %w", err)
	}
	g.now = now
	return nil
}

func (g *granter) note(kind ChangeKind, whats ...string) {
	for _, what := range whats {
		if change := (Change{kind, what}); !slices.Contains(g.changes, change) {
			g.changes = append(g.changes, change)
		}
	}
}

func (g *granter) addEffects() error {
	var wanted []policy.Effect
	if len(g.want.Rules) > 0 {
		wanted = append(wanted, policy.ProcessSpawn)
	}
	asksAForge := len(g.want.CIRepos) > 0 || len(g.want.Forge.Repos) > 0
	if asksAForge || g.want.Network || g.want.HasHosts() {
		wanted = append(wanted, policy.NetworkCall)
	}
	have := g.now.Policy.Allowed
	added := asStrings(missing(have, wanted))
	g.note(AddsEffect, added...)
	return g.doc.Extend([]string{"experiment", "allowed_side_effects"}, asStrings(have), added)
}

func (g *granter) addRoots() error {
	added := notHeld(g.now.Roots, g.want.Roots)
	g.note(AddsRoot, added...)
	for _, root := range added {
		g.noteNetworkIn(root)
	}
	if err := g.doc.Extend([]string{"acquisition", "allowed_roots"}, nil, added); err != nil {
		return err
	}
	if len(g.want.Rules) > 0 || g.want.HasHosts() {
		return nil
	}
	// A root alone means the same commands there, but not one project's permissions.
	for i, rule := range g.now.Grants.Rules {
		if len(added) == 0 || len(rule.Roots) == 0 || !isPlainPreset(rule) {
			continue
		}
		if err := g.doc.Extend(rulePath(i, "roots"), nil, added); err != nil {
			return err
		}
		g.note(AddsCommand, commandOf(rule))
	}
	return nil
}

// noteNetworkIn says what a new root gets from the rules that are there. One with no roots holds in all.
func (g *granter) noteNetworkIn(root string) {
	for _, rule := range g.now.Grants.Rules {
		if !admitsIn(rule, []string{root}) {
			continue
		}
		if rule.Network {
			g.note(AddsNetwork, "all of it for "+describe(rule))
		}
		for _, port := range rule.HostPorts {
			g.note(AddsNetwork, fmt.Sprintf("port %d of this host for %s", port, describe(rule)))
		}
		for _, step := range rule.Prepare {
			g.noteHosts(rule, step, step.AllHosts())
		}
	}
}

func (g *granter) addRepos() error {
	added := missing(g.now.CIRepos, g.want.CIRepos)
	g.note(AddsRepo, added...)
	if err := g.doc.Extend([]string{"acquisition_exec", "allowed_ci_repos"}, nil, added); err != nil {
		return err
	}
	lacking := lackingIn(g.now.OtherForges, g.want.Forge)
	for _, repo := range lacking.Repos {
		g.note(AddsRepo, fmt.Sprintf("%s on %s, with the token in %s", repo, lacking.APIURL, lacking.TokenVariable()))
	}
	if len(lacking.Repos) == 0 {
		return nil
	}
	return g.doc.Append(forgeText(lacking))
}

// lackingIn returns want with only the repositories that are not yet allowed on its server, and with
// a token variable that no other server has.
func lackingIn(forges []config.Forge, want config.Forge) config.Forge {
	var allowed, takenVariables []string
	for _, have := range forges {
		if have.Kind != want.Kind || have.Origin() != want.Origin() {
			takenVariables = append(takenVariables, have.TokenVariable())
			continue
		}
		want.TokenEnv = have.TokenEnv
		if strings.TrimSuffix(have.APIURL, "/") == strings.TrimSuffix(want.APIURL, "/") {
			allowed = append(allowed, have.Repos...)
		}
	}
	for n := 2; slices.Contains(takenVariables, want.TokenVariable()); n++ {
		want.TokenEnv = fmt.Sprintf("%s_%d", config.UsualTokenVariable(want.Kind), n)
	}
	want.Repos = slices.DeleteFunc(slices.Clone(want.Repos), func(repo string) bool {
		return slices.ContainsFunc(allowed, func(other string) bool { return strings.EqualFold(repo, other) })
	})
	return want
}

// HasHosts reports whether any host is wanted for the steps that fetch.
func (w Wanted) HasHosts() bool { return len(w.Hosts) > 0 || len(w.PrivateHosts) > 0 }

func (g *granter) addHosts() error {
	if !g.want.HasHosts() {
		return nil
	}
	fetching := 0
	for i, rule := range g.now.Grants.Rules {
		for j, step := range rule.Prepare {
			if !g.getsHosts(i, rule) || !step.Fetches() {
				continue
			}
			fetching++
			if err := g.addHostsTo(i, j, "hosts", missing(step.Hosts, g.want.Hosts)); err != nil {
				return err
			}
			if err := g.addHostsTo(i, j, "private_hosts", missing(step.PrivateHosts, g.want.PrivateHosts)); err != nil {
				return err
			}
		}
	}
	if fetching == 0 {
		return errors.New("no such rule has a prepare step that fetches, so the host would go to none: " +
			"add a --preset that has one, such as go or npm, or give a step of your own `fetch = true`")
	}
	return nil
}

func (g *granter) getsHosts(index int, rule grants.Rule) bool {
	if len(g.want.Rules) > 0 || len(g.want.RuleNames) > 0 {
		return slices.Contains(g.served, index) || slices.Contains(g.want.RuleNames, rule.Name)
	}
	return admitsIn(rule, g.want.Around)
}

func (g *granter) addHostsTo(rule, step int, key string, hosts []string) error {
	g.noteHosts(g.now.Grants.Rules[rule], g.now.Grants.Rules[rule].Prepare[step], hosts)
	return g.doc.Extend(rulePath(rule, "prepare", strconv.Itoa(step), key), nil, hosts)
}

func (g *granter) noteHosts(rule grants.Rule, step grants.Step, hosts []string) {
	use := " for the downloads of " + describe(rule)
	if step.RunsCheckout() {
		use += "; that step " + grants.RunsCheckoutWarning
	}
	for _, host := range hosts {
		g.note(AddsHost, host+use)
	}
}

func rulePath(index int, keys ...string) []string {
	return append([]string{"acquisition_exec", "rule", strconv.Itoa(index)}, keys...)
}

func notHeld(have roots.Roots, want []string) []string {
	return slices.DeleteFunc(missing(nil, want), have.Holds)
}

func missing[T comparable](have, want []T) []T {
	var absent []T
	for _, item := range want {
		if !slices.Contains(have, item) && !slices.Contains(absent, item) {
			absent = append(absent, item)
		}
	}
	return absent
}

func asStrings(effects []policy.Effect) []string {
	var names []string
	for _, effect := range effects {
		names = append(names, string(effect))
	}
	return names
}

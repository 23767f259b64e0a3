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
	// Roots are real paths. Entries admit commands only there.
	Roots []string
	// Dir is where the commands will be run. Its manifests choose their steps.
	Dir     string
	Entries []grants.Entry
	Network bool

	// Hosts and PrivateHosts go to the steps that fetch: those of Entries and of the rules named in
	// RuleNames. With neither, they go to those of every rule that admits commands in Around.
	Hosts        []string
	PrivateHosts []string
	RuleNames    []string
	Around       []string
	// Services are presets. They go to the same rules as hosts do.
	Services []string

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
	AddsStep    ChangeKind = "steps"
	AddsService ChangeKind = "service"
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
	stages := []func() error{g.reread, g.addEffects, g.addRoots, g.addRepos, g.addRules, g.addHosts, g.addServices}
	for _, stage := range stages {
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
	// served are the indexes of the entries that stand for want.Entries and want.RuleNames.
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
	if len(g.want.Entries) > 0 {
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
	if len(g.want.Entries) > 0 || g.want.HasHosts() {
		return nil
	}
	// A root alone means the same commands there, but not one project's permissions.
	var extended []int
	for _, rule := range g.now.Grants.Rules {
		if len(added) == 0 || len(rule.Roots) == 0 || !isPlainPreset(rule, g.now.Entries[rule.Entry]) {
			continue
		}
		g.note(AddsCommand, commandOf(rule))
		if slices.Contains(extended, rule.Entry) {
			continue
		}
		extended = append(extended, rule.Entry)
		if err := g.doc.Extend(rulePath(rule.Entry, "roots"), nil, added); err != nil {
			return err
		}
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
	fetching := false
	for i := range g.now.Entries {
		var hosts, privateHosts []string
		for _, rule := range g.rulesOf(i) {
			for _, step := range rule.Prepare {
				if !g.isMeant(rule) || !step.Fetches() {
					continue
				}
				fetching = true
				lacked := missing(step.Hosts, g.want.Hosts)
				lackedPrivate := missing(step.PrivateHosts, g.want.PrivateHosts)
				g.noteHosts(rule, step, slices.Concat(lacked, lackedPrivate))
				hosts = append(hosts, lacked...)
				privateHosts = append(privateHosts, lackedPrivate...)
			}
		}
		if err := g.doc.Extend(rulePath(i, "fetch_hosts"), nil, missing(nil, hosts)); err != nil {
			return err
		}
		if err := g.doc.Extend(rulePath(i, "private_fetch_hosts"), nil, missing(nil, privateHosts)); err != nil {
			return err
		}
	}
	if !fetching {
		return errors.New("no such rule has a prepare step that fetches, so the host would go to none: " +
			"add a --preset that has one, such as go or npm, or give a step of your own `fetch = true`")
	}
	return nil
}

func (g *granter) isMeant(rule grants.Rule) bool {
	if len(g.served) > 0 {
		return slices.Contains(g.served, rule.Entry)
	}
	return admitsIn(rule, g.want.Around)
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

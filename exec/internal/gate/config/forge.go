package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

// Forges is the part of [acquisition_exec] that says which repositories `ci` may ask about, and where.
type Forges struct {
	// These three are GitHub's.
	CIRepos   []string          `toml:"allowed_ci_repos"`
	APIURL    string            `toml:"github_api_url"`
	CISources []record.CISource `toml:"ci_sources"`

	OtherForges []Forge `toml:"forge"`
}

// A Forge is one server and the repositories allowed on it: an [[acquisition_exec.forge]] table.
type Forge struct {
	Kind   record.Forge `toml:"kind"`
	APIURL string       `toml:"api_url"`
	Repos  []string     `toml:"repos"`
	// TokenEnv names the token's variable, where it is not the kind's usual one.
	TokenEnv string `toml:"token_env,omitempty"`
}

// OtherForgeKinds lists the kinds that an [[acquisition_exec.forge]] table may have.
var OtherForgeKinds = []record.Forge{record.GitLab, record.Gitea, record.Forgejo}

// defaultForges holds the value of each key that the config leaves out.
func defaultForges() Forges {
	return Forges{APIURL: "https://api.github.com", CISources: slices.Clone(record.CISources)}
}

// AllForges lists the forges on which some repository is allowed, GitHub first.
func (f Forges) AllForges() []Forge {
	gitHub := Forge{Kind: record.GitHub, APIURL: f.APIURL, Repos: f.CIRepos}
	all := append([]Forge{gitHub}, f.OtherForges...)
	return slices.DeleteFunc(all, func(forge Forge) bool { return len(forge.Repos) == 0 })
}

// Validate returns the first fault, with its key.
func (f Forges) Validate() error {
	if err := input.OneOf("acquisition_exec.ci_sources", record.CISources, f.CISources...); err != nil {
		return err
	}
	if len(f.CISources) == 0 {
		return errors.New("acquisition_exec.ci_sources: it needs at least one source")
	}
	if err := checkRepos(record.GitHub, f.CIRepos); err != nil {
		return fmt.Errorf("acquisition_exec.allowed_ci_repos: %w", err)
	}
	if err := checkAPIURL(f.APIURL); err != nil {
		return fmt.Errorf("acquisition_exec.github_api_url: %w", err)
	}
	for i, forge := range f.OtherForges {
		if err := forge.Validate(); err != nil {
			return fmt.Errorf("acquisition_exec.forge #%d: %w", i+1, err)
		}
	}
	if err := f.checkReposAreOnOneForge(); err != nil {
		return err
	}
	return f.checkTokensHaveOneOrigin()
}

// Validate returns the first fault of an [[acquisition_exec.forge]] table.
func (f Forge) Validate() error {
	if f.Kind == record.GitHub {
		return errors.New("kind: GitHub has no table: use allowed_ci_repos and github_api_url")
	}
	if err := input.OneOf("kind", OtherForgeKinds, f.Kind); err != nil {
		return err
	}
	if err := checkAPIURL(f.APIURL); err != nil {
		return fmt.Errorf("api_url: %w", err)
	}
	suffix := "/api/v1"
	if f.Kind == record.GitLab {
		suffix = "/api/v4"
	}
	if !strings.HasSuffix(strings.TrimSuffix(f.APIURL, "/"), suffix) {
		return fmt.Errorf("api_url: %s's ends in %s", f.Kind.Title(), suffix)
	}
	if len(f.Repos) == 0 {
		return errors.New("repos: it needs at least one repository")
	}
	if err := checkRepos(f.Kind, f.Repos); err != nil {
		return fmt.Errorf("repos: %w", err)
	}
	usual := UsualTokenVariable(f.Kind)
	if f.TokenEnv != "" && f.TokenEnv != usual && !isSecondTokenVariable(f.TokenEnv, usual) {
		return fmt.Errorf("token_env: it must be %s, or that with a suffix, as in %s_WORK", usual, usual)
	}
	return nil
}

// TokenVariable names the variable that holds the token of an [[acquisition_exec.forge]] table.
func (f Forge) TokenVariable() string {
	if f.TokenEnv != "" {
		return f.TokenEnv
	}
	return UsualTokenVariable(f.Kind)
}

// UsualTokenVariable names the token's variable of a forge that has no token_env.
func UsualTokenVariable(kind record.Forge) string {
	return strings.ToUpper(string(kind)) + "_TOKEN"
}

// A second server's variable begins with the usual name, so that it cannot be some other secret, and is masked.
func isSecondTokenVariable(name, usual string) bool {
	suffix, found := strings.CutPrefix(name, usual+"_")
	return found && regexp.MustCompile(`^[A-Z0-9_]+$`).MatchString(suffix)
}

// checkReposAreOnOneForge keeps --repo, and a verifier's demand for a repository, from meaning two things.
func (f Forges) checkReposAreOnOneForge() error {
	servers := map[string]string{}
	for _, forge := range f.AllForges() {
		server := forge.Kind.Title() + " at " + strings.TrimSuffix(forge.APIURL, "/")
		for _, repo := range forge.Repos {
			name := strings.ToLower(repo)
			if other, listed := servers[name]; listed && other != server {
				return fmt.Errorf("acquisition_exec.forge: %s is on both %s and %s; keep one", repo, other, server)
			}
			servers[name] = server
		}
	}
	return nil
}

// checkTokensHaveOneOrigin keeps one server's token from being sent to another.
func (f Forges) checkTokensHaveOneOrigin() error {
	origins := map[string]string{}
	for _, forge := range f.OtherForges {
		variable := forge.TokenVariable()
		if other, used := origins[variable]; used && other != forge.Origin() {
			return fmt.Errorf("acquisition_exec.forge: the token in %s would go to both %s and %s; "+
				"give one of them token_env = \"%s_2\"", variable, other, forge.Origin(), variable)
		}
		origins[variable] = forge.Origin()
	}
	return nil
}

// Origin is the scheme and host to which the forge's token goes.
func (f Forge) Origin() string {
	address, err := url.Parse(f.APIURL)
	if err != nil {
		return f.APIURL
	}
	return address.Scheme + "://" + strings.ToLower(address.Host)
}

// checkRepos admits only names that cannot change the meaning of a URL. GitLab's groups nest.
func checkRepos(kind record.Forge, repos []string) error {
	for _, repo := range repos {
		parts := strings.Split(repo, "/")
		plain := !slices.ContainsFunc(parts, func(part string) bool { return !isRepoPart(part) })
		switch {
		case plain && len(parts) == 2:
		case plain && len(parts) > 2 && kind == record.GitLab:
		case kind == record.GitLab:
			return fmt.Errorf("%q is not GROUP/NAME or GROUP/SUBGROUP/NAME", repo)
		default:
			return fmt.Errorf("%q is not OWNER/NAME", repo)
		}
	}
	return nil
}

func isRepoPart(part string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return strings.Trim(part, ".") != "" && strings.Trim(part, allowed) == ""
}

func checkAPIURL(text string) error {
	fault := errors.New("it must be an https URL, or http on loopback, with no user, query or fragment")
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" {
		return fault
	}
	ip, _ := netip.ParseAddr(address.Hostname()) // a name gives the zero address
	loopback := ip.IsLoopback() || address.Hostname() == "localhost"
	switch {
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return fault
	case strings.HasSuffix(address.Host, ":"):
		return errors.New("its port is empty: give a number after the colon, or leave the colon out")
	case address.Scheme == "https" || address.Scheme == "http" && loopback:
		return nil
	}
	return fault
}

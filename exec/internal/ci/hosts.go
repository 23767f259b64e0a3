package ci

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/gitea"
	"fornax-acquire-exec/exec/internal/ci/github"
	"fornax-acquire-exec/exec/internal/ci/gitlab"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/exec/internal/gate/config"
	"fornax-acquire-exec/internal/record"
)

// A host is an allowed repository, and how to read it on its forge.
type host struct {
	rest.Server
	sources []record.CISource
	open    func(*rest.Client) forge.Repository
}

// allowedHosts lists each repository that gate 2 allows, once.
func allowedHosts(c *config.Config) []host {
	var hosts []host
	listed := map[string]bool{}
	for _, table := range c.AllForges() {
		for _, repo := range table.Repos {
			name := strings.ToLower(repo)
			if !listed[name] {
				listed[name] = true
				hosts = append(hosts, newHost(c, table, repo))
			}
		}
	}
	return hosts
}

// newHost is the one place that knows the forges apart.
func newHost(c *config.Config, table config.Forge, repo string) host {
	h := host{Server: rest.Server{
		Kind:           table.Kind,
		APIURL:         table.APIURL,
		Repository:     repo,
		TokenVariables: []string{table.TokenVariable()},
	}}
	switch table.Kind {
	case record.GitHub:
		unwanted := func(source record.CISource) bool { return !slices.Contains(c.CISources, source) }
		sources := slices.DeleteFunc(slices.Clone(record.CISources), unwanted)
		h.TokenVariables = github.TokenVariables(table.APIURL)
		h.Header = github.Header()
		h.sources = sources
		h.open = func(client *rest.Client) forge.Repository { return github.New(client, sources) }
	case record.GitLab:
		h.sources = gitlab.Sources
		h.open = func(client *rest.Client) forge.Repository { return gitlab.New(client) }
	case record.Gitea, record.Forgejo:
		h.sources = gitea.Sources
		h.open = func(client *rest.Client) forge.Repository { return gitea.New(client) }
	}
	return h
}

// Describe gives one line for each repository that gate 2 allows. It asks no forge.
func Describe(c *config.Config) []string {
	var lines []string
	for _, h := range allowedHosts(c) {
		asker := "with no token in " + strings.Join(h.TokenVariables, ", ")
		if _, variable := h.Token(); variable != "" {
			asker = "with the token in " + variable
		}
		line := fmt.Sprintf("gate 2 allows asking %s about %s (%s, %s)", h.APIURL, h.Repository, h.Kind.Title(), asker)
		lines = append(lines, line)
	}
	return lines
}

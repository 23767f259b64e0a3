package config

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

func gitLabAt(host string, repos ...string) Forge {
	return Forge{Kind: record.GitLab, APIURL: "https://" + host + "/api/v4", Repos: repos}
}

func TestFaultsOfAForgeAreNamed(t *testing.T) {
	giteaWith := func(repo string) Forge {
		return Forge{Kind: record.Gitea, APIURL: "https://a.example/api/v1", Repos: []string{repo}}
	}
	otherSecret := gitLabAt("a.example", "a/b")
	otherSecret.TokenEnv = "AWS_SECRET_ACCESS_KEY"
	for want, forges := range map[string][]Forge{
		`"gogs" is not one of`: {{Kind: "gogs"}},
		"allowed_ci_repos":     {{Kind: record.GitHub}},
		"https URL":            {{Kind: record.Gitea, APIURL: "http://a.example/api/v1"}},
		"no user":              {gitLabAt("u:p@a.example", "a/b")},
		"ends in /api/v4":      {{Kind: record.GitLab, APIURL: "https://a.example"}},
		"at least one":         {gitLabAt("a.example")},
		"not GROUP/NAME":       {gitLabAt("a.example", "a/../b")},
		"not OWNER/NAME":       {giteaWith("a/b/c")},
		"token_env: it must":   {otherSecret},
		"A/B is on both":       {gitLabAt("a.example", "a/b"), giteaWith("A/B")},
		"would go to both":     {gitLabAt("a.example", "a/b"), gitLabAt("b.example", "c/d")},
	} {
		all := defaultForges()
		all.OtherForges = forges
		assert.ErrorContains(t, all.Validate(), want)
	}
}

func TestAnEmptyPortIsRefused(t *testing.T) {
	for _, origin := range []string{"http://127.0.0.1", "http://localhost", "http://[::1]", "https://a.example"} {
		for port, isEmpty := range map[string]bool{"": false, ":8080": false, ":": true} {
			gitHub := defaultForges()
			gitHub.APIURL = origin + port + "/"
			gitea := Forge{Kind: record.Gitea, APIURL: origin + port + "/api/v1", Repos: []string{"a/b"}}
			for _, err := range []error{gitHub.Validate(), gitea.Validate()} {
				if isEmpty {
					assert.ErrorContains(t, err, "api_url: its port is empty", origin)
				} else {
					assert.NoError(t, err, origin+port)
				}
			}
		}
	}
}

package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		text := ""
		for _, forge := range forges {
			text += forgeText(forge)
		}
		_, err := Parse("/nowhere", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsLackingCanBeAppended(t *testing.T) {
	text := ""
	add := func(want Forge) Forge {
		c, err := Parse("/nowhere", []byte(text))
		require.NoError(t, err)
		lacking := c.lacking(want)
		if len(lacking.Repos) > 0 {
			text += forgeText(lacking)
		}
		return lacking
	}
	assert.Equal(t, "GITLAB_TOKEN", add(gitLabAt("a.example", "a/b/c")).TokenVariable())
	assert.Equal(t, []string{"a/d"}, add(gitLabAt("a.example", "A/B/C", "a/d")).Repos)
	assert.Equal(t, "GITLAB_TOKEN_2", add(gitLabAt("b.example", "b/b")).TokenVariable())
	assert.Equal(t, "GITLAB_TOKEN_2", add(gitLabAt("b.example", "b/c")).TokenVariable())
	assert.Empty(t, add(gitLabAt("b.example", "b/c")).Repos)
}

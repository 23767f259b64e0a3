package secrets

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const plantedSecret = "Zq7madeUp4Kx9w"

// FuzzFiles demands that no text hides the secret on the line before it.
func FuzzFiles(f *testing.F) {
	firstLines := map[string]string{
		".env":             "API_TOKEN=" + plantedSecret,
		"secrets.yml":      "token: " + plantedSecret,
		".netrc":           "machine h password " + plantedSecret,
		".pgpass":          "h:1:d:u:" + plantedSecret,
		".git-credentials": "https://me:" + plantedSecret + "@h",
		"master.key":       plantedSecret,
	}
	f.Add("export A_KEY=\"a\\n\nb\" # c\r\nB='''d'''\nC=e\\\n f\n")
	f.Add("password: |\n  a\nkeys:\n  - 'b'\nc = { token = \"d\" }\n")
	f.Add(`{"auths": {"h": {"auth": "bWU6aHVudGVyMjI="}}}`)
	f.Add("\xff\xfea\x00=\x00b\x00")
	f.Fuzz(func(t *testing.T, text string) {
		for name, firstLine := range firstLines {
			require.NotContains(t, valuesIn(name, []byte(text)), "", name)
			if !strings.Contains(text, "\x00") { // else it is no text file
				require.Contains(t, valuesIn(name, []byte(firstLine+"\n"+text)), plantedSecret, name)
			}
		}
	})
}

// FuzzGitConfig demands that no text around a credential keeps it in the config that a run sees.
func FuzzGitConfig(f *testing.F) {
	f.Add("[user]\n\tname = A \\\n B", "[include]\npath = \"~/a\" ; b\n")
	f.Add("\ufeff[http \"a\\\"]\"] proxy = me:b@h\r", "[credential]\nhelper = store --file 'a'\nusername = \\")
	stopped, stop := context.WithCancel(f.Context())
	stop() // so that no included file is read
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, plantedSecret) {
			return
		}
		for _, credential := range []string{
			"[remote \"o\"]\nurl = https://me:" + plantedSecret + "@h/r",
			"[http]\nextraheader = Authorization: Bearer " + plantedSecret,
		} {
			file := configFile{search: &search{ctx: stopped, seen: map[string]bool{}}}
			require.NotContains(t, file.withoutCredentials(before+"\n"+credential+"\n"+after), plantedSecret)
			require.Contains(t, file.credentials, plantedSecret)
		}
	})
}

package secrets

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{".env", "PASSWORD=hunter22\nHOST=public-host", "hunter22"},
		{".env.local", "export DB_PASS = 'hunter 22' # public-host", "hunter 22"},
		{"prod.env", "API_KEY=hunter22 # public-host", "hunter22"},
		{".env", "# OLD_TOKEN=hunter22\nAUTH_URL=http://public-host", "hunter22"},
		{".env", "TOKEN=\"hunter\\\"22\"", `hunter"22`},
		{".env", "SECRET=\"line one\nline two\"\nHOST=public-host", "line one\nline two"},
		{".env", "DATABASE_URL=postgres://app:hunter%322@db/app", "hunter22"},
		{".env", `CONFIG='{"password": "hunter22", "host": "public-host"}'`, "hunter22"},
		{".npmrc", "//public-host:4873/:_authToken=hunter22", "hunter22"},
		{".npmrc", "@scope:registry=https://public-host\n_password=aHVudGVyMjI=", "hunter22"},
		{".netrc", "machine public-host\n  login me\n  password hunter22", "hunter22"},
		{".pgpass", `public-host:5432:*:me:hunter\:22`, "hunter:22"},
		{".pypirc", "[pypi]\nrepository: public-host\npassword: hunter22", "hunter22"},
		{"credentials", "[default]\naws_secret_access_key = hunter22", "hunter22"},
		{"secrets.json", "{\n\"host\": \"public-host\",\n\"stripe\": \"a8Fk29dLq0Zx71Mm\"}", "a8Fk29dLq0Zx71Mm"},
		{"secrets.json", "{ // a comment\n\"password\": \"hunter22\",\n}", "hunter22"},
		{"secrets.yml", "db:\n  password: |\n    line one\n    line two\n  host: public-host", "line one\nline two"},
		{"secrets.yaml", "tokens:\n  - hunter22\nhost: public-host", "hunter22"},
		{"secrets.yaml", "db: {host: public-host, password: hunter22}", "hunter22"},
		{"secrets.toml", "[db]\npassword = '''\nhunter22'''", "hunter22"},
		{"secrets.properties", "db.password=hunt\\\n   er22\ndb.host=public-host", "hunter22"},
		{"secrets/db_password", "hunter22\n", "hunter22"},
	} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.text)
		require.NoError(t, err)
		for _, saved := range []string{c.text, "\ufeff" + c.text, strings.ReplaceAll(c.text, "\n", "\r\n"), utf16} {
			values := valuesIn(c.name, []byte(saved))
			assert.Contains(t, values, c.want, "%q", saved)
			assert.NotContains(t, strings.Join(values, " "), "public-host", "%q", saved)
		}
	}
}

func TestPlaceholdersAreNoSecrets(t *testing.T) {
	assert.Empty(t, valuesIn(".env", []byte("DB_PASSWORD=postgres\nTOKEN=${OTHER}\nAPI_KEY=<your key>\n")))
}

func TestAConfigKeepsAllButItsCredentials(t *testing.T) {
	const harmless = "[user]\n\tname = A \\\n B\n" +
		"[remote \"o\"]\n\turl = ssh://git@h/r\n[credential]\n\thelper = store\n"
	for text, want := range map[string]string{
		harmless: harmless,
		"[http] extraHeader = \"Authorization: Bearer \\\nhunter22\"\nx = y": "[http]\nx = y",
		"[http]\r\n# extraheader = PRIVATE-TOKEN: hunter22\r\n":              "[http]\r\n# \n",
		"[url \"https://me:hunter22@h/\"]\n":                                 "[url \"https://h/\"]\n",
		"[lfs]\nurl = https://h/?access_token=hunter22":                      "[lfs]\nurl = https://h/?access_token=",
	} {
		file := configFile{search: &search{}}
		assert.Equal(t, want, file.withoutCredentials(text))
		assert.Equal(t, text != harmless, strings.Contains(strings.Join(file.credentials, " "), "hunter22"), text)
	}
}

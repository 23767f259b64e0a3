package secrets

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record/redact"
)

// A format takes a file's text apart.
type format func(text string) []redact.Field

var (
	settingsFiles = []string{
		".envrc", ".flaskenv", ".dev.vars", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", "pip.conf", ".my.cnf",
		".s3cfg", ".boto", ".dockercfg", ".dockerconfigjson", ".terraformrc", ".sentryclirc", "auth.json", "auth.toml",
		"env.json", "env.yml", "env.yaml", "gradle.properties", "local.properties", "key.properties",
		"keystore.properties", "local.settings.json", "database.yml",
	}
	dataExtensions = []string{"", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".txt"}
	secretsWords   = []string{"secret", "credential", "service-account", "service_account", "serviceaccount"}

	// placeholders are what examples and local databases use. Masking them would only garble the names of tests.
	placeholders = []string{
		"", "password", "secret", "postgres", "changeme", "change-me", "change_me", "example", "default", "testing",
		"development", "localhost", "disabled", "enabled", "required", "undefined", "x-oauth-basic",
	}
	reference     = lazy.Regexp(`^(\$\{[^}]*\}|\$[A-Z_]+|\$\(.*\)|<.*>|\{\{.*\}\})$`)
	netrcPassword = lazy.Regexp(`(?:^|\s)(?:password|account)\s+("(?:[^"\\]|\\.)*"|\S+)`)
)

func isPlaceholder(value string) bool {
	return slices.Contains(placeholders, strings.ToLower(value)) || reference().MatchString(value)
}

// formatOf is nil unless a file of that name, in a directory of that name, is one in which people keep secrets.
func formatOf(dir, name string) format {
	name = strings.ToLower(name)
	extension := filepath.Ext(strings.TrimPrefix(name, "."))
	switch name {
	case ".netrc", "_netrc":
		return netrcFields
	case ".pgpass":
		return pgpassFields
	case ".git-credentials":
		return lineFields("")
	case "master.key", ".vault-token", ".vault_pass", ".vault-pass":
		return lineFields("password")
	}
	isDotenv := extension == ".env" || name == ".env" || strings.HasPrefix(name, ".env") && !isLetter(name[len(".env")])
	switch {
	case isDotenv, slices.Contains(settingsFiles, name), extension == ".tfvars", strings.HasPrefix(name, ".envrc."),
		dir == ".docker" && name == "config.json", strings.HasSuffix(name, ".env.json"):
		return settingFields
	case slices.Contains(dataExtensions, extension) && (namesSecrets(name) || namesSecrets(dir)):
		return secretsFields(name)
	}
	return nil
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

func namesSecrets(name string) bool {
	return slices.ContainsFunc(secretsWords, func(word string) bool { return strings.Contains(name, word) })
}

// valuesIn returns the secret values of a file that formatOf knows.
func valuesIn(path string, data []byte) []string {
	decoded, _, _ := transform.Bytes(input.Decoder(), data) // it mends what it cannot decode
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if strings.Contains(text, "\x00") {
		return nil // a program, or some other file that is not text
	}
	var values []string
	for _, field := range formatOf(filepath.Base(filepath.Dir(path)), filepath.Base(path))(text) {
		values = append(values, field.Secrets()...)
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), isPlaceholder)
}

// settingFields reads JSON, and every format of names and values.
func settingFields(text string) []redact.Field {
	if json.Valid([]byte(text)) {
		return []redact.Field{{Value: text}}
	}
	return assignments(text)
}

// secretsFields is settingFields for a file that is all secrets. One that is a single word is the secret itself.
func secretsFields(name string) format {
	return func(text string) []redact.Field {
		fields := settingFields(text)
		isOneWord := len(strings.Fields(text)) == 1 && !strings.ContainsAny(strings.TrimRight(text, "=\n"), "={[:")
		if isOneWord {
			fields = []redact.Field{{Name: name, Value: text}}
		}
		for i := range fields {
			fields[i].AmongSecrets = true
		}
		return fields
	}
}

func netrcFields(text string) []redact.Field {
	var fields []redact.Field
	for _, match := range netrcPassword().FindAllStringSubmatch(text, -1) {
		fields = append(fields, redact.Field{Name: "password", Value: unescaper.Replace(strings.Trim(match[1], `"`))})
	}
	return fields
}

func pgpassFields(text string) []redact.Field {
	const columns = 5
	var fields []redact.Field
	for line := range strings.Lines(text) {
		if parts := strings.SplitN(line, ":", columns); len(parts) == columns && !isComment(line) {
			password := strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(parts[columns-1])
			fields = append(fields, redact.Field{Name: "password", Value: password})
		}
	}
	return fields
}

// lineFields gives each line the same name.
func lineFields(name string) format {
	return func(text string) []redact.Field {
		var fields []redact.Field
		for line := range strings.Lines(text) {
			fields = append(fields, redact.Field{Name: name, Value: line})
		}
		return fields
	}
}

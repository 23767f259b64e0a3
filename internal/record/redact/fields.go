package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"fornax-acquire-exec/internal/lazy"
)

// maxWrappings is how often a value is unwrapped, as JSON in base64 in JSON is three times.
const maxWrappings = 4

// A field whose name has one of these endings describes a secret, as token_uri does.
var settingWords = []string{
	"URL", "URI", "ENDPOINT", "HOST", "DOMAIN", "TYPE", "METHOD", "MODE", "PROVIDER", "ALGORITHM", "NAME", "USER",
	"USERNAME", "EMAIL", "PREFIX", "HEADER", "TTL", "TIMEOUT", "EXPIRY", "LIFETIME", "ENABLED",
}

// listItem matches NAME=VALUE in a connection string, a query or a command line.
var listItem = lazy.Regexp(`([A-Za-z_][\w.-]*) *= *(?:"([^"]*)"|'([^']*)'|\{([^{}]*)\}|([^\s;&,]*))`)

// A Field is a named value in a file, or inside another value.
type Field struct {
	Name, Value string
	// AmongSecrets is set if what holds the field has a secret's name. A random value is then secret by any name.
	AmongSecrets bool

	wrappings int
}

// Secrets returns the value if it is a secret, and the secrets inside it. Some may be too short to mask.
func (f Field) Secrets() []string {
	f.Value = strings.TrimSpace(f.Value)
	if len(f.Value) < minSecret {
		return nil
	}
	isNamed := secretField(f.Name)
	secrets := f.inside(isNamed)
	if isNamed || (f.AmongSecrets || secretName(snakeCase(f.Name))) && LooksRandom(f.Value) {
		secrets = append(secrets, f.Value)
	}
	return secrets
}

// inside returns the secrets that a program would take out of the value.
func (f Field) inside(isSecret bool) []string {
	var secrets []string
	for _, password := range urlPasswords(f.Value) {
		plain, _ := url.PathUnescape(password)
		secrets = append(secrets, password, plain)
	}
	if f.wrappings == maxWrappings {
		return secrets
	}
	inner := Field{Name: f.Name, AmongSecrets: f.AmongSecrets || isSecret, wrappings: f.wrappings + 1}
	if document, ok := parseJSON(f.Value); ok {
		return append(secrets, inner.inJSON(document)...)
	}
	encoded := f.Value
	if scheme, token, found := strings.Cut(f.Value, " "); found && isSecret && isAuthScheme(scheme) {
		secrets = append(secrets, token)
		encoded = token
	}
	if text, ok := fromBase64(encoded); ok {
		inner.Value = text
		secrets = append(secrets, inner.inside(isSecret)...)
		if _, isJSON := parseJSON(text); isSecret && !isJSON {
			user, password, _ := strings.Cut(text, ":")
			secrets = append(secrets, text, password)
			if LooksRandom(user) {
				secrets = append(secrets, user)
			}
		}
	}
	return append(secrets, inList(f.Value)...)
}

func isAuthScheme(word string) bool {
	return slices.Contains([]string{"basic", "bearer", "token"}, strings.ToLower(word))
}

// parseJSON accepts an object or an array.
func parseJSON(text string) (document any, ok bool) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&document)
	return document, err == nil && decoder.InputOffset() == int64(len(text))
}

// inJSON returns the secrets of a decoded value that stands under the field's name.
func (f Field) inJSON(value any) []string {
	var secrets []string
	switch value := value.(type) {
	case string:
		f.Value = value
		return f.Secrets()
	case json.Number:
		f.Value = value.String()
		return f.Secrets()
	case []any:
		for _, element := range value {
			secrets = append(secrets, f.inJSON(element)...)
		}
	case map[string]any:
		f.AmongSecrets = f.AmongSecrets || secretField(f.Name)
		// Kubernetes and ECS list variables as {"name": "DB_PASSWORD", "value": "..."}.
		label, _ := value["name"].(string)
		for name, member := range value {
			f.Name = name
			if name == "value" {
				f.Name = label
			}
			secrets = append(secrets, f.inJSON(member)...)
		}
	}
	return secrets
}

// inList returns the values with a secret's name in a list of NAME=VALUE.
func inList(text string) []string {
	if !strings.Contains(text, "=") {
		return nil
	}
	var secrets []string
	for _, match := range listItem().FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		if !secretField(name) && !strings.EqualFold(name, "sig") {
			continue
		}
		for group := 4; group < len(match); group += 2 {
			if match[group] < 0 {
				continue
			}
			value := strings.TrimRight(text[match[group]:match[group+1]], `"'`)
			plain, _ := url.QueryUnescape(value)
			if !strings.HasPrefix(value, "$") {
				secrets = append(secrets, value, plain)
			}
		}
	}
	// Between semicolons a value may hold spaces, commas and ampersands.
	for item := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(item, "=")
		if name = strings.TrimSpace(name); item != text && !strings.Contains(name, " ") && secretField(name) {
			secrets = append(secrets, strings.TrimSpace(value))
		}
	}
	return secrets
}

// fromBase64 succeeds only if the result is text.
func fromBase64(encoded string) (string, bool) {
	for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		decoded, err := alphabet.DecodeString(strings.TrimRight(encoded, "=\r\n"))
		if err != nil || len(decoded) < minSecret || !utf8.Valid(decoded) {
			continue
		}
		isBinary := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
		return strings.TrimSpace(string(decoded)), !strings.ContainsFunc(string(decoded), isBinary)
	}
	return "", false
}

// secretField is secretName for the names that files use, such as clientSecret or db.password.
func secretField(name string) bool {
	name = snakeCase(name)
	last := name[strings.LastIndexByte(name, '_')+1:]
	switch {
	case name == "PWD": // as in ODBC
		return true
	case name == "KEY", name == "KEYS": // as often that of a map
		return false
	case slices.Contains(settingWords, last) && !strings.Contains(name, "WEBHOOK"):
		return false
	}
	return secretName(name)
}

// snakeCase is a name in upper case, with an underscore between its words.
func snakeCase(name string) string {
	var out strings.Builder
	previous := '_'
	for _, r := range name {
		if isSeparator(r) {
			r = '_'
		}
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToUpper(r))
		previous = r
	}
	return out.String()
}

// LooksRandom reports whether a value is more like a generated token than like a name, a path or an address.
func LooksRandom(value string) bool {
	const shortestToken = 16
	if len(value) < shortestToken || strings.ContainsAny(value, " \n@") || withoutPlace(value) != value {
		return false
	}
	for run := range strings.FieldsFuncSeq(value, isSeparator) {
		if len(run) >= 8 && !isWord(run) && strings.ContainsFunc(run, unicode.IsLetter) || len(run) > longPart {
			return true
		}
	}
	return false
}

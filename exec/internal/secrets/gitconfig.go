package secrets

import (
	"net/url"
	"path/filepath"
	"strings"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record/redact"
)

var (
	// A config is cleaned line by line, and not parsed, so that all else stays as it is: git accepts more than
	// the libraries do. A setting may follow its section's header, or be commented out.
	configLine = lazy.Regexp(
		`^([\s\x{feff}#;]*(?:\[\s*([\w-]+)(?:"(?:[^"\\]|\\.)*"|[^\]"])*\])?)(?:\s*([\w-]+)\s*=(.*))?`)
	secretKey  = lazy.Regexp(`(token|password|passwd|smtppass|^pass|secret|apikey|api-key)$`)
	storeFile  = lazy.Regexp(`store\s.*--file[= ]\s*'?([^'\s]+)`)
	urlLogin   = lazy.Regexp(`([a-zA-Z][a-zA-Z0-9+]*://)([^/\s"]*)@`)
	urlToken   = lazy.Regexp(`(?i)([?&][\w-]*(?:token|password|secret|key|sig)=)([^&\s"']+)`)
	unquoter   = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\n`, "\n", `\t`, "\t", `"`, "")
	lineJoiner = strings.NewReplacer("\\\\", "\\\\", "\\\r\n", "", "\\\n", "")
)

// A configFile is one of git's, while it is being cleaned.
type configFile struct {
	*search
	path, top string
	depth     int
}

func (c configFile) withoutCredentials(text string) string {
	var cleaned, continued strings.Builder
	section := ""
	read := 0
	for physical := range strings.Lines(text) {
		read += len(physical)
		continued.WriteString(physical)
		if !strings.HasSuffix(lineJoiner.Replace(physical), "\n") && read < len(text) && !isComment(physical) {
			continue
		}
		original := continued.String()
		continued.Reset()
		line := lineJoiner.Replace(original)
		match := configLine().FindStringSubmatch(line)
		if match[2] != "" && !isComment(line) {
			section = strings.ToLower(match[2])
		}
		changed := line
		if replacement, replace := c.setting(section, strings.ToLower(match[3]), configValue(match[4])); replace {
			changed = match[1] + replacement + "\n"
		}
		if changed = c.withoutLogins(changed); changed == line {
			changed = original
		}
		cleaned.WriteString(changed)
	}
	return cleaned.String()
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
}

// configValue takes away the quotes and a comment.
func configValue(text string) string {
	inQuotes := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			inQuotes = !inQuotes
		case !inQuotes && (text[i] == '#' || text[i] == ';'):
			text = text[:i]
		}
	}
	return unquoter.Replace(strings.TrimSpace(text))
}

// setting notes the credentials in one, and says what is to stand in its place, if anything is.
func (c configFile) setting(section, key, value string) (replacement string, replace bool) {
	switch {
	case value == "":
		return "", false
	case key == "path" && strings.HasPrefix(section, "include"):
		return c.include(value)
	case key == "extraheader":
		name, content, _ := strings.Cut(value, ":")
		c.note(redact.Field{Name: name, Value: content, AmongSecrets: true}.Secrets()...)
		return "", true
	case secretKey().MatchString(key):
		c.note(redact.Field{Name: "password", Value: value}.Secrets()...)
		return "", true
	case key == "proxy" && strings.Contains(value, "@") && !strings.Contains(value, "://"):
		return "proxy = " + quoted(c.withoutLogins("http://"+value)), true
	case key == "helper", key == "username":
		return "", c.helper(value)
	}
	return "", false
}

// helper reports whether the words of a credential helper hold a secret.
func (c configFile) helper(command string) bool {
	if match := storeFile().FindStringSubmatch(command); match != nil {
		c.clean(c.locate(c.top, match[1]), maxFile, c.withoutLogins)
		return false
	}
	found := redact.Field{Value: command}.Secrets()
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \n;'\"=", r) }) {
		if redact.LooksRandom(word) && !strings.HasPrefix(word, "!") && !strings.HasPrefix(word, "$") {
			found = append(found, word)
		}
	}
	c.note(found...)
	// A script may put a password together in any way.
	return len(found) > 0 || strings.Contains(command, "password=")
}

// include cleans an included file, whatever its condition. If that holds a credential, its own path may be denied to
// a run, and git would stop there. So one in the checkout is named by a relative path, and any other not at all.
func (c configFile) include(value string) (replacement string, replace bool) {
	dir := filepath.Dir(c.path)
	path := fspath.Real(c.locate(dir, value))
	if !c.config(path, c.top, c.depth+1) {
		return "", false
	}
	relative, err := filepath.Rel(dir, path)
	staysNear := fspath.Within(path, dir) || fspath.Within(path, c.Checkout) && fspath.Within(dir, c.Checkout)
	if err != nil || !staysNear {
		return "", true
	}
	return "path = " + quoted(relative), relative != value
}

func (c configFile) locate(dir, path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(c.Home, rest)
	}
	return fspath.Join(dir, path)
}

func quoted(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// withoutLogins takes the logins out of a text's URLs, and notes them. An SSH user is kept.
func (s *search) withoutLogins(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	var cleaned strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "://") {
			line = urlLogin().ReplaceAllStringFunc(line, s.withoutLogin)
			line = urlToken().ReplaceAllStringFunc(line, func(parameter string) string {
				name, value, _ := strings.Cut(parameter, "=")
				s.note(value)
				return name + "="
			})
		}
		cleaned.WriteString(line)
	}
	return cleaned.String()
}

// withoutLogin is given a URL up to its @.
func (s *search) withoutLogin(start string) string {
	scheme, login, _ := strings.Cut(strings.TrimSuffix(start, "@"), "://")
	user, password, hasPassword := strings.Cut(login, ":")
	if strings.Contains(scheme, "ssh") && !hasPassword {
		return start
	}
	secrets := []string{password}
	// A token may stand in the user's place, and then a password is only a filler.
	const shortestToken = 16
	if password == "" && len(user) >= shortestToken || password == "x-oauth-basic" || redact.LooksRandom(user) {
		secrets = append(secrets, user)
	}
	for _, secret := range secrets {
		plain, _ := url.PathUnescape(secret)
		s.note(secret, plain)
	}
	return scheme + "://"
}

func (s *search) note(credentials ...string) {
	for _, credential := range credentials {
		if !isPlaceholder(credential) {
			s.credentials = append(s.credentials, credential)
		}
	}
}

package secrets

import (
	"strings"

	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record/redact"
)

// Dotenv, shell, INI, TOML, YAML and properties files are read by one lenient reader. Their loaders disagree about
// quotes, escapes and comments, and a file that one would reject can still be printed. So each reading counts.
var (
	// An assignment may be exported, commented out, or an item of a list. npm's names begin with a URL.
	assignment = lazy.Regexp(`^[\s#;-]*(?:(?:export|set|declare -x|readonly)\s+)?(?:\$env:|//\S*:)?` +
		`["']?([^\s"'=:]+(?::_\w+)?)["']?\s*[=:][ \t]*`)
	listEntry    = lazy.Regexp(`^\s*(?:-\s+|["'])`)
	blockStart   = lazy.Regexp(`^[|>][+\d-]*\s*(#.*)?$`)
	inlineMember = lazy.Regexp(`([\w.-]+)["']?\s*[=:]\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,{}\[\]]+))`)
	quotedWord   = lazy.Regexp(`"([^"]*)"|'([^']*)'`)
	unescaper    = strings.NewReplacer(
		`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\$`, `$`, `\:`, ":", `\=`, "=",
		`\ `, " ", `\#`, "#", `\!`, "!",
	)
)

// assignments returns each reading of each value in a text, whose lines end in LF.
func assignments(text string) []redact.Field {
	var fields []redact.Field
	// open is the last name that had no value on its own line.
	open := ""
	for text != "" {
		line, after, _ := strings.Cut(text, "\n")
		name := open
		var values []string
		if match := assignment().FindStringSubmatch(line); match != nil {
			name = match[1]
			value := strings.TrimSpace(line[len(match[0]):])
			open = ""
			switch {
			case value == "", value == "[":
				open = name
			case blockStart().MatchString(value):
				values, after = block(after, indentOf(line))
			case strings.HasSuffix(value, `\`) && !strings.ContainsAny(value[:1], `"'`):
				values, after = continuedLines(text[len(match[0]):])
			default:
				values = readings(text[len(match[0]):], value)
			}
			fields = append(fields, inlineFields(name, value)...)
		} else if open != "" && listEntry().MatchString(line) {
			value := strings.TrimLeft(line, " \t-")
			values = readings(value, value)
		}
		for _, value := range values {
			fields = append(fields, redact.Field{Name: name, Value: value})
		}
		text = after
	}
	return fields
}

// readings returns what the value at the start of text may be. line is as much of it as its first line has.
func readings(text, line string) []string {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, "`"} {
		if !strings.HasPrefix(line, quote) {
			continue
		}
		text = text[strings.Index(text, quote)+len(quote):]
		if end := closingQuote(text, quote); end >= 0 {
			return []string{text[:end], unescaper.Replace(text[:end]), strings.ReplaceAll(text[:end], "''", "'")}
		}
		return []string{strings.Trim(line, quote)}
	}
	beforeComment, _, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
	beforeComment, _, _ = strings.Cut(beforeComment, " ;")
	beforeHash, _, _ := strings.Cut(beforeComment, "#")
	return []string{beforeComment, beforeHash, unescaper.Replace(beforeComment)}
}

// closingQuote is negative if there is none within the length of a large key.
func closingQuote(text, quote string) int {
	const longestValue = 32 << 10
	for i := 0; i < min(len(text), longestValue); i++ {
		switch {
		case text[i] == '\\' && quote[0] == '"', quote == "'" && strings.HasPrefix(text[i:], "''"):
			i++
		case strings.HasPrefix(text[i:], quote):
			return i
		}
	}
	return -1
}

// block reads YAML's lines that are indented further than their key, as they are and folded.
func block(text string, keyIndent int) (values []string, after string) {
	var lines []string
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		if strings.TrimSpace(line) != "" && indentOf(line) <= keyIndent {
			break
		}
		lines = append(lines, strings.TrimSpace(line))
		text = rest
	}
	return []string{strings.Join(lines, "\n"), strings.Join(lines, " ")}, text
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// continuedLines reads a value whose lines end in a backslash. The first may also be all of it.
func continuedLines(text string) (values []string, after string) {
	first, _, _ := strings.Cut(text, "\n")
	var joined strings.Builder
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		part, goesOn := strings.CutSuffix(strings.TrimSpace(line), `\`)
		joined.WriteString(part)
		if !goesOn {
			break
		}
	}
	return []string{first, joined.String()}, text
}

// inlineFields returns the members of a table or a list that is written on one line.
func inlineFields(name, value string) []redact.Field {
	if !strings.HasPrefix(value, "{") && !strings.HasPrefix(value, "[") {
		return nil
	}
	var fields []redact.Field
	for _, match := range inlineMember().FindAllStringSubmatch(value, -1) {
		fields = append(fields, redact.Field{Name: match[1], Value: unescaper.Replace(match[2]) + match[3] + match[4]})
	}
	if len(fields) > 0 {
		return fields
	}
	for _, match := range quotedWord().FindAllStringSubmatch(value, -1) {
		fields = append(fields, redact.Field{Name: name, Value: match[1] + match[2]})
	}
	return fields
}

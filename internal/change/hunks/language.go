package hunks

import (
	"path"
	"slices"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

// A language is the little that must be known to tell code from comments, and to write a mutation that builds.
// Where it has no lineComment, every byte counts.
type language struct {
	extensions []string

	lineComment   string
	blockComments bool
	// quotes are those of strings that end with their line, and longQuotes of those that need not.
	quotes, longQuotes []string
	// rawString matches the opening of a string without escapes, and rawEnd is the template of its end.
	// Without rawEnd, it is a here-document.
	rawString lazy.Pattern
	rawEnd    string
	// interpolation opens code within a long string.
	interpolation string
	regexps       bool // written between slashes
	preprocessor  bool
	// freeForm says that the space between tokens means nothing. Otherwise a line of code counts as it is written.
	freeForm bool
	// interpreted says that code with a missing name or bad syntax may get as far as failing a test.
	interpreted bool
	indented    bool // blocks are made by indentation, and a string on its own is a docstring

	// negate is the format of a condition's opposite, and skip that of a statement which is not run.
	negate, skip string
	// nothing is a value that fits most places.
	nothing string
}

var (
	bothQuotes = []string{`"`, `'`}
	heredoc    = lazy.Regexp(`^<<[<~-]?(?:["']?([A-Za-z_]\w*)| ["']?([A-Z_]+)\b)`)
)

var golang = &language{
	extensions:  []string{".go"},
	lineComment: "//", blockComments: true, freeForm: true,
	quotes: bothQuotes, rawString: lazy.Regexp("^`"), rawEnd: "`",
	negate: "!(%s)", skip: "if false { %s }",
}

var languages = []*language{
	golang,
	{
		extensions:  []string{".py", ".pyi"},
		interpreted: true,
		lineComment: "#", freeForm: true, indented: true,
		quotes: bothQuotes, longQuotes: []string{`"""`, `'''`},
		negate: "not (%s)", skip: "if False: %s", nothing: "None",
	},
	{
		extensions:  []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"},
		interpreted: true,
		lineComment: "//", blockComments: true, freeForm: true, regexps: true,
		quotes: bothQuotes, longQuotes: []string{"`"}, interpolation: "${",
		negate: "(!(%s))", skip: "if (false) { %s }", nothing: "undefined",
	},
	{
		extensions:  []string{".rs"},
		lineComment: "//", blockComments: true, freeForm: true,
		longQuotes: []string{`"`}, rawString: lazy.Regexp(`^b?r(#{0,255})"`), rawEnd: `"$1`,
		negate: "!(%s)", skip: "if false { %s }", nothing: "Default::default()",
	},
	{
		extensions:  []string{".java", ".kt", ".scala", ".cs", ".swift", ".dart"},
		lineComment: "//", blockComments: true, freeForm: true, preprocessor: true,
		quotes: bothQuotes, longQuotes: []string{`"""`, `'''`}, rawString: lazy.Regexp(`^@\$?"`), rawEnd: `"`,
		negate: "(!(%s))", skip: "if (false) { %s }", nothing: "null",
	},
	{
		extensions:  []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"},
		lineComment: "//", blockComments: true, freeForm: true, preprocessor: true,
		quotes: bothQuotes, rawString: lazy.Regexp(`^(?:u8|[uUL])?R"(\w{0,16})\(`), rawEnd: `)${1}"`,
		negate: "(!(%s))", skip: "if (0) { %s }", nothing: "0",
	},
	{
		extensions:  []string{".rb", ".ex", ".exs"},
		interpreted: true,
		lineComment: "#", regexps: true,
		longQuotes: []string{`"""`, `"`, `'`}, rawString: heredoc,
		negate: "!(%s)", skip: "false && (%s)", nothing: "nil",
	},
	{
		extensions:  []string{".php"},
		interpreted: true,
		lineComment: "//", blockComments: true,
		longQuotes: bothQuotes, rawString: heredoc,
		negate: "(!(%s))", skip: "if (false) { %s }", nothing: "null",
	},
	{
		extensions:  []string{".sh", ".bash"},
		interpreted: true,
		lineComment: "#",
		longQuotes:  bothQuotes, rawString: heredoc,
	},
	{
		// Data declares no names that could go missing.
		extensions: []string{
			".json", ".yaml", ".yml", ".toml", ".ini", ".xml", ".csv", ".txt", ".html", ".css", ".tmpl", ".sql", ".bin",
			".png", ".jpg", ".svg",
		},
	},
}

func languageOf(file string) *language {
	for _, lang := range languages {
		if slices.Contains(lang.extensions, path.Ext(file)) {
			return lang
		}
	}
	return &language{interpreted: true}
}

// directive matches the comments that a compiler or an interpreter obeys.
var directive = lazy.Regexp(`^(//(go:|line |export )|// ?\+build|/// *<reference|/[/*]+ *@(ts-|jsx)|#!|` +
	`#.{0,20}(coding[:=]|frozen_string_literal:))`)

// mayHoldCode matches a comment that some language ends early or late: at a lone carriage return, at a Unicode line
// separator, at Java's escape for a line's end, at the end of a block comment or of PHP, or after a backslash.
var mayHoldCode = lazy.Regexp(`\r[^\n]|[\x{2028}\x{2029}]|\\u+00(0[aAdD]|2[aAfF])|\*/.|\?>|\\$`)

// needsNoTest matches the paths, in lower case, of prose, of settings for CI and editors, and of dependencies' lists.
var needsNoTest = lazy.Regexp(`(^|/)(` + strings.Join([]string{
	`[^/]*\.(md|markdown|rst|adoc)`,
	`(readme|licen[cs]e|copying|changelog|codeowners|^(notice|authors|contributors|changes|history|news))(\.txt)?`,
	`licen[cs]e-[a-z0-9]+`,
	`docs?/.*\.(txt|png|jpe?g|gif|svg)`,
	`\.(github|gitlab|circleci|buildkite|vscode|idea|devcontainer)/(.*\.(ya?ml|json|xml|iml))`,
	`\.(gitignore|gitattributes|mailmap|editorconfig|dockerignore|npmignore|flake8)`,
	`\.(prettier|eslint)(rc[.a-z]*|ignore)`,
	`\.?(gitlab-ci|travis|appveyor|azure-pipelines|codecov|golangci|goreleaser|pre-commit-config|readthedocs)\.ya?ml`,
	`go\.(mod|sum|work|work\.sum)|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]*\.lock(b|file)?`,
	`pyproject\.toml|setup\.cfg|pipfile|(requirements|constraints)[^/]*\.txt|requirements/[^/]*\.txt`,
	`cargo\.toml|gemfile|[^/]*\.gemspec|composer\.json|pom\.xml|(build|settings)\.gradle(\.kts)?`,
}, "|") + `)$`)

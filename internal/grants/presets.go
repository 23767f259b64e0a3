package grants

import (
	"slices"
	"strings"
)

// A Preset is a set of strict rules for one test runner.
type Preset struct {
	Name  string
	Rules []Rule
}

const (
	// localPath is a relative path in which no part is "..".
	localPath = `(\./)?\.?[^./@~$][^/]*(/\.?[^./][^/]*)*/?`
	number    = `\d+`
	name      = `\w[\w.:-]*`
)

var (
	pytestFlags = `-v -vv -vvv -q -qq -x -s -l -ra -rA -rf -rs -rfE -rxs --verbose --quiet --exitfirst --showlocals --no-header
		--strict-markers --strict-config --disable-warnings --doctest-modules --ff --cov --no-cov --cov-branch
		-k=.+ -m=.+ -r=[a-zA-Z]+ -n=\d+|auto|logical -p=no:cacheprovider -W=error|ignore --tb=\w+ --color=\w+ --capture=[\w-]+
		--maxfail=` + number + ` --durations=` + number + ` --timeout=` + number + ` --reruns=` + number + `
		--cov=\.|` + localPath + ` --cov-report=term(-missing)?|xml|html --ignore=` + localPath + ` --deselect=` + localPath + `
		--junitxml=` + localPath + ` --junit-xml=` + localPath
	pytestArgs    = `\./? ` + localPath
	unittestFlags = `-v -q -f -b --verbose --quiet --failfast --buffer --locals -k=.+ -p=[^/]+ --pattern=[^/]+
		-s=\.|` + localPath + ` -t=\.|` + localPath + ` --start-directory=\.|` + localPath + ` --top-level-directory=\.|` + localPath
	npmFlags  = `-s --silent`
	makeFlags = `-s -k -j -j1 -j2 -j4 -j8 -j16 --silent --keep-going --no-print-directory --jobs=` + number
)

func rule(name, argv, flags, args string) Rule {
	return Rule{
		Name: name, Reason: "rerun a checkout's tests with " + argv,
		Argv: strings.Fields(argv), Flags: strings.Fields(flags), Args: strings.Fields(args),
	}
}

// Presets returns the rules that `init --preset` offers.
func Presets() []Preset {
	return []Preset{
		{"go", []Rule{rule("go-test", "go test",
			`-v -race -short -failfast -cover -json -trimpath -fullpath -benchmem -run=.+ -skip=.+ -bench=.+ -benchtime=[\w.]+
			-count=[1-9]\d* -p=`+number+` -parallel=`+number+` -cpu=[\d,]+ -timeout=[\w.]+ -shuffle=\w+ -tags=[\w,.]+
			-vet=[\w,]+ -mod=readonly|vendor -covermode=\w+ -coverpkg=\./\.\.\. -coverprofile=`+localPath,
			`\.(/\.?[^./][^/]*)*(/|/\.\.\.)?`)}},
		{"cargo", []Rule{rule("cargo-test", "cargo test",
			`-q -v -r --quiet --verbose --release --workspace --all --all-features --no-default-features --all-targets --lib
			--bins --tests --examples --doc --locked --frozen --offline --no-fail-fast -- --nocapture --no-capture
			--show-output --exact --ignored --include-ignored -p=`+name+` --package=`+name+` --exclude=`+name+`
			--test=`+name+` --bin=`+name+` --profile=`+name+` --skip=`+name+` --features=[\w,/\x20-]+ -F=[\w,/\x20-]+
			-j=`+number+` --jobs=`+number+` --test-threads=`+number+` --color=\w+`,
			name)}},
		{"pytest", []Rule{
			rule("pytest", "pytest", pytestFlags, pytestArgs),
			rule("python-pytest", "python -m pytest", pytestFlags, pytestArgs),
			rule("python3-pytest", "python3 -m pytest", pytestFlags, pytestArgs),
		}},
		{"unittest", []Rule{
			rule("python-unittest", "python -m unittest", unittestFlags, pytestArgs),
			rule("python3-unittest", "python3 -m unittest", unittestFlags, pytestArgs),
		}},
		{"npm", []Rule{
			rule("npm-test", "npm test", npmFlags, ""),
			rule("npm-run-test", "npm run test", npmFlags, ""),
			rule("npm-test-args", "npm test --", `--ci --bail --verbose --coverage --runInBand --run --watchAll=false -t=.+ --grep=.+`, localPath),
		}},
		{"make", []Rule{rule("make-test", "make test", makeFlags, ""), rule("make-check", "make check", makeFlags, "")}},
	}
}

// presetFor names the preset that would admit argv, if one would.
func presetFor(argv []string) string {
	for _, preset := range Presets() {
		if slices.ContainsFunc(preset.Rules, func(r Rule) bool { return r.miss(argv) == nil }) {
			return preset.Name
		}
	}
	return ""
}

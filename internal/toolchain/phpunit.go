package toolchain

import (
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/testname"
)

// Its hook is hooks/phpunit.php, which asks for a log in TeamCity's format.
var phpunitRunner = runner{
	name:    PHPUnit,
	flagsAt: afterProgram("phpunit", "phpunit.phar"),
	hook: &hook{
		setEnv: func(env *environment) {
			// An empty entry stands for the installation's own directory.
			env.added["PHP_INI_SCAN_DIR"] = env.given["PHP_INI_SCAN_DIR"] + ":" + env.reports
		},
		files: func(env *environment) map[string]string {
			quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`).Replace(env.path("phpunit.php"))
			return map[string]string{
				"phpunit.ini": `auto_prepend_file = "` + quoted + "\"\n",
				"phpunit.php": source("phpunit.php"),
			}
		},
	},
	wrappers: []string{"composer", "php"},

	selectArgs:  selectPHPUnit,
	hookSelects: true,

	presets: func() []Preset {
		words := allowedWords{
			flags: []string{
				"-v", "--verbose", "--testdox", "--no-coverage", "--stop-on-failure", "--fail-on-risky", "--filter=.+",
				`--testsuite=[\w\x20,.-]+`, `--group=[\w,.-]+`, `--exclude-group=[\w,.-]+`, `--colors=\w+`,
			},
			args: []string{`\./?`, localPath},
		}
		return onePreset("phpunit",
			words.runnerRule("phpunit", "phpunit"),
			words.runnerRule("vendor-phpunit", "vendor/bin/phpunit"),
			words.runnerRule("dot-vendor-phpunit", "./vendor/bin/phpunit"))
	},
}

func selectPHPUnit(tests []record.Case) []string {
	names := selectors(tests)
	for i, name := range names {
		names[i] = strings.ReplaceAll(testname.Pattern(name), "/", `\/`)
	}
	return []string{"--filter=/^(" + strings.Join(names, "|") + ")$/"}
}

package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs the transcripts in testdata/scripts. They have three commands of their own:
//
//	fae CODE ARGS...       run the binary, which must exit with CODE; a record must fit the schema
//	field PATH REGEXP      the last JSON on stdout has such a value at a dotted path
//	config LINE...         write a config with gate 1 open and these lines in [acquisition_exec]
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, toolEnv...)
			env.Setenv("HOME", env.WorkDir+"/home")
			env.Setenv("CONFIG", env.WorkDir+"/home/.fornax/config.toml")
			return exec.Command("mkdir", "-p", env.WorkDir+"/home/.fornax", env.WorkDir+"/src/repo").Run()
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"fae":    fae,
			"field":  field,
			"config": writeConfig,
		},
	})
}

func fae(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(binary, args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	out := ts.ReadFile("stdout")
	ts.Setenv("JSON", out)
	if strings.HasPrefix(out, `{"schema"`) {
		r, err := parseRecord(out)
		ts.Check(err)
		ts.Setenv("ID", string(r.ID))
	}
}

func field(ts *testscript.TestScript, absent bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.Getenv("JSON")), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		value = object[key]
		if i, err := strconv.Atoi(key); err == nil && i < len(list) {
			value = list[i]
		}
	}
	asWanted := value == nil
	if !absent {
		asWanted = regexp.MustCompile(`(?s)^(` + args[1] + `)$`).MatchString(fmt.Sprint(value))
	}
	if !asWanted {
		ts.Fatalf("%s is %v", args[0], value)
	}
}

func writeConfig(ts *testscript.TestScript, _ bool, lines []string) {
	text := fmt.Appendf(nil, "[experiment]\nallowed_side_effects = ['process_spawn']\n"+
		"[acquisition]\nallowed_roots = [%q]\n[acquisition_exec]\n%s\n",
		ts.Getenv("WORK")+"/src", strings.Join(lines, "\n"))
	ts.Check(os.WriteFile(ts.Getenv("CONFIG"), text, 0o600))
}

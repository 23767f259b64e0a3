package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

const builtByCMake = `cmake_minimum_required(VERSION 3.10)
project(p NONE)
enable_testing()
add_custom_target(built ALL touch built)
add_test(NAME is_built COMMAND test -e built)
`

func TestMakeGetsTheMakefileThatCMakeWrites(t *testing.T) {
	w := parallelWorld(t)
	needProgram(t, "cmake")
	w.write("CMakeLists.txt", builtByCMake)
	w.sh("git init -q; git add .; git commit -qm first; fornax-acquire-exec init -- make test")
	assert.Equal(t, 1, w.attempt(0, "", "rerun", "--at", "HEAD", "--", "make", "test").Tests.Passed)

	w.sh("fornax-acquire-exec init --write -- make -C build test")
	assert.Empty(t, w.rerun(0, record.DryRun, "--dry-run -- make -C build test").Command.Prepare)
}

func TestTheOfferedLineHasTheStepsOfASubproject(t *testing.T) {
	w := parallelWorld(t)
	w.write("api/go.mod", "module api\n")
	w.sh("git init -q")
	attempt := []string{"rerun", "--dry-run", "--cwd", "api", "--", "make", "test"}
	refused := w.attempt(5, record.PolicyRefused, attempt...)
	w.sh(w.takeFrom(refused.Hint, onItsLastLine)[0])
	assert.Equal(t, []string{"go", "mod", "download"}, w.attempt(0, record.DryRun, attempt...).Command.Prepare[0].Argv)
}

func TestAGemThatBundlerLacksIsNotTheCodesFailure(t *testing.T) {
	w := parallelWorld(t)
	needProgram(t, "rspec")
	w.write("Gemfile", "gem 'made-up-gem'\n")
	w.write("spec/a_spec.rb", "require 'bundler/setup'\n")
	w.sh("git init -q; fornax-acquire-exec init -- rspec")
	assert.Contains(t, w.attempt(3, record.DependenciesMissing, "rerun", "--", "rspec").Message, "made-up-gem")
}

func TestARuleThatProjectsShareGetsNoProjectsSteps(t *testing.T) {
	w := parallelWorld(t)
	w.write("go.mod", "module api\n")
	w.configure("[[acquisition_exec.rule]]\nreason = 'in every root'\nargv = ['make', 'test']")
	w.sh("git init -q; fornax-acquire-exec init --write -- make test")
	assert.NotContains(t, w.read(w.fornax+"/config.toml"), "steps_of")
}

package tests

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// Each made-up credential holds "zq7". A run prints what it can read in upper case, which no mask catches.
const (
	headerToken = "zq7Header4Kd92mXw01Lp"
	remoteToken = "zq7Remote8Hs73nBv55Tr"
	readAll     = `{ git config --list; grep -rah zq7 . "$0" "$1"
		cat "$0/.git/config" "$1/.git/config"; } 2>/dev/null |
		tr a-z A-Z`
	gitStillWorks = `set -e; git status --short; git describe --tags; git remote get-url origin; git config user.name`
)

func inConfiningTiers(t *testing.T, test func(w *world, tier record.Tier)) {
	t.Parallel()
	for tier, host := range confiningHosts {
		t.Run(string(tier), func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.host = host
				w.needTier(tier)
				test(w, tier)
			})
		})
	}
}

// plantCredentials makes a repository with a credential in each place where git keeps one.
func (w *world) plantCredentials() {
	needProgram(w.T, "git")
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + headerToken))
	w.write(w.top+"/runner/credentials.config", "[http]\nextraheader = Authorization: Bearer zq7Outside1Aa22Bb33\n")
	w.write(".gitignore", "vendor/\n.env\n")
	w.sh(fmt.Sprintf(`git init -q .; git config user.name Tester; git config user.email tester@example.test
		git add .; git commit -qm first; git tag v1
		git remote add origin https://%s@forge.test/a/b.git
		git config http.https://forge.test/.extraheader 'AUTHORIZATION: basic %s'
		git config url.https://bot:zq7Instead0f@forge.test/.insteadOf https://mirror.test/
		git config http.proxy user:zq7Proxy44@proxy.test:3128
		git config credential.helper '!f() { echo password=zq7Helper55; }; f'
		git config include.path "$PWD/.git/more"; git config -f .git/more lfs.url https://u:zq7Lfs666@forge.test/lfs
		git config --add include.path %s/runner/credentials.config
		git config -f .git/config.worktree github.token zq7Worktree77
		git init -q --bare .git/modules/a/b
		git -C .git/modules/a/b remote add origin https://u:zq7Module88@forge.test/m
		git init -q vendor/lib; git -C vendor/lib remote add origin https://u:zq7Nested99@forge.test/n
		git config -f .gitmodules submodule.lib.path vendor/lib; git add .gitmodules
		GIT_REFLOG_ACTION='pull https://u:zq7Reflog00@forge.test/a' git commit -qm second
		echo "$(git rev-parse HEAD)		https://u:zq7Fetched11@forge.test/a" > .git/FETCH_HEAD`,
		remoteToken, basic, w.top))
}

func (w *world) assertNoCredential(main string, flags ...string) {
	w.Helper()
	args := append(append([]string{"rerun"}, flags...), "--", "sh", "-c",
		fmt.Sprintf("sh -c '%s' %q %q", readAll, w.dir, main))
	output := w.attempt(0, "", args...).Runs[0].Output
	assert.Contains(w, output, "CORE.REPOSITORYFORMATVERSION")
	assert.NotContains(w, output, "ZQ7")
	assert.NotContains(w, output, "EXTRAHEADER")
}

func TestRunsCannotReadGitsCredentials(t *testing.T) {
	inConfiningTiers(t, func(w *world, tier record.Tier) {
		w.plantCredentials()
		config := w.read(w.dir + "/.git/config")
		for _, setting := range []string{"", "copy_tree = true"} {
			w.configure(shellRule+"%s", setting)
			w.assertNoCredential(w.dir)
			w.assertNoCredential(w.dir, "--at", "HEAD", "--carry", "vendor")
			run := w.passes(gitStillWorks + "; git config user.name Other; git commit -q --allow-empty -m third")
			assert.Regexp(w, `^v1-1-g\w+\nhttps://forge.test/a/b.git\nTester\n$`, run.Output)
			assert.Empty(w, w.passes("true").Writes.Paths)
		}
		w.configure(shellRule + "[[acquisition_exec.rule.prepare]]\nargv = ['sh', '-c', 'cat .git/config > seen']")
		assert.Equal(w, record.Masked("0\n"), w.passes("grep -q Tester seen && grep zq7 seen | wc -l").Output)

		w.configure(shellRule + "write_tree = true")
		if tier == record.Landlock {
			refused := w.attempt(4, record.SandboxUnavailable, "rerun", "--", "sh", "-c", "true")
			assert.Contains(w, refused.Hint, "persist-credentials")
			return
		}
		w.assertNoCredential(w.dir)
		w.passes(gitStillWorks + "; git commit -q --allow-empty -m third")
		assert.Equal(w, "third", w.sh("git log -1 --format=%s"))
		assert.Equal(w, config, w.read(w.dir+"/.git/config"))
		const moveAway = "cat moved/config; mv .git moved && mkdir .git && cp -r moved/* .git"
		moved := w.attempt(4, record.SandboxUnavailable, "rerun", "--repeat", "2", "--", "sh", "-c", moveAway)
		assert.Len(w, moved.Runs, 1)
	})
}

func TestALinkedWorktreeHidesItsMainRepositorysCredentials(t *testing.T) {
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		w.plantCredentials()
		main := w.dir
		w.sh("git worktree add -q ../linked")
		w.dir = w.top + "/src/linked"
		w.configure(shellRule)
		w.assertNoCredential(main)
		w.assertNoCredential(main, "--at", "HEAD")
		assert.Regexp(w, `^v1-1-g\w+\nhttps://forge.test/a/b.git\nTester\n$`, w.passes(gitStillWorks).Output)
	})
}

func TestAConfigCannotHaveACommittedFileReplaced(t *testing.T) {
	inConfiningTiers(t, func(w *world, _ record.Tier) {
		w.write("check.sh", "token=abcdefgh exit 1\n")
		w.plantCredentials()
		w.sh("git config includeIf.onbranch:never.path ../check.sh")
		w.configure(shellRule)
		w.attempt(1, record.CommandFailed, "rerun", "--", "sh", "-c", "sh check.sh")
	})
}

func TestTheCheckoutsSecretsAreMasked(t *testing.T) {
	w := parallelWorld(t)
	w.write("fixtures/test.env", "API_TOKEN=committed-Value-17\n")
	w.write("edited.env", "API_TOKEN=\n")
	w.plantCredentials()
	w.write("edited.env", "API_TOKEN=zq7Edited12\n")
	w.write(".env", "export DB_PASSWORD='zq7 Dotenv' # local\r\nAPI_TOKEN=committed-Value-17\r\nREGION=europe-west\r\n")
	w.write("apps/api/secrets.json", `{"db": {"password": "zq7Json13"}}`)
	w.env = append(w.env, `SERVICE_CREDENTIALS={"user":"svc","password":"zq7Field14"}`)
	w.write("printed", headerToken+" "+remoteToken+" zq7Outside1Aa22Bb33 zq7Field14 zq7Json13 zq7Proxy44\n")
	w.configure("sandbox = 'off'\n" + shellRule)
	const script = "cat printed .env edited.env .git/config .git/more .git/FETCH_HEAD .git/logs/HEAD; exit 1"
	attestation := w.top + "/attestation.json"
	r := w.start("rerun", "--attest", attestation, "--", "sh", "-c", script)
	rec := r.record(1, record.CommandFailed)
	assert.Contains(t, rec.Runs[0].Output, "API_TOKEN=committed-Value-17")
	assert.Contains(t, rec.Runs[0].Output, "REGION=europe-west")
	assert.Contains(t, rec.Runs[0].Output, "AUTHORIZATION: [REDACTED]")

	var envelope struct{ Payload []byte }
	require.NoError(t, json.Unmarshal([]byte(w.read(attestation)), &envelope))
	shown := w.start("log", "show", string(rec.ID)).exits(0).stdout.String()
	for _, text := range []string{r.stdout.String(), r.stderr.String(), string(envelope.Payload), shown} {
		assert.NotContains(t, text, "zq7")
	}
	carried := w.attempt(0, "", "rerun", "--at", "HEAD", "--carry", ".env", "--", "sh", "-c", "cat .env")
	assert.Contains(t, carried.Runs[0].Output, "DB_PASSWORD='[REDACTED]'")
}

func TestACheckoutsSecretsDecideNothing(t *testing.T) {
	needProgram(t, "make")
	w := parallelWorld(t)
	w.write("Makefile", "check:\n")
	w.plantCredentials()
	commit := w.sh("git rev-parse HEAD")
	const tap = `printf 'TAP version 13\n1..2\nok 1 - case zq7First1\nnot ok 2 - case zq7Second2\n'; exit 1`
	w.write(".env", fmt.Sprintf("A_TOKEN=Nothing to be done\nB_TOKEN=%s\nC_TOKEN=zq7First1\nD_TOKEN=zq7Second2\n"+
		"E_TOKEN=sh tap.sh\n", commit))
	w.write("tap.sh", tap)
	w.configure(shellRule + "[[acquisition_exec.rule]]\nreason = 'test'\nargv = ['make', 'check']")
	w.attempt(3, record.NoTests, "rerun", "--", "make", "check")

	r := w.attempt(1, record.TestsFailed, "rerun", "--", "sh", "-c", "sh tap.sh")
	assert.Equal(t, record.Commit(commit), r.Subject.Commit)
	assert.Equal(t, []string{"sh", "-c", "sh tap.sh"}, r.Command.Argv)
	require.Len(t, r.Tests.Cases, 2)
	assert.ElementsMatch(t, []record.Masked{"case [REDACTED]", "case [REDACTED] #2"},
		[]record.Masked{r.Tests.Cases[0].Name, r.Tests.Cases[1].Name})
}

func TestSecretsFilesAreReadWithinLimits(t *testing.T) {
	w := parallelWorld(t)
	w.configure(shellRule)
	require.NoError(t, os.Symlink(w.write(w.top+"/outside", "TOKEN=elsewhere-1"), w.dir+"/.env.link"))
	w.write("node_modules/x/.env", "TOKEN=dependency-1")
	w.sh("mkfifo .env")
	assert.Equal(t, record.Masked("elsewhere-1 dependency-1\n"), w.passes("echo elsewhere-1 dependency-1").Output)
	w.write("big.env", strings.Repeat("#", 1<<20+1))
	assert.Contains(t, w.attempt(3, record.LimitExceeded, "rerun", "--", "sh", "-c", "true").Message, "big.env")
}

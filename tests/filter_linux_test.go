package tests

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// buildProbe puts tests/probe on the worlds' PATH.
var buildProbe = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binDir+"/probe", "./probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build.CombinedOutput()
})

func needProbe(t *testing.T) {
	t.Helper()
	out, err := buildProbe()
	require.NoError(t, err, "%s", out)
}

// bothSandboxes runs a test in each tier that confines, as both users. Its landlock tier is Ubuntu's, since
// Docker's profile would refuse much of what our own filter must.
func bothSandboxes(t *testing.T, test func(*world)) {
	t.Parallel()
	for tier, host := range map[record.Tier]string{record.Namespaces: "", record.Landlock: "ubuntu"} {
		t.Run(string(tier), func(t *testing.T) {
			bothUsers(t, func(w *world) {
				w.host = host
				w.configure(shellRule)
				w.needTier(tier)
				test(w)
			})
		})
	}
}

// assertFiltered checks the output of `probe errnos`.
func assertFiltered(t *testing.T, output string) {
	t.Helper()
	notEPERM := map[string]string{"TIOCGWINSZ": "EBADF", "netfilter": "EPROTONOSUPPORT", "vsock": "EAFNOSUPPORT"}
	require.Contains(t, output, "vsock ")
	for line := range strings.Lines(output) {
		call, errno, _ := strings.Cut(strings.TrimSpace(line), " ")
		want, special := notEPERM[call]
		if !special {
			want = "EPERM"
		}
		assert.Equal(t, want, errno, call)
	}
}

func TestFilterRefusesWhatAttacksNeed(t *testing.T) {
	needProbe(t)
	bothSandboxes(t, func(w *world) {
		require.Contains(w, w.sh("probe errnos"), "TIOCSTI EBADF", "outside, the kernel itself answers")
		run := w.passes("probe errnos")
		assertFiltered(w.T, string(run.Output))
		assert.Equal(w, new(true), run.Sandbox.Protections.SystemCalls)

		w.configure(shellRule + "network = true")
		assertFiltered(w.T, string(w.passes("probe errnos").Output))

		w.configure("sandbox = 'off'\n" + shellRule)
		assert.Equal(w, new(false), w.passes("true").Sandbox.Protections.SystemCalls)
	})
}

func TestFilterRefusesThe32BitABI(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 lets a 64-bit program make 32-bit calls")
	}
	needProgram(t, "gcc")
	bothSandboxes(t, func(w *world) {
		w.write("getpid.c", `#include <stdio.h>
			int main(void) { int result = 20; __asm__ volatile("int $0x80" : "+a"(result)); printf("%d", result); }`)
		if w.sh("gcc -o getpid getpid.c; ./getpid 2>/dev/null || echo none") == "none" {
			w.Skip("this kernel has no 32-bit calls")
		}
		assert.Equal(w, record.Masked("-1"), w.passes("./getpid").Output, "-EPERM")
	})
}

func TestNothingRunsUnlessItIsRestricted(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"noseccomp", "nocapset", "ubuntu+noseccomp", "ubuntu+nocapset"} {
		w := newWorld(t)
		w.host = host
		w.configure(shellRule + "write_tree = true")
		w.attempt(4, record.SandboxUnavailable, "rerun", "--", "sh", "-c", "touch ran")
		assert.NoFileExists(t, w.dir+"/ran", host)
	}
}

// toolsUnderTheFilter each print "works" once they have used threads, children, sockets or ptrace.
var toolsUnderTheFilter = map[string]struct{ needs, file, source, build, script string }{
	"go": {
		needs: "go", file: "main.go", build: "CGO_ENABLED=0 go build -o program main.go", script: "./program",
		source: `package main
			import ("fmt"; "net"; "os/exec")
			func main() {
				server, err := net.Listen("tcp", ":0")
				if err != nil { panic(err) }
				_, err = net.Dial("tcp", fmt.Sprint("localhost:", server.Addr().(*net.TCPAddr).Port))
				if err != nil { panic(err) }
				if all, err := net.Interfaces(); len(all) == 0 { panic(err) }
				out, _ := exec.Command("echo", "works").Output()
				fmt.Printf("%s", out)
			}`,
	},
	"node": {
		needs: "node", file: "main.js", script: "node main.js",
		source: `if (process.send) process.send("works", () => process.exit());
			else require("child_process").fork(__filename).on("message", (word) => {
				require("os").networkInterfaces();
				const server = require("http").createServer((_, reply) => reply.end(word)).listen(0, async () => {
					await require("fs/promises").readFile(__filename);
					console.log(await (await fetch("http://localhost:" + server.address().port)).text());
					process.exit();
				});
			});`,
	},
	"jvm": {
		needs: "javac", file: "Main.java", build: "javac Main.java", script: "java Main",
		source: `import java.net.*;
			public class Main { public static void main(String[] args) throws Exception {
				NetworkInterface.getNetworkInterfaces().nextElement();
				new DatagramSocket().close();
				new Socket("localhost", new ServerSocket(0).getLocalPort()).close();
				new ProcessBuilder("echo", "works").inheritIO().start().waitFor();
			} }`,
	},
	"python": {
		needs: "python3", file: "main.py", script: "python3 main.py",
		source: `import asyncio, multiprocessing
if __name__ == "__main__":
    for method in ["fork", "spawn", "forkserver"]:
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    asyncio.run(asyncio.sleep(0))
    print("works")`,
	},
	"sanitizers": {
		needs: "gcc", file: "main.c",
		build:  "gcc -fsanitize=address,undefined -o leaks main.c; gcc -fsanitize=thread -o races main.c",
		script: "./leaks 2>&1 | grep 'detected memory leaks' && setarch -R ./races && echo works",
		source: `#include <stdlib.h>
			void *volatile kept;
			int main(void) { for (int i = 0; i < 9; i++) kept = malloc(9); }`,
	},
	"gdb": {
		needs: "gdb", file: "main.c", build: "gcc -g -o program main.c",
		script: `gdb -nx -batch -ex 'break main' -ex run -ex 'print argc' ./program | grep '= 1' && echo works`,
		source: "int main(int argc, char **argv) { return 0; }",
	},
	"strace": {
		needs: "strace", file: "main.sh",
		script: "strace -f -e inject=chdir:error=EDOM sh main.sh 2>&1 | grep 'EDOM.*INJECTED' && echo works",
		source: "cd /",
	},
}

func TestToolsWorkUnderTheFilter(t *testing.T) {
	t.Parallel()
	for name, tool := range toolsUnderTheFilter {
		t.Run(name, func(t *testing.T) {
			needProgram(t, tool.needs)
			w := parallelWorld(t)
			w.configure(shellRule)
			w.write(tool.file, tool.source)
			w.sh(tool.build)
			for tier, host := range map[record.Tier]string{record.Namespaces: "", record.Landlock: "ubuntu"} {
				w.host = host
				w.needTier(tier)
				assert.Contains(t, w.passes(tool.script).Output, "works\n", tier)
			}
		})
	}
}

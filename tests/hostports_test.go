package tests

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"fornax-acquire-exec/internal/record"
)

// startPostgres starts a server in a world of its own, and returns its port and Debian's psql.
func startPostgres(t *testing.T) (port int, psql string) {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(installed) == 0 {
		lacking(t, "Debian's PostgreSQL")
	}
	bin := filepath.Dir(installed[0])
	w := newWorld(t)
	if os.Geteuid() == 0 {
		w.uid = nobody
	}
	w.sh(bin + "/initdb --no-sync --auth trust --username tester ~/data")

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	port = free.Addr().(*net.TCPAddr).Port
	require.NoError(t, free.Close())
	server := w.command(bin+"/postgres", "-D", w.home+"/data", "-h", "127.0.0.1",
		"-p", fmt.Sprint(port), "-k", "", "-F")
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGINT)
		_ = server.Wait()
	})
	w.eventually("PostgreSQL answers", func() bool {
		return w.command(bin+"/pg_isready", "-h", "127.0.0.1", "-p", fmt.Sprint(port)).Run() == nil
	})
	return port, bin + "/psql"
}

func TestHostPortsGiveThatPortAlone(t *testing.T) {
	needProgram(t, "curl")
	port, psql := startPostgres(t)
	query := func(host string) string {
		return fmt.Sprintf("%s -At -h %s -p %d -U tester postgres -c 'select 6 * 7'", psql, host, port)
	}
	confinedTiers(t, func(w *world) {
		refused := w.rerunScript(1, record.CommandFailed, query("127.0.0.1"))
		assert.Contains(w, refused.Hint, "no network")
		assert.Contains(w, refused.Hint, "host_ports")

		other := w.newRegistry()
		w.configureSteps(fmt.Sprintf("host_ports = [%d]\n", port), stepTable("! "+query("127.0.0.1")))
		script := query("127.0.0.1") + " && " + query("localhost") + " && ! curl -s " + other.url
		jobs := map[record.Tier]string{record.Namespaces: "2", record.Landlock: "1"}[refused.Runs[0].Sandbox.Tier]
		for _, run := range w.rerunScript(0, "", script, "--repeat", "2", "--jobs", jobs).Runs {
			assert.EqualValues(w, "42\n42\n", run.Output)
		}
		assert.Zero(w, other.requests.Load())
	})
}

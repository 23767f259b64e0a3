# Starts a new PostgreSQL in the directory $1, or with "ready" as $2 asks whether that one takes connections.
# The PG variables say where it listens and who may log in. With no password, anyone may.
set -eu

# Another server may answer on the port, so ask this one's own file: for its first address, and its status.
if [ "${2-}" = ready ]; then
	[ "$(sed -n '6p;8p' "$1/data/postmaster.pid" | tr -d ' \n')" = 127.0.0.1ready ]
	exit
fi

# A kill would leave a segment of shared memory on the host, and on TERM the server would wait for its clients.
# On INT, it and initdb end soon, and its status says whether it had crashed. QUIT is for a backend that is stuck.
stop() {
	kill -INT "$1" || true
	(sleep 2 && kill -QUIT "$1") &
	status=0
	wait "$1" || status=$?
	kill $! || true
	exit $status
}

run() {
	"$@" &
	trap 'stop $!' TERM
	wait $!
	trap exit TERM
}

# Debian and PGDG keep the server off PATH.
if initdb=$(command -v initdb); then
	bin=$(dirname "$(realpath "$initdb")")
else
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin /usr/pgsql-*/bin | sort -V | while read -r dir; do
		[ ! -x "$dir/initdb" ] || echo "$dir"
	done | tail -n 1)
fi

if [ -z "$bin" ]; then
	echo "PostgreSQL's server is not installed: there is no initdb on PATH, or under /usr/lib/postgresql" >&2
	exit 127
fi

mkdir "$1"
cd "$1"
if [ -n "$PGPASSWORD" ]; then
	printf '%s\n' "$PGPASSWORD" >password
	set -- --auth scram-sha-256 --pwfile password
else
	set -- --auth trust
fi
run "$bin/initdb" --pgdata data --username "$PGUSER" --encoding UTF8 --locale C.UTF-8 --no-sync --wal-segsize 1 "$@" >/dev/null

# Nothing need outlast the run, and nothing may lie outside its directory. A crash must not pass for the tests' fault.
cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1, ::1'
unix_socket_directories = ''
dynamic_shared_memory_type = mmap
fsync = off
restart_after_crash = off
END
if [ "$PGDATABASE" != postgres ]; then
	printf 'CREATE DATABASE "%s"\n' "$(printf %s "$PGDATABASE" | sed 's/"/""/g')" |
		"$bin/postgres" --single -D data postgres >/dev/null
fi

run "$bin/postgres" -D data

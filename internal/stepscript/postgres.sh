# Starts a new PostgreSQL in the directory $1, or with "ready" asks whether it takes connections.
# The PG variables say where it listens and who may log in. With no password, anyone may.
set -eu

# Debian and PGDG keep the server off PATH.
if initdb=$(command -v initdb); then
	bin=$(dirname "$(realpath "$initdb")")
else
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin /usr/pgsql-*/bin | sort -V | while read -r dir; do
		[ ! -x "$dir/initdb" ] || echo "$dir"
	done | tail -n 1)
fi

if [ "$1" = ready ]; then
	exec "$bin/pg_isready" --quiet --host 127.0.0.1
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
"$bin/initdb" --pgdata data --username "$PGUSER" --encoding UTF8 --locale C.UTF-8 --no-sync "$@" >/dev/null

# Nothing need outlast the run, and nothing may lie outside its directory.
cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1, ::1'
unix_socket_directories = ''
dynamic_shared_memory_type = mmap
fsync = off
END
if [ "$PGDATABASE" != postgres ]; then
	printf 'CREATE DATABASE "%s"\n' "$(printf %s "$PGDATABASE" | sed 's/"/""/g')" |
		"$bin/postgres" --single -D data postgres >/dev/null
fi

# On TERM it would wait for its clients. On QUIT it ends at once, and frees its shared memory.
"$bin/postgres" -D data &
trap 'kill -QUIT $!; wait' TERM
wait $!

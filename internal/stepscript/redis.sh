# Starts a new Redis in the directory $1, or with "ready" as $2 asks whether that one answers.
# With no password, anyone may use it.
set -eu

# Another server may answer on the port. This one is known by its directory.
if [ "${2-}" = ready ]; then
	[ -z "$REDIS_PASSWORD" ] || export REDISCLI_AUTH="$REDIS_PASSWORD"
	[ "$(redis-cli -h 127.0.0.1 -p "$REDIS_PORT" config get dir | tail -n 1)" = "$(realpath "$1")" ]
	exit
fi
for program in redis-server redis-cli; do
	if ! command -v $program >/dev/null; then
		echo "Redis is not installed: there is no $program on PATH" >&2
		exit 127
	fi
done

mkdir "$1"
cd "$1"
# Other users can read a command line, so the settings come on standard input.
exec redis-server - <<END
bind 127.0.0.1
port $REDIS_PORT
requirepass "$(printf %s "$REDIS_PASSWORD" | sed 's/["\\]/\\&/g')"
save ""
END

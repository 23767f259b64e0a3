package toolchain

import "fornax-acquire-exec/internal/stepscript"

// A Service is a preset for a server of the host's. Its script takes a new directory, and then the word "ready" to ask
// whether the server in that directory is.
type Service struct {
	Script stepscript.Name
	// Port is where it listens on a loopback that is the run's own.
	Port uint16
	// Env tells the script and the tests where it is. ${port}, ${password} and ${login} are the run's, and any other
	// ${NAME} is one of these variables.
	Env map[string]string
	// Password is the variable of Env that ${login} spells out, if a rule sets it.
	Password string
	// RefusesRoot is set for a server that root must start as another user.
	RefusesRoot bool
}

// Services has the presets, by name.
var Services = map[string]Service{
	"postgres": {
		Script: "postgres.sh", Port: 5432, RefusesRoot: true,
		Env: map[string]string{
			"PGHOST": "127.0.0.1", "PGPORT": "${port}", "PGSSLMODE": "disable",
			"PGUSER": "postgres", "PGPASSWORD": "${password}", "PGDATABASE": "postgres",
			"DATABASE_URL": "postgresql://${PGUSER}:${PGPASSWORD}@${PGHOST}:${PGPORT}/${PGDATABASE}",
		},
	},
	"redis": {
		Script: "redis.sh", Port: 6379, Password: "REDIS_PASSWORD",
		Env: map[string]string{
			"REDIS_HOST": "127.0.0.1", "REDIS_PORT": "${port}", "REDIS_PASSWORD": "${password}",
			"REDIS_URL": "redis://${login}${REDIS_HOST}:${REDIS_PORT}",
		},
	},
}

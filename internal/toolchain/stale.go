package toolchain

// The hooks in this file keep a tool from reusing what it made of older code. They are for tools that go by a
// file's time, or that replay a task's output. What is keyed by content, and installed libraries, stay warm.

// taskRunners are Turborepo, Nx, Lerna and Wireit, which only a wrapper starts.
var taskRunners = runner{
	wrappers: []string{"turbo", "nx", "lerna"},
	staleGuard: &hook{setEnv: func(env *environment) {
		env.setDefault("TURBO_FORCE", "true")
		env.setDefault("NX_SKIP_NX_CACHE", "true")
		env.setDefault("WIREIT_CACHE", "none")
	}},
}

// cargoRebuild makes cargo compile the workspace's own crates again. It names their products after this wrapper,
// which does nothing, and does not wrap the dependencies.
var cargoRebuild = hook{setEnv: func(env *environment) { env.setDefault("RUSTC_WORKSPACE_WRAPPER", "env") }}

// mavenRebuild makes Maven's compiler take each source for newer than it is, by the most that it allows: 24 days.
var mavenRebuild = hook{setEnv: func(env *environment) {
	env.extend("MAVEN_OPTS", " ", "-DlastModGranularityMs=-2147483648")
}}

// pythonSources gives Python an empty cache of bytecode, and loads hooks/fornax_sources.py.
var pythonSources = hook{
	setEnv: func(env *environment) {
		env.extend("PYTHONPATH", ":", env.reports)
		env.added["PYTHONPYCACHEPREFIX"] = env.path("bytecode")
	},
	files: func(*environment) map[string]string {
		return map[string]string{
			"sitecustomize.py":  source("sitecustomize.py"),
			"fornax_sources.py": source("fornax_sources.py"),
		}
	},
}

// rspecSources loads hooks/sources.rb.
var rspecSources = hook{
	setEnv: func(env *environment) { requireInRSpec(env, "fornax_sources.rb") },
	files: func(*environment) map[string]string {
		return map[string]string{"fornax_sources.rb": source("sources.rb")}
	},
}

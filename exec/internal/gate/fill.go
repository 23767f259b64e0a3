package gate

import (
	"maps"
	"path/filepath"
	"strconv"
	"strings"

	"fornax-acquire-exec/internal/environ"
)

// Placeholders stand in a Plan for what only a run can know. No word or variable can hold a NUL, so
// nothing else is taken for one.
const (
	reportsPlaceholder       = "\x00reports\x00"
	proxyPortPlaceholder     = "\x00port\x00"
	proxyPasswordPlaceholder = "\x00password\x00"
)

func servicePlaceholder(service, part string) string {
	return "\x00" + part + "-of-" + service + "\x00"
}

// An Address is where a service listens in one run. Its password may be empty.
type Address struct {
	Service  string
	Port     uint16
	Password string
}

// RunPaths are where one run has its own scratch space, once its sandbox stands.
type RunPaths struct {
	// Checkout is the checkout's own path, and CheckoutInView the one at which the launch sees it.
	Checkout, CheckoutInView string
	Reports                  string
	// Moved has the variables whose directory the sandbox has put elsewhere. An empty one is unset.
	Moved environ.Env
	// JavaProperties tell Java of those places, as NAME="VALUE", since it reads neither HOME nor TMPDIR.
	JavaProperties []string

	ProxyPort     uint16
	ProxyPassword string
	Services      []Address
}

// A Filled launch is ready for execve.
type Filled struct {
	Argv []string
	Env  environ.Env
	// Relocated names the variables that the sandbox pointed elsewhere.
	Relocated []string
}

// Fill puts a run's own paths into a launch. It is the only change that is made after the decision.
func (l Launch) Fill(paths RunPaths) Filled {
	placeholders := paths.placeholders()
	var filled Filled
	for _, word := range l.Argv {
		filled.Argv = append(filled.Argv, placeholders.Replace(paths.InView(word)))
	}

	env := l.relocate(paths)
	filled.Relocated = changed(l.Env, env)
	maps.Copy(env, l.HookEnv)
	for name, value := range env {
		env[name] = placeholders.Replace(paths.listInView(value))
	}
	if len(l.Path) > 0 {
		env["PATH"] = l.prependPath(paths, env["PATH"])
	}
	filled.Env = env
	return filled
}

func (p RunPaths) placeholders() *strings.Replacer {
	pairs := []string{
		reportsPlaceholder, p.Reports,
		proxyPortPlaceholder, strconv.Itoa(int(p.ProxyPort)),
		proxyPasswordPlaceholder, p.ProxyPassword,
	}
	for _, address := range p.Services {
		pairs = append(pairs,
			servicePlaceholder(address.Service, "port"), strconv.Itoa(int(address.Port)),
			servicePlaceholder(address.Service, "password"), address.Password,
			servicePlaceholder(address.Service, "login"), loginOf(address.Password),
		)
	}
	return strings.NewReplacer(pairs...)
}

// relocate takes from the sandbox only the variables that say where things are.
func (l Launch) relocate(paths RunPaths) environ.Env {
	env := maps.Clone(l.Env)
	for _, name := range append(locationVariables(), "HOME", "TMPDIR") {
		path, moved := paths.Moved[name]
		switch {
		case !moved:
		case path == "":
			delete(env, name)
		default:
			env[name] = path
		}
	}
	for _, property := range paths.JavaProperties {
		addJavaOptions(env, "-D"+property)
	}
	return env
}

// InView is where the launch sees a path. That differs only in a private copy of the checkout.
func (p RunPaths) InView(path string) string {
	rest, hasPrefix := strings.CutPrefix(path, p.Checkout)
	if !hasPrefix || rest != "" && rest[0] != '/' {
		return path
	}
	return p.CheckoutInView + rest
}

// listInView is InView for each entry of a list such as PATH.
func (p RunPaths) listInView(list string) string {
	if strings.Contains(p.Checkout, ":") { // then no list can hold it
		return p.InView(list)
	}
	entries := strings.Split(list, ":")
	for i, entry := range entries {
		entries[i] = p.InView(entry)
	}
	return strings.Join(entries, ":")
}

// resolve turns an entry of Program.InView or Launch.Path into an absolute path.
func (l Launch) resolve(paths RunPaths, entry string) string {
	if underHome, ok := strings.CutPrefix(entry, "~/"); ok {
		return filepath.Join(l.relocate(paths)["HOME"], underHome)
	}
	return filepath.Join(paths.CheckoutInView, entry)
}

func (l Launch) prependPath(paths RunPaths, searchPath string) string {
	var dirs []string
	for _, entry := range l.Path {
		// PATH cannot spell a colon, and the halves would name other directories.
		if dir := l.resolve(paths, entry); !strings.Contains(dir, ":") {
			dirs = append(dirs, dir)
		}
	}
	if searchPath != "" {
		dirs = append(dirs, searchPath)
	}
	return strings.Join(dirs, ":")
}

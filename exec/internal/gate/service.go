package gate

import (
	"maps"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/gate/grants"
	"fornax-acquire-exec/internal/environ"
	"fornax-acquire-exec/internal/stepscript"
	"fornax-acquire-exec/internal/toolchain"
)

// A Service is started before the command, in the same sandbox.
type Service struct {
	Name string
	// Preset is the zero value for a service that the operator spelled out.
	Preset toolchain.Service
	Server Launch
	// Ready has no words if there is no such check.
	Ready Launch
}

// services puts first the one that root must start as another user: that power is given up before any other starts.
func (l launcher) services(p grants.Permissions) []Service {
	var services []Service
	for _, s := range p.Services {
		service := Service{Name: s.Title(), Preset: toolchain.Services[s.Preset]}
		if script := service.Preset.Script; script != "" {
			dir := reportsPlaceholder + "/" + s.Preset
			service.Server = l.hostScript(p, script, dir)
			service.Ready = l.hostScript(p, script, dir, "ready")
		} else {
			service.Server = l.operators(s.Argv, p)
		}
		if s.Ready != nil {
			service.Ready = l.operators(s.Ready, p)
		}
		at := len(services)
		if service.Preset.RefusesRoot {
			at = 0
		}
		services = slices.Insert(services, at, service)
	}
	return services
}

func (l launcher) hostScript(p grants.Permissions, script stepscript.Name, arguments ...string) Launch {
	argv := append(toolchain.ShellScript(string(script)), arguments...)
	launch := l.operators(argv, p).withoutCheckout(l.place)
	launch.Env[stepscript.Variable] = script.Text()
	return launch
}

// addServiceVariables sets those of the presets, unless the rule has. In both, ${NAME} stands for one of them.
func (t Terms) addServiceVariables(env environ.Env) {
	var offered, ofPresets []string
	for _, service := range t.Services {
		login := servicePlaceholder(service.Name, "login")
		if name := service.Preset.Password; slices.Contains(t.RuleEnv, name) {
			login = loginOf(env[name])
		}
		ofTheRun := strings.NewReplacer(
			"${port}", servicePlaceholder(service.Name, "port"),
			"${password}", servicePlaceholder(service.Name, "password"),
			"${login}", login,
		)
		for name, value := range service.Preset.Env {
			offered = append(offered, name)
			if !slices.Contains(t.RuleEnv, name) {
				ofPresets = append(ofPresets, name)
				env[name] = ofTheRun.Replace(value)
			}
		}
	}
	expand := func(names []string, spelling *strings.Replacer) {
		var pairs []string
		for _, name := range offered {
			pairs = append(pairs, "${"+name+"}", spelling.Replace(env[name]))
		}
		for _, name := range names {
			env[name] = strings.NewReplacer(pairs...).Replace(env[name])
		}
	}
	for range 2 { // a part may name another, and the rule's variable may name a URL of its own
		expand(ofPresets, inURL) // only their URLs name others
		expand(t.RuleEnv, strings.NewReplacer())
	}
}

// inURL escapes what would end a part of a URL. Unlike net/url, it leaves placeholders and ${NAME} as they are.
var inURL = strings.NewReplacer("%", "%25", "@", "%40", ":", "%3A", "/", "%2F", "?", "%3F", "#", "%23", " ", "%20")

// loginOf is what precedes the host in a URL of Redis.
func loginOf(password string) string {
	if password == "" {
		return ""
	}
	return "default:" + inURL.Replace(password) + "@"
}

func cloneServices(services []Service) []Service {
	services = slices.Clone(services)
	for i, service := range services {
		services[i].Preset.Env = maps.Clone(service.Preset.Env)
		services[i].Server = service.Server.clone()
		services[i].Ready = service.Ready.clone()
	}
	return services
}

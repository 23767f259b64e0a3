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
			service.Server = l.hostScript(p, script, reportsPlaceholder+"/"+s.Preset)
			service.Ready = l.hostScript(p, script, "ready")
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

func (l launcher) hostScript(p grants.Permissions, script stepscript.Name, argument string) Launch {
	launch := l.operators(toolchain.ShellScript(string(script), argument), p).withoutCheckout(l.place)
	launch.Env[stepscript.Variable] = script.Text()
	return launch
}

// addServiceVariables sets those of the presets, unless the rule has. In both, ${NAME} stands for one of them.
func (t Terms) addServiceVariables(env environ.Env) {
	var offered []string
	for _, service := range t.Services {
		ofTheRun := strings.NewReplacer(
			"${port}", servicePlaceholder(service.Name, "port"),
			"${password}", servicePlaceholder(service.Name, "password"),
			"${login}", servicePlaceholder(service.Name, "login"),
		)
		for name, value := range service.Preset.Env {
			offered = append(offered, name)
			if !slices.Contains(t.RuleEnv, name) {
				env[name] = ofTheRun.Replace(value)
			}
		}
	}
	for range 2 { // the rule's variable may name a URL, which names its parts
		before := maps.Clone(env)
		var pairs []string
		for _, name := range offered {
			pairs = append(pairs, "${"+name+"}", before[name])
		}
		for _, name := range slices.Concat(offered, t.RuleEnv) {
			env[name] = strings.NewReplacer(pairs...).Replace(before[name])
		}
	}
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

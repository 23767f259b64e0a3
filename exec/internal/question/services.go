package question

import (
	"io"

	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/redact"
)

const (
	logHead = 8 << 10
	logTail = 56 << 10
)

// serviceLogs has what the services of one run print.
type serviceLogs struct {
	workspace *Workspace
	clips     map[string]*redact.Clip
}

func (w *Workspace) newServiceLogs() serviceLogs {
	return serviceLogs{workspace: w, clips: map[string]*redact.Clip{}}
}

func (l serviceLogs) open(service string) io.Writer {
	l.clips[service] = l.workspace.display.Redactor.Clip(logHead, logTail)
	return l.clips[service]
}

func (l serviceLogs) recorded() []document.Service {
	var services []document.Service
	for _, service := range l.workspace.terms.Services {
		if clip := l.clips[service.Name]; clip != nil {
			output, _ := maskedOutput(clip, logHead, logTail)
			services = append(services, document.Service{Name: service.Name, Output: output})
		}
	}
	return services
}

package roles

import (
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strings"

	"fornax-acquire-exec/internal/lazy"
)

var (
	// pomJudge matches the path of an element that steers the tests. A plugin's ends with its artifactId.
	pomJudge = lazy.Regexp(`/plugin/maven-(?:surefire|failsafe)-plugin$|/build/test\w+$|` +
		`/properties/(?:skip\w*|argLine|groups|excludedGroups|test|testFailureIgnore|` +
		`(?:maven\.test|surefire|failsafe|it)\.[\w.]+)$`)
	// pomBlocks are added to a POM that lacks them, so that the other side's pieces have a place.
	pomBlocks = [][2]string{{"/project", "properties"}, {"/project", "build"}, {"/project/build", "plugins"}}
)

func cutPOM(text string) (outline, error) {
	o, err := outlinePOM(text)
	for _, block := range pomBlocks {
		if err != nil {
			return outline{}, err
		}
		parent, name := block[0], block[1]
		at, hasParent := o.anchors[parent]
		if _, found := o.anchors[parent+"/"+name]; hasParent && !found {
			o, err = outlinePOM(o.text[:at] + "<" + name + "></" + name + ">" + o.text[at:])
		}
	}
	return o, err
}

type element struct {
	// id tells the element from its siblings: a plugin's artifactId, or a profile's id.
	path, id string
	start    int
	// pieces is how many there were before it.
	pieces int
}

func outlinePOM(text string) (outline, error) {
	o := outline{text: text, anchors: map[string]int{}}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open := []element{{}}
	content := ""
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return o, nil
		}
		if err != nil {
			return outline{}, err
		}
		// An element takes the white space before it along.
		trimmed := len(strings.TrimRight(text[:before], " \t\r\n"))
		inner := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			name := path.Join("/", inner.path, inner.id, token.Name.Local)
			if len(name) > maxSuite {
				return outline{}, errSyntax
			}
			open = append(open, element{path: name, start: trimmed, pieces: len(o.pieces)})
			content = ""
		case xml.CharData:
			content = strings.TrimSpace(string(token))
		case xml.EndElement:
			open = open[:len(open)-1]
			outer := &open[len(open)-1]
			field := path.Base(outer.path) + "/" + token.Name.Local
			if field == "plugin/artifactId" || field == "profile/id" {
				outer.id = content
			}
			end := int(decoder.InputOffset())
			name := path.Join(inner.path, inner.id)
			if pomJudge().MatchString(name) && !strings.HasSuffix(name, ".version") {
				o.pieces = append(o.pieces[:inner.pieces], piece{label{path.Dir(inner.path), name}, inner.start, end})
			} else if end > before && pomHolders[token.Name.Local] {
				o.anchors[name] = trimmed
			}
		}
	}
}

// pomHolders are the elements that pieces lie in.
var pomHolders = map[string]bool{"project": true, "properties": true, "build": true, "plugins": true}

package tests

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"fornax-acquire-exec/internal/record"
)

const (
	debianMavenRepository = "/usr/share/maven-repo"
	mavenPluginsPath      = "/org/apache/maven/plugins/"
	javaTestFile          = "src/test/java/OneTest.java"
	javaTestText          = "public class OneTest { @org.junit.Test public void one() {} }"
)

// newMavenRegistry serves Debian's Java libraries.
func (w *world) newMavenRegistry() *registry {
	if _, err := os.Stat(debianMavenRepository + mavenPluginsPath + "maven-dependency-plugin"); err != nil {
		lacking(w.T, "Debian's Maven plugins")
	}
	r := w.newRegistry()
	r.rest = http.FileServer(http.Dir(debianMavenRepository))
	return r
}

// passesOnceGiven is passesOnceNamed for a step that waits for a host.
func (w *world) passesOnceGiven(r *registry, argv ...string) {
	w.Helper()
	argv = append([]string{"rerun", "--"}, argv...)
	refused := w.attempt(3, record.DependenciesMissing, argv...)
	assert.Empty(w, refused.Prepared)
	assert.Contains(w, refused.Hint, "init --fetch-host HOST")
	w.start("init", "--fetch-host", r.host, "--write").exits(0)
	passed := w.attempt(0, "", argv...)
	assert.Equal(w, 1, passed.Tests.Passed)
	assert.Equal(w, []string{r.host}, passed.Prepared[0].HostsReached)
	assert.Empty(w, w.keptCaches("list"))
}

func TestMavenFromAFreshClone(t *testing.T) {
	needProgram(t, "mvn")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	r := w.newMavenRegistry()
	const plugin = "<plugin><artifactId>maven-%s-plugin</artifactId><version>%s</version></plugin>"
	var plugins string
	for _, name := range []string{"resources", "compiler", "surefire", "dependency"} {
		dir := debianMavenRepository + mavenPluginsPath + "maven-" + name + "-plugin"
		plugins += fmt.Sprintf(plugin, name, w.sh("ls "+dir+" | grep '^[0-9.]*$' | tail -1"))
	}
	// These are downloaded and never run, so empty ones will do.
	for _, name := range []string{"clean", "jar", "install", "deploy", "site"} {
		plugins += fmt.Sprintf(plugin, name, "0")
		path := fmt.Sprintf("%smaven-%s-plugin/0/maven-%[2]s-plugin-0", mavenPluginsPath, name)
		r.files.Store(path+".jar", r.zipped("", nil))
		r.files.Store(path+".pom", "<project><modelVersion>4.0.0</modelVersion><groupId>org.apache.maven.plugins"+
			"</groupId><artifactId>maven-"+name+"-plugin</artifactId><version>0</version></project>")
	}
	central := "<id>central</id><url>" + r.url + "</url>"
	w.freshClone("maven", registryFiles{
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion>
			<groupId>m</groupId><artifactId>m</artifactId><version>1</version>
			<properties><maven.compiler.release>8</maven.compiler.release></properties>
			<repositories><repository>` + central + `</repository></repositories>
			<pluginRepositories><pluginRepository>` + central + `</pluginRepository></pluginRepositories>
			<dependencies><dependency>
				<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
			</dependency></dependencies>
			<build><plugins>` + plugins + `</plugins></build></project>`,
		".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -Duser.home=" + w.home,
		javaTestFile:      javaTestText,
	})
	w.passesOnceGiven(r, "mvn", "test")
}

func TestGradleFromAFreshClone(t *testing.T) {
	needProgram(t, "gradle")
	w := parallelWorld(t)
	w.needTier(record.Namespaces)
	r := w.newMavenRegistry()
	w.freshClone("gradle", registryFiles{
		"build.gradle": "plugins { id 'java' }\ndependencies { testImplementation 'junit:junit:4.x' }\n" +
			"repositories { maven { url = '" + r.url + "'; allowInsecureProtocol = true } }\n",
		"settings.gradle":   "rootProject.name = 'm'\n",
		"gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1\n",
		javaTestFile:        javaTestText,
	}, "GRADLE_USER_HOME="+w.home+"/.gradle")
	w.passesOnceGiven(r, "gradle", "test")
}

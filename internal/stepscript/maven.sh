# Downloads what `mvn test` needs, and compiles nothing. $0 is Maven, or its wrapper.
set -e
"$0" --batch-mode --quiet dependency:go-offline

# Surefire picks its provider only when it has tests to run, and so go-offline misses it.
repository=$HOME/.m2/repository
get() {
	"$maven" --batch-mode --quiet --non-recursive dependency:get "-Dartifact=$1"
}
# versions DIRECTORY lists the versions of an artifact that have been downloaded.
versions() {
	for jar in "$repository/$1"/*/*.jar; do
		[ ! -f "$jar" ] || basename "$(dirname "$jar")"
	done | sort -u
}
maven=$0
for surefire in $(versions org/apache/maven/plugins/maven-surefire-plugin); do
	[ -z "$(versions junit/junit)" ] || get "org.apache.maven.surefire:surefire-junit4:$surefire"
	[ -z "$(versions org/testng/testng)" ] || get "org.apache.maven.surefire:surefire-testng:$surefire"
	for platform in $(versions org/junit/platform/junit-platform-commons); do
		get "org.apache.maven.surefire:surefire-junit-platform:$surefire"
		get "org.junit.platform:junit-platform-launcher:$platform"
	done
done

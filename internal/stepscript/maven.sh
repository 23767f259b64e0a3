# Downloads what `mvn test` needs, and compiles nothing. $0 is Maven, or its wrapper.
set -e
program=$0

# Maven takes a proxy's password from its settings alone, so it gets a copy of the user's with ours in it.
login=${HTTP_PROXY%@*}
proxies=
for protocol in http https; do
	proxies="$proxies<proxy><id>fornax-$protocol</id><protocol>$protocol</protocol>"
	proxies="$proxies<host>127.0.0.1</host><port>${HTTP_PROXY##*:}</port>"
	proxies="$proxies<username>step</username><password>${login##*:}</password></proxy>"
done
own=$(cat "$HOME/.m2/settings.xml" 2>/dev/null || true)
case $own in
*'<proxies>'*) text="${own%%<proxies>*}<proxies>$proxies${own#*<proxies>}" ;;
*'</settings>'*) text="${own%</settings>*}<proxies>$proxies</proxies></settings>" ;;
*) text="<settings><proxies>$proxies</proxies></settings>" ;;
esac
settings=$(mktemp)
trap 'rm -f "$settings"' EXIT
printf %s "$text" >"$settings"

maven() {
	"$program" --batch-mode --quiet --settings "$settings" "$@"
}
get() {
	maven --non-recursive dependency:get "-Dartifact=$1"
}
# versions DIRECTORY lists the versions of an artifact that have been downloaded.
versions() {
	for jar in "$HOME/.m2/repository/$1"/*/*.jar; do
		[ ! -f "$jar" ] || basename "$(dirname "$jar")"
	done | sort -u
}

maven dependency:go-offline

# Surefire picks its provider only when it has tests to run, and so go-offline misses it.
for surefire in $(versions org/apache/maven/surefire/surefire-booter); do
	[ -z "$(versions junit/junit)" ] || get "org.apache.maven.surefire:surefire-junit4:$surefire"
	[ -z "$(versions org/testng/testng)" ] || get "org.apache.maven.surefire:surefire-testng:$surefire"
	for platform in $(versions org/junit/platform/junit-platform-commons); do
		get "org.apache.maven.surefire:surefire-junit-platform:$surefire"
		get "org.junit.platform:junit-platform-launcher:$platform"
	done
done

package tests

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

// A registry serves packages on a loopback port of its own.
type registry struct {
	w *world
	// url has no final slash, and host is HOST:PORT as a step must name it.
	url, host string
	port      uint16
	requests  atomic.Int32
	files     sync.Map
	// rest answers for what is not among the files.
	rest http.Handler
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	content, found := r.files.Load(request.URL.Path)
	if !found {
		r.rest.ServeHTTP(w, request)
		return
	}
	w.Header().Set("Cache-Control", "max-age=3600")
	_, _ = io.WriteString(w, content.(string))
}

func (r *registry) listen(server *httptest.Server, scheme, name string) *registry {
	r.w.Cleanup(server.Close)
	r.port = netip.MustParseAddrPort(server.Listener.Addr().String()).Port()
	r.url = fmt.Sprintf("%s://%s:%d", scheme, name, r.port)
	r.host = fmt.Sprintf("%s:%d", strings.TrimSuffix(name, "."), r.port)
	return r
}

func (w *world) newRegistry() *registry {
	r := &registry{w: w, rest: http.NotFoundHandler()}
	return r.listen(httptest.NewServer(r), "http", "127.0.0.1")
}

// newTLSRegistry has a certificate that only SSL_CERT_FILE vouches for. With the dot in its name,
// Go does not take it for the loopback, and so asks the proxy.
func (w *world) newTLSRegistry() *registry {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(w, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: "a test's registry"},
		DNSNames:     []string{"localhost"},
		NotAfter:     time.Now().Add(24 * time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(w, err)
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	w.env = append(w.env, "SSL_CERT_FILE="+w.write(w.top+"/ca/ca.pem", string(text)))

	r := &registry{w: w, rest: http.NotFoundHandler()}
	server := httptest.NewUnstartedServer(r)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	return r.listen(server, "https", "localhost.")
}

// registryFiles are the files of a package, by name.
type registryFiles map[string]string

func (r *registry) zipped(prefix string, files registryFiles) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, text := range files {
		file, err := writer.Create(prefix + name)
		require.NoError(r.w, err)
		_, _ = io.WriteString(file, text)
	}
	require.NoError(r.w, writer.Close())
	return archive.String()
}

func (r *registry) tarred(prefix string, files registryFiles) string {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressed)
	for name, text := range files {
		require.NoError(r.w, writer.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o755, Size: int64(len(text))}))
		_, _ = io.WriteString(writer, text)
	}
	require.NoError(r.w, writer.Close())
	require.NoError(r.w, compressed.Close())
	return archive.String()
}

// addGoModule publishes v1.0.0, and returns its lines for go.sum.
func (r *registry) addGoModule(path string, files registryFiles) string {
	files["go.mod"] = "module " + path + "\n\ngo 1.21\n"
	r.files.Store("/"+path+"/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
	r.files.Store("/"+path+"/@v/v1.0.0.mod", files["go.mod"])
	r.files.Store("/"+path+"/@v/v1.0.0.zip", r.zipped(path+"@v1.0.0/", files))
	sum := func(prefix string, files registryFiles) string {
		listing := sha256.New()
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(listing, "%x  %s\n", sha256.Sum256([]byte(files[name])), prefix+name)
		}
		return "h1:" + base64.StdEncoding.EncodeToString(listing.Sum(nil))
	}
	return fmt.Sprintf("%s v1.0.0 %s\n%[1]s v1.0.0/go.mod %[3]s\n",
		path, sum(path+"@v1.0.0/", files), sum("", registryFiles{"go.mod": files["go.mod"]}))
}

// addNpmPackage publishes 1.0.0, and returns where it is and its integrity.
func (r *registry) addNpmPackage(name, scripts string, files registryFiles) (url, integrity string) {
	manifest := fmt.Sprintf(`"name": %q, "version": "1.0.0", "scripts": {%s}`, name, scripts)
	files["package.json"] = "{" + manifest + "}"
	tarball := r.tarred("package/", files)
	sum := sha512.Sum512([]byte(tarball))
	path := fmt.Sprintf("/%s/-/%[1]s-1.0.0.tgz", name)
	integrity = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	r.files.Store(path, tarball)
	r.files.Store("/"+name, fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": "1.0.0"},
		"versions": {"1.0.0": {%s, "dist": {"tarball": %q, "integrity": %q}}}}`, name, manifest, r.url+path, integrity))
	return r.url + path, integrity
}

// addWheel publishes 1.0 of a package whose name is also its file's.
func (r *registry) addWheel(name string, files registryFiles) {
	info := name + "-1.0.dist-info/"
	files[info+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n"
	files[info+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
	files[info+"RECORD"] = strings.Join(slices.Collect(maps.Keys(files)), ",,\n") + ",,\n" + info + "RECORD,,\n"
	r.addPythonFile(name, name+"-1.0-py3-none-any.whl", r.zipped("", files))
}

func (r *registry) addPythonFile(name, file, content string) {
	r.files.Store("/files/"+file, content)
	r.files.Store("/simple/"+name+"/", fmt.Sprintf(`<!DOCTYPE html><a href="/files/%s">%[1]s</a>`, file))
}

// addCrate publishes 1.0.0 of a crate whose name has at least four letters.
func (r *registry) addCrate(name string, files registryFiles) {
	files["Cargo.toml"] = fmt.Sprintf("[package]\nname = %q\nversion = '1.0.0'\nedition = '2021'\n", name)
	crate := r.tarred(name+"-1.0.0/", files)
	r.files.Store("/config.json", fmt.Sprintf(`{"dl": "%s/crates"}`, r.url))
	r.files.Store("/crates/"+name+"/1.0.0/download", crate)
	r.files.Store("/"+name[:2]+"/"+name[2:4]+"/"+name, fmt.Sprintf(
		`{"name":%q,"vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, name, sha256.Sum256([]byte(crate))))
}

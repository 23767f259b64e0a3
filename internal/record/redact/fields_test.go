package redact

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretsInsideAValueAreMasked(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, variable := range []string{
		`SERVICE_CREDENTIALS={"user":"service","password":"hunter22"}`,
		`VCAP_SERVICES={"db":[{"user":"service","clientSecret":"hunter\u00322"}]}`,
		`SETTINGS=[{"name":"DB_PASSWORD","value":"hunter22"},{"name":"USER","value":"service"}]`,
		`DOCKER_CONFIG_JSON={"auths":{"r.test":{"auth":"` + encode("service:hunter22") + `"}}}`,
		`BLOB=` + encode(`{"user":"service","password":"hunter22"}`),
		`CONNECTION=Server=db;User Id=service;Password=hunter22;`,
		`ODBC=UID=service;PWD={hunter22}`,
		`PG=host=db user=service password='hunter22'`,
		`JDBC=jdbc:postgresql://db/app?user=service&password=hunter%322`,
		`JAVA_OPTS=-Ddb.user=service -Ddb.password=hunter22`,
		`AUTH_HEADER=Basic ` + encode("service:hunter22"),
	} {
		assert.Equal(t, "service "+Mask, New([]string{variable}).String("service hunter22"), variable)
	}
}

func TestOnlyTheTrustedRedactorIgnoresACheckout(t *testing.T) {
	r := New([]string{"TOKEN=from-environment"}).With([]string{"first-secret", "other-secret"})
	assert.Equal(t, Mask+" "+Mask, r.String("from-environment first-secret"))
	assert.Equal(t, Mask+" first-secret", r.Trusted().String("from-environment first-secret"))
	assert.Equal(t, Mask, r.Name("first-secret", 100))
	assert.Equal(t, Mask+" #2", r.Name("other-secret", 100))
	assert.Equal(t, Mask, r.Name("first-secret", 100))
}

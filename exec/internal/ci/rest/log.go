package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// Log downloads a job's log from a path below the API's URL. This alone may be redirected to another
// origin, over https and without the token.
func (c *Client) Log(ctx context.Context, path string) (string, error) {
	address, err := url.Parse(c.Base.String() + path)
	if err != nil {
		return "", withoutURL(err)
	}
	var transport http.RoundTripper = c
	for range maxRedirects + 1 {
		text, next, err := download(ctx, transport, address)
		if err != nil || next == nil {
			return text, err
		}
		address = next
		// Once the request has left the forge, nothing that it is sent on to gets the token, not even the forge.
		if transport == c && c.isOwnOrigin(address) {
			continue
		}
		if address.Scheme != "https" {
			return "", errors.New("it redirected to another origin without https, which is never followed")
		}
		transport = c.withoutToken
	}
	return "", errRedirects
}

// download returns either the text or where it has moved to.
func download(ctx context.Context, transport http.RoundTripper, address *url.URL) (string, *url.URL, error) {
	request, err := newRequest(ctx, address.String())
	if err != nil {
		return "", nil, withoutURL(err)
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return "", nil, withoutURL(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		body, err := readBody(reply)
		if err != nil {
			return "", nil, err
		}
		return string(body), nil, nil
	}
	location := reply.Header.Get("Location")
	if reply.StatusCode/100 != 3 || location == "" {
		return "", nil, fmt.Errorf("%s answered %d", address.Host, reply.StatusCode)
	}
	next, err := address.Parse(location)
	return "", next, withoutURL(err)
}

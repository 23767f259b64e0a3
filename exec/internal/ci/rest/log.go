package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/text/transform"

	"fornax-acquire-exec/internal/input"
)

// Log downloads a job's log from a path below the API's URL. This alone may be redirected to another
// origin, over https and without the token.
func (c *Client) Log(ctx context.Context, path string) (string, error) {
	data, err := c.followToLog(ctx, c.Base.String()+path)
	if err != nil {
		return "", withoutURL(err)
	}
	text, _, err := transform.Bytes(input.Decoder(), data)
	return string(text), err
}

func (c *Client) followToLog(ctx context.Context, address string) ([]byte, error) {
	// Once the request has left the forge, nothing that it is sent on to gets the token, not even the forge.
	hasLeft := false
	for range maxRedirects + 1 {
		request, err := newRequest(ctx, address)
		if err != nil {
			return nil, err
		}
		hasLeft = hasLeft || !c.isOwnOrigin(request.URL)
		send := c.send
		if hasLeft {
			send = c.sendElsewhere
		}
		answer, err := send(request)
		if err != nil {
			return nil, err
		}
		if answer.status == http.StatusOK {
			return answer.body, nil
		}
		next, err := answer.redirect(request.URL)
		if err != nil {
			return nil, err
		}
		address = next.String()
	}
	return nil, errRedirects
}

func (c *Client) sendElsewhere(request *http.Request) (response, error) {
	if request.URL.Scheme != "https" {
		return response{}, errors.New("it redirected to another origin without https, which is never followed")
	}
	return exchange(c.withoutToken, request)
}

func (r response) redirect(from *url.URL) (*url.URL, error) {
	location := r.header.Get("Location")
	if r.status/100 != 3 || location == "" {
		return nil, fmt.Errorf("%s answered %d", from.Host, r.status)
	}
	return from.Parse(location)
}

package remote

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/upstream"
)

// addCredentials gives config the connection's headers and today's secrets.
func (t *Toolbox) addCredentials(config *upstream.Config, c *roster.Connection) error {
	config.Header, config.PlainHeader = http.Header{}, http.Header{}
	for name, value := range c.Headers {
		config.PlainHeader.Set(name, value)
	}
	values := map[string]string{}
	for _, name := range c.Secrets() {
		value, err := t.g.Store.Secret(name)
		if errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("its secret is not set; an administrator must set the secret %s", name)
		} else if err != nil {
			return err
		}
		values[name], config.Secrets = value, append(config.Secrets, value)
	}
	whole := func(header, value string) {
		config.Header.Set(header, value)
		if _, token, hasScheme := strings.Cut(value, " "); hasScheme { // a server would repeat only what follows it
			config.Secrets = append(config.Secrets, strings.TrimSpace(token))
		}
	}
	for _, header := range sortedKeys(c.HeaderSecrets) {
		name := c.HeaderSecrets[header]
		if err := roster.CheckHeaderValue(values[name]); err != nil {
			return fmt.Errorf("an administrator must set the secret %s again: %w", name, err)
		}
		whole(header, values[name])
	}
	switch secret := values[c.Secret]; {
	case c.SecretEnv != "":
		config.Env = append(config.Env, c.SecretEnv+"="+secret)
	case c.SecretHeader != "":
		whole(c.SecretHeader, secret)
	case c.Secret != "" && c.OAuth == nil:
		config.Header.Set("Authorization", "Bearer "+secret)
	}
	return nil
}

// headerOf returns all that a connection's requests carry, its access token aside.
func (t *Toolbox) headerOf(c *roster.Connection) (http.Header, error) {
	var config upstream.Config
	err := t.addCredentials(&config, c)
	maps.Copy(config.Header, config.PlainHeader)
	return config.Header, err
}

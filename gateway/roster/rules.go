package roster

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A rule says what is wrong with a value, if anything is.
type rule func(string) error

// CheckID reports whether id can name an agent, skill, provider, project or secret.
func CheckID(id string) error { return validID(id) }

var (
	validID = matching(`[A-Za-z0-9][A-Za-z0-9._-]{0,63}`,
		"a valid id: use up to 64 letters, digits, '.', '_' or '-', starting with a letter or digit")
	validPersonID = matching(`[A-Za-z0-9][A-Za-z0-9._@-]{0,63}`,
		"a valid id: use up to 64 letters, digits, '.', '_', '-' or '@', starting with a letter or digit")
	validHeader   = matching("[A-Za-z0-9!#$%&'*+.^_`|~-]+", "the name of an HTTP header, such as X-Api-Key")
	validVariable = matching(`[A-Za-z_][A-Za-z0-9_]*`, "the name of an environment variable, such as API_TOKEN")
	validName     = matching(`[^\pZ\pC]+`, "a name: it is empty, or holds a space or an invisible character")
	validArgument = matching(`[^\pZ\pC{}]+`, "the name of an argument, such as branch (without braces)")
	validModel    = matching(`[^:]+:.+`, "of the form provider:model")

	validFormat  = oneOf(FormatAnthropic, FormatOpenAIChat, FormatOpenAIResponses, FormatGoogle)
	validRole    = oneOf(RoleAdmin, RoleSecurity, RoleAuditor)
	validPolicy  = oneOf(PolicyRead, PolicyApprove, PolicyBlock)
	validHarness = oneOf(HarnessBuiltin, HarnessClaudeCode, HarnessCodex)
)

func matching(pattern, what string) rule {
	re := regexp.MustCompile("^" + pattern + "$")
	return func(s string) error {
		if !re.MatchString(s) {
			return fmt.Errorf("%s is not %s", quote(s), what)
		}
		return nil
	}
}

func oneOf(allowed ...string) rule {
	return func(s string) error {
		if !slices.Contains(allowed, s) {
			return errors.New("unknown value " + quote(s) + choices(s, allowed))
		}
		return nil
	}
}

var connectionID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`)

// validConnectionID makes sure that connection__tool splits in only one way.
func validConnectionID(id string) error {
	if !connectionID.MatchString(id) || strings.Contains(id+"_", "__") {
		return fmt.Errorf("%s is not a valid id: use up to 32 letters, digits, '_' or '-', with no '__' and no '_' at the end", quote(id))
	}
	return nil
}

// validWebsite takes only the spelling that requests are compared with, since any other would match nothing.
func validWebsite(s string) error {
	bare := strings.TrimPrefix(s, "*.") // a website includes its subdomains
	normal, err := NormalHost(bare)
	if err == nil && normal != s {
		return fmt.Errorf("write %s as %s", quote(s), normal)
	}
	return err
}

// validURL never repeats the URL, which may hold a password.
func validURL(s string) error {
	u, err := url.Parse(s)
	switch {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return errors.New("expected an http:// or https:// URL with a host")
	case u.User != nil:
		return errors.New("a URL may not hold a user or password; name a secret instead")
	}
	return nil
}

// validPolarionURL catches the address of a page, as copied from a browser.
func validPolarionURL(s string) error {
	if err := validURL(s); err != nil || !strings.ContainsAny(s, "#?") {
		return err
	}
	return errors.New("expected the server's address, such as https://alm.example.com/polarion, with nothing from # or ? on")
}

func validCertificates(s string) error {
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(s)) {
		return errors.New("expected the text of PEM certificates, from -----BEGIN CERTIFICATE----- on")
	}
	return nil
}

func validEmail(s string) error {
	if address, err := mail.ParseAddress(s); err != nil || address.Address != s {
		return fmt.Errorf("%s is not an email address", quote(s))
	}
	return nil
}

func validTemplate(s string) error {
	if err := Template(s).Check(); err != nil {
		return fmt.Errorf("%s: %w", quote(s), err)
	}
	return nil
}

func notEmpty(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("a value is empty")
	}
	return nil
}

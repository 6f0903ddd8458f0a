package roster

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// USD is an amount of money in millionths of a US dollar. In JSON and YAML it
// is a number of dollars, which never passes through a float.
type USD int64

// Dollar is one US dollar.
const Dollar USD = 1_000_000

// decimal admits an exponent because JSON encoders write small prices that way.
// Its lengths are bounded so that the arithmetic is.
var decimal = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?$`)

// ParseUSD reads a number of dollars, such as "50" or "0.25". It refuses an
// amount that is negative or that it would have to round.
func ParseUSD(s string) (USD, error) {
	if !decimal.MatchString(s) {
		return 0, fmt.Errorf("%s is not an amount: write dollars as a plain number, such as 1000 or 0.25", quote(s))
	}
	amount, _ := new(big.Rat).SetString(s) // it reads every decimal
	amount.Mul(amount, big.NewRat(int64(Dollar), 1))
	switch {
	case amount.Sign() < 0:
		return 0, fmt.Errorf("%s is negative", s)
	case !amount.IsInt():
		return 0, fmt.Errorf("%s has more than 6 decimals", s)
	case !amount.Num().IsInt64():
		return 0, fmt.Errorf("%s is too large an amount", s)
	}
	return USD(amount.Num().Int64()), nil
}

// String gives the amount in dollars, with no more decimals than it needs.
func (u USD) String() string {
	dollars := big.NewRat(int64(u), int64(Dollar)).FloatString(6)
	return strings.TrimSuffix(strings.TrimRight(dollars, "0"), ".")
}

// MarshalJSON writes the amount as a number of dollars.
func (u USD) MarshalJSON() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalJSON reads a number of dollars.
func (u *USD) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*u, err = ParseUSD(string(data))
	}
	return err
}

// MarshalYAML writes the amount as a plain number of dollars.
func (u USD) MarshalYAML() (any, error) { return plainNode(u), nil }

// UnmarshalYAML reads a number of dollars.
func (u *USD) UnmarshalYAML(n *yaml.Node) (err error) {
	*u, err = ParseUSD(n.Value)
	return err
}

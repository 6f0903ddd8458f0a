package roster_test

import (
	stdjson "encoding/json"
	"math"
	"testing"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"remit/gateway/roster"
)

func TestAmountsAreExact(t *testing.T) {
	for _, tt := range []struct {
		text    string
		want    roster.USD
		printed string
	}{
		{"0", 0, "0"},
		{"50", 50 * roster.Dollar, "50"},
		{"050.10", 50_100_000, "50.1"},
		{".29", 290_000, "0.29"},
		{"1e-06", 1, "0.000001"},
		{"2.5000000", 2_500_000, "2.5"},
		{"9223372036854.775807", math.MaxInt64, "9223372036854.775807"},
	} {
		got, err := roster.ParseUSD(tt.text)
		if err != nil || got != tt.want || got.String() != tt.printed {
			t.Errorf("ParseUSD(%q) = %d (%s), %v; want %d (%s)", tt.text, got, got, err, tt.want, tt.printed)
		}
	}
}

func TestBadAmountsAreRefused(t *testing.T) {
	const advice = " is not an amount: write dollars as a plain number, such as 1000 or 0.25"
	for text, want := range map[string]string{
		"":                     `""` + advice,
		"$50":                  `"$50"` + advice,
		"1,000":                `"1,000"` + advice,
		"NaN":                  `"NaN"` + advice,
		"1/2":                  `"1/2"` + advice,
		"0x10":                 `"0x10"` + advice,
		"1e999999999":          `"1e999999999"` + advice,
		"-1":                   "-1 is negative",
		"0.0000001":            "0.0000001 has more than 6 decimals",
		"9223372036854.775808": "9223372036854.775808 is too large an amount",
	} {
		_, err := roster.ParseUSD(text)
		wantError(t, err, want)
	}
}

func TestAmountsAreNumbersInEveryEncoding(t *testing.T) {
	const amount, text = roster.USD(math.MaxInt64), "9223372036854.775807" // more digits than a float holds
	for name, codec := range map[string]struct {
		marshal   func(any) ([]byte, error)
		unmarshal func([]byte, any) error
		want      string
	}{
		"json": {
			func(v any) ([]byte, error) { return json.Marshal(v) },
			func(data []byte, v any) error { return json.Unmarshal(data, v) },
			text,
		},
		"encoding/json": {stdjson.Marshal, stdjson.Unmarshal, text},
		"yaml":          {yaml.Marshal, yaml.Unmarshal, text + "\n"},
	} {
		data, err := codec.marshal(amount)
		if err != nil || string(data) != codec.want {
			t.Errorf("%s wrote %q, %v", name, data, err)
		}
		var got roster.USD
		if err := codec.unmarshal(data, &got); err != nil || got != amount {
			t.Errorf("%s read %v, %v", name, got, err)
		}
		if codec.unmarshal([]byte("-1"), &got) == nil {
			t.Errorf("%s read a negative amount", name)
		}
	}
}

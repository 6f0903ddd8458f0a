//go:build !race

package records

import "testing"

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for given, want := range map[string]string{
		"Alarm - 5 s":  `"Alarm - 5 s"`,
		"4x9k2":        `"4x9k2"`,
		"=1+1":         `"'=1+1"`,
		"+cmd":         `"'+cmd"`,
		"-A1":          `"'-A1"`,
		"@SUM(A1)":     `"'@SUM(A1)"`,
		"  =A1":        `"'  =A1"`,
		"＝A1":          `"'＝A1"`,
		"\t=A1":        `"\t=A1"`,
		"a\r\n=A1":     `"a\r\n=A1"`,
		`a","=A1`:      `"a"",""=A1"`,
		"a;=A1;\"-A2":  `"a;'=A1;'""-A2"`,
		"007":          `"'007"`,
		"1e5":          `"'1e5"`,
		"3/4":          `"'3/4"`,
		"True":         `"'True"`,
		"fdp\u202eexe": `"fdp\u202eexe"`,
	} {
		if got := quoted([]cell{text(given)}); got != want {
			t.Errorf("%q became %s, want %s", given, got, want)
		}
	}
}
